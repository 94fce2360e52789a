"""`python -m drills.checklist [ROW ...]` prints what it measured, and exits 1 on any miss."""

import argparse
import sys
from contextlib import closing
from time import monotonic

from drills.checklist.rows import ROWS
from drills.checklist.runner import findings
from drills.checklist.table import table, verdict
from drills.servers.together import interrupt_once

_SIZES = {"records": (10, 2), "loops": (1000, 6), "pages": (200, 8)}
"""The full size of each, and its row."""


def main(arguments=None, rows=ROWS):
    options, began, found = _options(arguments, rows), monotonic(), {}
    chosen = [row for row in rows if row.number in options.rows or not options.rows]
    with closing(findings(chosen, options)) as ending:
        for row, found[row] in ending:
            said = f"{monotonic() - began:4.0f} s  row {row.number}: {verdict(found[row], options.without_guards)}"
            print(said, file=sys.stderr, flush=True)
    print(table({row: found[row] for row in chosen}, without_guards=options.without_guards))
    good = sum(one.misses_rightly if options.without_guards else one.holds for one in found.values())
    did = "miss without their guards" if options.without_guards else "hold"
    print(f"\n{good} of {len(chosen)} rows {did}, in {monotonic() - began:.0f} s.")
    for name, (full, number) in _SIZES.items():
        if getattr(options, name) < full and any(row.number == number for row in chosen):
            print(f"Row {number} was cut short: {getattr(options, name)} {name}, not {full}.")
    return int(good < len(chosen))


def _options(arguments, rows):
    parser = argparse.ArgumentParser(prog="python -m drills.checklist")
    parser.add_argument("rows", nargs="*", type=int, metavar="ROW", help="by default, all")
    parser.add_argument("--without-guards", action="store_true", help="remove each row's guard; each must then miss")
    for name, (full, number) in _SIZES.items():
        parser.add_argument(f"--{name}", type=int, default=full, metavar="N", help=f"in row {number}; {full}")
    options = parser.parse_args(arguments)
    if unknown := set(options.rows) - {row.number for row in rows}:
        parser.error(f"there is no row {min(unknown)}; they are 1 to {len(rows)}")
    if any(getattr(options, name) < 1 for name in _SIZES):
        parser.error("a size is 1 or more")
    return options


if __name__ == "__main__":
    interrupt_once()
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)

"""`python -m benchmarks.records [SET]` scores the product, and exits 1 if a target is missed."""

import argparse
import re
import sys
from pathlib import Path

from benchmarks.figure import table
from benchmarks.records.generator import SEED, SETS, orders
from benchmarks.records.scoring import figures, outcomes, write

parser = argparse.ArgumentParser(prog="python -m benchmarks.records")
parser.add_argument("set", choices=SETS, nargs="?", default="open")
parser.add_argument("--data", type=Path, metavar="DIR", help="keep the readings of pages here; verdicts are made anew")
parser.add_argument("--only", default="", metavar="REGEX", help="the records whose names match, as in zh-digital")
parser.add_argument("--write", type=Path, metavar="DIR", help="write records, regulations and truth, and score nothing")
parser.add_argument("--seed", type=int, default=SEED)
given = parser.parse_args()

chosen = {order.name: order for order in orders(given.set, given.seed) if re.search(given.only, order.name)}
if not chosen:
    parser.error(f"no record's name matches {given.only!r}")
records = (order.make() for order in chosen.values())
if given.write:
    for record in records:
        write(record, given.write)
    sys.exit()

found = outcomes(records, given.data)
for one in found if given.set != "final" else ():  # Only `final` is kept aside.
    if one.is_miss:
        print(f"{one.record} {sorted(chosen[one.record].faults)} {one.clause} ({one.truth.element}):")
        print(f"  {one.status} {list(one.pages)}, not {one.truth.status} {list(one.truth.pages)}. {one.reason}")
measured = list(figures(given.set, found))
print(table(given.set, measured))
sys.exit(not all(figure.met for figure in measured))

"""One part, in the process that `python -m benchmarks` starts for it."""

import importlib
import sys

from benchmarks.figure import table
from benchmarks.outcome import Outcome
from benchmarks.sets import AbsentError


def run(part):
    figures = []
    try:
        figures.extend(importlib.import_module(f"benchmarks.{part}").measure())
    except AbsentError as error:
        print(error, file=sys.stderr)
        return Outcome.SKIPPED if all(figure.met for figure in figures) else Outcome.MISSED_A_TARGET
    finally:
        if figures:  # also those taken before an error
            print(table(part, figures), flush=True)
    return Outcome.DONE if all(figure.met for figure in figures) else Outcome.MISSED_A_TARGET


if __name__ == "__main__":
    sys.exit(run(sys.argv[1]))

"""Verdicts on synthetic records, with no model. `benchmarks.records.scoring` says how they are counted."""

from benchmarks.records.generator import SETS, orders
from benchmarks.records.scoring import figures, outcomes


def measure():
    for name in SETS:
        yield from figures(name, outcomes(order.make() for order in orders(name)))

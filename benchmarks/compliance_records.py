"""Verdicts on synthetic records, with no model. `benchmarks.records.scoring` says how they are counted."""

from benchmarks.records.generator import orders
from benchmarks.records.scoring import figures, outcomes

SETS = ("final", "open", "unreadable")
"""As many layouts that are kept aside as not. `python -m benchmarks.records` scores any other set."""


def measure():
    for name in SETS:
        yield from figures(name, outcomes(order.make() for order in orders(name)))

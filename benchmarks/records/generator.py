"""Deals conditions and faults out over the layouts. The same seed gives the same bytes."""

from dataclasses import dataclass, field
from itertools import product
from random import Random

from benchmarks.records.facts import BREAKS, CHART_FAULTS, Facts
from benchmarks.records.open_columns import Columns
from benchmarks.records.open_form import Form
from benchmarks.records.open_lines import Lines
from benchmarks.records.scanning import RUINS, ruined, scanned

SETS = ("open", "held_out", "unseen", "final", "unreadable")
"""Only `final` is kept aside. The others serve development, whatever their names say."""
OPEN = (Form, Lines, Columns)
SCANS = ("scanned", "skewed", "blurred")
SEED = 1


@dataclass(frozen=True)
class Truth:
    element: str
    status: str
    pages: tuple = ()
    """Any of these is the right evidence. What is missing has none."""


@dataclass(frozen=True)
class Record:
    name: str
    pdf: bytes
    regulation: str
    truth: dict
    """By clause."""
    faults: tuple = ()


@dataclass
class Order:
    """A record yet to be drawn."""

    name: str
    layout: type
    language: str
    condition: str
    seed: str
    faults: set = field(default_factory=set)
    names_page: bool = False
    blank_page: bool = False
    turn: int = 0
    grey: bool = False

    def make(self):
        rng = Random(self.seed)
        layout = self.layout(facts := Facts.draw(rng, self.language, self.faults, self.layout.cycle), rng)
        blank_after = (2 if self.names_page else 1) if self.blank_page else None
        pdf, pages = layout.draw(blank_after), layout.sheet.pages
        regulation, elements = layout.regulation(self.names_page)
        if self.condition in RUINS:
            truth = {clause: Truth(element, "review") for clause, element in elements.items()}
            return Record(self.name, ruined(pdf, self.condition, rng), regulation, truth)
        if self.condition in SCANS:
            pdf = scanned(pdf, self.condition, rng, turn=self.turn, grey=self.grey)
        truth = {}
        for clause, element in elements.items():
            is_shown = facts.has(element) or element in ("temperature", "duration")
            status = "pass" if facts.has(element) else "fail"
            truth[clause] = Truth(element, status, tuple(pages[element]) if is_shown else ())
        return Record(self.name, pdf, regulation, truth, tuple(sorted(self.faults)))


def orders(which, seed=SEED):
    rng, dealt = Random(f"{which} {seed}"), []

    def order(layout, language, condition):
        name = f"{which}-{len(dealt) + 1:02}-{layout.__name__.lower()}-{language}-{condition}"
        dealt.append(Order(name, layout, language, condition, f"{name} {seed}"))

    if which == "unreadable":
        for number in range(10):
            order(OPEN[number % 3], ("zh", "en")[number // 5], RUINS[number % 4])
        return dealt
    for number, (layout, language) in enumerate(product(_layouts(which), ("zh", "en"))):
        for condition in ("digital", "digital", "digital", SCANS[number % 3], SCANS[(number + 1) % 3]):
            order(layout, language, condition)
    _deal_faults([one for one in dealt if one.condition == "digital"], 2, rng)
    _deal_faults(scans := [one for one in dealt if one.condition != "digital"], 1, rng)
    for one, turn in zip((one for one in scans if one.condition == "skewed"), (0, 90, 180, 0), strict=True):
        one.turn = turn
    for one in rng.sample(scans, 3):
        one.grey = True
    return dealt


def _deal_faults(group, times, rng):
    for one, fault in zip(rng.sample(group, len(group)), CHART_FAULTS * times, strict=False):
        one.faults.add(fault)
    for fault in (fault for fault in BREAKS if fault not in CHART_FAULTS):
        for one in rng.sample(group, times):
            one.faults.add(fault)
    for one in group:
        one.names_page = "wrong_page" in one.faults or rng.random() < 0.25
    for one in rng.sample(group, 3):
        one.blank_page = True


def _layouts(which):
    if which == "open":
        return OPEN
    if which == "final":
        from benchmarks.records.final_layouts import G, H, J

        return G, H, J
    if which == "unseen":
        from benchmarks.records.unseen_d import D
        from benchmarks.records.unseen_e import E
        from benchmarks.records.unseen_f import F

        return D, E, F
    from benchmarks.records.held_out_a import A
    from benchmarks.records.held_out_b import B
    from benchmarks.records.held_out_c import C

    return A, B, C

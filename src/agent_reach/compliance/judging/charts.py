"""A line chart whose own words name a quantity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from agent_reach.compliance.judging.findings import Finding, Weight, finding
from agent_reach.compliance.judging.sheet import CHARTS, Cell, Sheet
from agent_reach.compliance.judging.wording import Labels, has_content, listed, says, without
from agent_reach.contracts.page import SURE, Mark
from agent_reach.language.words import LANGUAGES, words
from agent_reach.pages.boxes import centre, gap_across, gap_down, holds, middle

_AXIS_REACH, _TITLE_REACH, _CAPTION_REACH = 75, 45, 85
"""How far from the plot, in points."""


@dataclass
class _Words:
    axes: list[Cell] = field(default_factory=list)
    """Beside the plot. The axis below it tells what the quantity is plotted against."""
    inside: list[Cell] = field(default_factory=list)
    captions: list[Cell] = field(default_factory=list)
    is_lettered: bool = False
    """Whether anything was read in the figure or at its edge, if only a tick."""

    @property
    def all(self) -> list[Cell]:
        return [*self.captions, *self.axes, *self.inside]


@cache
def _quantities() -> dict[str, re.Pattern[str]]:
    lists = [words(language, "judging")["quantities"] for language in LANGUAGES]
    return {name: re.compile("|".join(one for each in lists for one in each[name]), re.ASCII) for name in lists[0]}


def _quantities_in(text: str) -> set[str]:
    return {name for name, pattern in _quantities().items() if pattern.search(text)}


def judge_chart(sheet: Sheet, labels: Labels, context: str) -> Iterator[Finding]:
    figures = sheet.marks(*CHARTS, "picture")
    for mark in figures:
        own = _words_of(sheet, mark, figures)
        if verdict := _judge(mark, own, labels, context):
            yield finding(*verdict, sheet, own.all, mark.box)
    for cell in sheet.cells:
        if labels.search(cell.text) and says("chart", cell.text):
            yield finding("miss", "mention", sheet, [cell])


def _distance(mark: Mark, cell: Cell) -> float:
    across, down = gap_across(mark.box, cell.box), gap_down(mark.box, cell.box)
    # Ticks and an axis's title keep a caption further from its own plot than from the next one's top.
    if listed("numbered_chart").match(cell.text) and middle(cell.box) > mark.box.bottom:
        down -= 35
    if centre(cell.box) < mark.box.left and down < 0:
        across -= 25
    return max(across, 0) + max(down, 0)


def _words_of(sheet: Sheet, mark: Mark, figures: list[Mark]) -> _Words:
    own, box = _Words(), mark.box
    above, below = [], []
    for cell in sheet.cells:
        across, down = gap_across(box, cell.box), gap_down(box, cell.box)
        if down > _CAPTION_REACH or across > _AXIS_REACH or not re.search(r"[^\W\d]|[℃℉]", cell.text):
            continue
        if holds(box, cell.box):
            own.inside.append(cell)
        elif min(figures, key=lambda one: _distance(one, cell)) is not mark or sheet.table_of(cell.box):
            continue
        elif box.top <= middle(cell.box) <= box.bottom:
            own.axes += [cell] if _is_name(cell) else []
        elif middle(cell.box) < box.top and down < _TITLE_REACH:
            above.append(cell)
        elif middle(cell.box) > box.bottom and (across < 0 or listed("numbered_chart").match(cell.text)):
            below.append(cell)
    above.sort(key=lambda cell: -cell.box.bottom)
    # An axis's title is often set level, over the axis.
    level = [
        c for c in above[:2] if abs(centre(c.box) - box.left) < 40 and re.search(r"[(/℃°]", c.text) and len(c.text) < 22
    ]
    own.axes += level
    own.captions = _captions(
        mark, [cell for cell in above if cell not in level], sorted(below, key=lambda c: c.box.top)
    )
    own.is_lettered = any(holds(box, cell.box, 30) for cell in sheet.cells if cell not in own.captions)
    own.inside = list(filter(_is_name, own.inside))
    return own


def _is_name(cell: Cell) -> bool:
    text = cell.text
    is_field = re.search(r":\s*[-\d_]", text) and not says("chart", text) and not listed("numbered_chart").match(text)
    denied = listed("denied_before").match(text)
    return not (says("elsewhere", text) or says("prose", text.rstrip("。")) or is_field or denied or len(text) > 120)


def _captions(mark: Mark, above: list[Cell], below: list[Cell]) -> list[Cell]:
    captions = [cell for cell in above[:1] if _is_name(cell) and not cell.text.endswith((".", "。"))]
    for cell in above[1:2] if captions else []:
        if listed("numbered_chart").match(cell.text) and _is_name(cell):
            captions.append(cell)
    for cell in below[:4]:
        is_numbered = listed("numbered_chart").match(cell.text)
        if not _is_name(cell) or (not is_numbered and re.match(r"\d+[.、 ]|\w、", cell.text)):
            break
        is_centred = abs(centre(cell.box) - centre(mark.box)) < (mark.box.right - mark.box.left) / 4
        if is_numbered or (says("chart", cell.text) and (is_centred or gap_down(mark.box, cell.box) < 50)):
            return [*captions, cell]
    return captions


def _judge(mark: Mark, own: _Words, labels: Labels, context: str) -> tuple[Weight, str] | None:
    wanted = {name for word in labels.words for name in _quantities_in(word)}
    bare = {name for name in wanted if any(_quantities()[name].fullmatch(word) for word in labels.words)}
    naming = [cell for cell in own.all if labels.search(cell.text) or _quantities_in(cell.text) & bare]
    naming = naming or [cell for cell in own.all if any(_names_in_parts(cell, own, word) for word in labels.words)]
    akin = naming or [cell for cell in own.all if _quantities_in(cell.text) & wanted]

    def others(cells: list[Cell]) -> list[Cell]:
        named = [cell for cell in cells if _quantities_in(cell.text) - wanted]
        return [] if any(cell in akin or _quantities_in(cell.text) & wanted for cell in cells) else named

    if mark.kind == "picture":
        return (
            ("hint", "chart_doubt") if any(cell in own.captions or says("chart", cell.text) for cell in akin) else None
        )
    against = others(own.axes) if own.axes and any(_quantities_in(c.text) for c in own.axes) else others(own.inside)
    if any(cell.sure for cell in against) or (not akin and any(cell.sure for cell in others(own.all))):
        return "miss", "chart_other"
    if mark.kind != "line_chart":
        # With nothing read in it, only its looks speak against a caption that calls it a curve.
        called_curve = mark.kind == "other_chart" and any(says("curve", cell.text) for cell in akin)
        if mark.confidence < SURE or (called_curve and not own.is_lettered):
            return "hint", "chart_doubt"
        return ("miss", "chart_empty" if mark.kind == "empty_axes" else "chart_kind") if akin else None
    disputed = against or any(others([cell]) for cell in own.captions if says("chart", cell.text))
    foreign = any(
        one[0] not in context
        for cell in akin
        for one in listed("foreign", r"(?<![a-z]){}(?![a-z])").finditer(cell.text)
        if _qualifies(one, labels)
    )
    # A set point may be drawn beside the measured curve, but not in its place.
    titles = [cell for cell in own.captions + own.axes if cell in akin and not says("measured", cell.text)]
    unreal = any(
        one[0] not in context
        for cell in own.captions + own.inside
        for one in listed("illustrative").finditer(cell.text)
        if cell in akin or not _is_in_letterhead(one)
    ) or any(
        one[0] not in context and _qualifies(one, labels)
        for cell in titles
        for one in listed("specified").finditer(cell.text)
    )
    if mark.confidence >= SURE and any(cell.sure for cell in naming) and not (disputed or foreign or unreal):
        return "evidence", "chart"
    return "hint", "chart_doubt"


def _is_in_letterhead(word: re.Match[str]) -> bool:
    """As "Ideal" is in "Ideal Medical Ltd. Batch record"."""
    name = listed("organisation", r".*?{}(?:\W|$)").match(word.string, word.end())
    return name is not None and not says("chart", name[0])


def _names_in_parts(cell: Cell, own: _Words, label: str) -> bool:
    """As "记录器温度" names "记录器测得的温度". The owner may also be in a title that has no quantity."""
    *owners, thing = listed("possessive").split(without(label, "measured"))
    if len(owners) != 1 or not has_content(owners[0]) or not Labels([thing]).search(cell.text):
        return False
    titles = [one for one in own.captions if one.sure and not _quantities_in(one.text)]
    return bool(Labels([owners[0] + " " + thing]).search(cell.text)) or any(
        Labels(owners).search(one.text) for one in titles
    )


def _qualifies(word: re.Match[str], labels: Labels) -> bool:
    """As "ambient" does in "ambient temperature"."""
    found = labels.search(word.string[word.end() :])
    return found is not None and not has_content(found.string[: found.start()])

"""A line chart whose own words name a quantity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from agent_reach.compliance.judging.findings import Finding, Weight, finding
from agent_reach.compliance.judging.sheet import CHARTS, Cell, Sheet, centre, gap_across, gap_down, holds, middle
from agent_reach.compliance.judging.wording import Labels, has_content, listed, says
from agent_reach.contracts.page import SURE, Mark
from agent_reach.language.words import LANGUAGES, words

_AXIS_REACH, _TITLE_REACH, _CAPTION_REACH = 75, 45, 85
"""How far from the plot, in points."""


@dataclass
class _Words:
    axes: list[Cell] = field(default_factory=list)
    """Beside the plot. The axis below it tells what the quantity is plotted against."""
    inside: list[Cell] = field(default_factory=list)
    captions: list[Cell] = field(default_factory=list)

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
        if mark.confidence < SURE:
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
        if cell in akin or not listed("organisation", r"{}\W*$").search(cell.text)
        for one in listed("illustrative").finditer(cell.text)
    ) or any(
        one[0] not in context and _qualifies(one, labels)
        for cell in titles
        for one in listed("specified").finditer(cell.text)
    )
    if mark.confidence >= SURE and any(cell.sure for cell in naming) and not (disputed or foreign or unreal):
        return "evidence", "chart"
    return "hint", "chart_doubt"


def _qualifies(word: re.Match[str], labels: Labels) -> bool:
    """As "ambient" does in "ambient temperature"."""
    found = labels.search(word.string[word.end() :])
    return found is not None and not has_content(found.string[: found.start()])

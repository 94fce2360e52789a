"""A measured value within limits."""

import math
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_reach.compliance.judging.amounts import (
    Amount,
    amounts_in,
    converted,
    dimension,
    is_unit,
    unit_in,
    unit_named,
)
from agent_reach.compliance.judging.entries import Entry, Place, entries
from agent_reach.compliance.judging.fields import is_empty, unfilled
from agent_reach.compliance.judging.findings import Finding, Weight, finding
from agent_reach.compliance.judging.sheet import Cell, Sheet
from agent_reach.compliance.judging.wording import has_content, listed, says
from agent_reach.contracts.compliance import Limit

_HOLDS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}


@dataclass(frozen=True)
class _Figure:
    amount: Amount
    cell: Cell
    shown: str
    role: str | None
    """`specified`, `measured` or `denied`, where the record says which."""


def judge_value(place: Place, limits: Sequence[Limit]) -> Iterator[Finding]:
    if place.fit == "foreign":
        return
    own_unit = next((limit.unit for limit in limits if limit.unit), "")
    limits = [limit.model_copy(update={"unit": unit_named(limit.unit or own_unit)}) for limit in limits]
    if place.fit in ("prose", "specified"):
        yield from _in_passing(place, limits, own_unit)
        return
    entered = entries(place, numeric=True)
    in_row = all(one.cell and (one.cell.page, one.cell.row) == (place.cell.page, place.cell.row) for one in entered)
    units = (unit_in(one.text.strip(" _"), own_unit) for one in entered if not re.search(r"\d", one.text))
    unit = unit_in(place.label.rstrip(" :"), own_unit) or next(filter(None, units), "")
    if in_row and any(says("measured", head.text) for head in place.sheet.header_over(place.cell)):
        yield from _extremes(place, entered, limits, unit, own_unit)
        entered = [one for one in entered if _may_be_measured(one)]
    groups = [entered] if in_row else [[one] for one in entered if not is_unit(one.text)]
    for group in groups or [[]]:
        yield from _judge_group(place, group, limits, unit, own_unit)
    if in_row:
        yield from _strays(place, limits, own_unit)


def _strays(place: Place, limits: Sequence[Limit], own_unit: str) -> Iterator[Finding]:
    """Figures on the lines below, with no label of their own."""
    for row in place.sheet.rows_from(place.cell):
        if not re.match(r"-?\d", row[0].text) or place.sheet.is_in_chart(row[0]):
            return
        if any(_is_within(amount, limits) is False for amount in amounts_in(row[0].text, own_unit)[:1] if amount.unit):
            yield finding("doubt", "qualified", place.sheet, [place.cell, row[0]])


def _extremes(
    place: Place, entered: list[Entry], limits: Sequence[Limit], unit: str, own_unit: str
) -> Iterator[Finding]:
    """Beside a result, "Min" and "Max" may be its limits, or how far it strayed."""
    for entry in entered:
        if entry.cell and says("extreme", entry.heading) and not _may_be_measured(entry):
            for figure in _figures(entry, unit, own_unit):
                if _is_within(figure.amount, limits) is False and figure.role != "specified":
                    yield finding("doubt", "maybe_specified", place.sheet, [place.cell, entry.cell], value=figure.shown)


def _may_be_measured(entry: Entry) -> bool:
    """In a table that has a column of results."""
    if listed("extreme", r"{}\s*(?:\(.*\))?").fullmatch(entry.heading):
        return False
    other = listed("label_end", r"{}\W*$").search(entry.heading) and not re.search(r"\d", entry.heading)
    return not other or says("measured", entry.heading) or says("specified", entry.heading) or "val" in entry.heading


def _judge_group(
    place: Place, group: list[Entry], limits: Sequence[Limit], unit: str, own_unit: str
) -> Iterator[Finding]:
    sheet = place.sheet
    read = [one for one in group if one.cell and not is_empty(one)]
    figures = [figure for one in read for figure in _figures(one, unit, own_unit)]
    measured = _measured(figures, limits[0].unit)
    unsure = [one.cell for one in read if one.cell and not one.cell.sure and not says("specified", one.heading)]
    if unsure and (not measured or any(re.search(r"\d", cell.text) and not sheet.is_inked(cell) for cell in unsure)):
        yield finding("doubt", "unknown", _sheet_of(unsure[0], sheet), [place.cell, unsure[0]])
    for figure in measured:
        yield _judge_figure(place, figure, limits)
    for figure in figures:
        # A range beside a reading is usually its specification, but may be how far it strayed.
        is_aside = figure not in measured and figure.role is None and figure.amount.shape == "range"
        if is_aside and _is_within(figure.amount, limits) is False:
            yield finding("doubt", "maybe_specified", sheet, [place.cell, figure.cell], value=figure.shown)
    if measured or unsure:
        return
    cells = [place.cell, *(one.cell for one in read if one.cell)]
    empty = unfilled(place, group)
    if empty.weight == "hint":
        yield replace(empty, weight="doubt")
    elif figures or any(says("specified", one.heading) for one in group):
        yield finding("miss", "specified", sheet, cells)
    elif read:
        value = " ".join(one.raw.strip() for one in read)
        in_column = read[0].cell is not None and read[0].cell.row != place.cell.row and read[0].heading
        yield finding("doubt" if in_column and ":" not in value else "hint", "misshapen", sheet, cells, value=value)
    else:
        yield empty


def _sheet_of(cell: Cell, sheet: Sheet) -> Sheet:
    while sheet.number != cell.page and sheet.following:
        sheet = sheet.following
    return sheet


def _figures(entry: Entry, unit: str, own_unit: str) -> Iterator[_Figure]:
    assert entry.cell
    for amount in amounts_in(entry.text, own_unit):
        before = re.sub(r"\([^()]*\)", "", entry.text[max(amount.start - 80, 0) : amount.start])
        after = re.match(r"\s*\([^()\d]*\)", entry.text[amount.end :])
        role = _role(after[0] if after else "") or _role(before) or _role(entry.heading)
        if role != "specified" and listed("denied_before", r"{}\D{0,4}$").search(before):
            role = "denied"
        if role != "specified" and says("hedged", entry.text):
            role = "denied"
        if role != "specified" and _is_unticked(entry.text, amount):
            role = "denied"
        shown = entry.raw[amount.start : amount.end]
        if not amount.unit and (given := unit_in(entry.heading, own_unit) or unit):
            amount, shown = replace(amount, unit=given), f"{shown} {given}"
        yield _Figure(amount, entry.cell, shown, role)


def _is_unticked(text: str, amount: Amount) -> bool:
    box = r"(?:[□☐○口]|\[\s?])"
    return bool(re.search(rf"{box}\s*$", text[: amount.start]) or re.match(rf"\s*{box}\s*(?:$|\d)", text[amount.end :]))


def _role(text: str) -> str | None:
    """By the last word that tells."""
    told = [(found.start(), role) for role in ("specified", "measured") for found in listed(role).finditer(text)]
    return max(told)[1] if told else None


def _measured(figures: list[_Figure], unit: str) -> list[_Figure]:
    figures = [one for one in figures if one.role != "specified"]
    if any(converted(0, one.amount.unit, unit) is not None for one in figures):
        # In "121 ℃ for 30 min", the minutes are another quantity's.
        figures = [one for one in figures if dimension(one.amount.unit) in (None, dimension(unit))]
    if any(one.amount.shape == "point" for one in figures):
        figures = [one for one in figures if one.amount.shape == "point" or one.role == "measured"]
    return figures


def _ends(amount: Amount, limit: Limit) -> list[float] | None:
    if not limit.unit:
        return [amount.low, amount.high] if amount.unit in ("℃", "%") or not dimension(amount.unit) else None
    ends = [converted(end, amount.unit, limit.unit) if math.isfinite(end) else end for end in (amount.low, amount.high)]
    return None if None in ends else [end for end in ends if end is not None]


def _is_within(amount: Amount, limits: Sequence[Limit]) -> bool | None:
    """None if the units cannot be compared."""
    met = []
    for limit in limits:
        if (ends := _ends(amount, limit)) is None:
            return None
        met += [_HOLDS[limit.operator](end, limit.number) for end in ends]
    return all(met)


def _may_be_specified(place: Place, figure: _Figure, limits: Sequence[Limit]) -> bool:
    amount = figure.amount
    if figure.role == "measured" or says("measured", place.cell.text[: place.end]):
        return False
    if amount.shape == "point":
        return _is_under_specification(place)
    repeats = [limit.number in (_ends(amount, limit) or ()) for limit in limits]
    if amount.shape == "range":
        return all(repeats)
    return not figure.shown.startswith(("<", "＜")) or any(repeats)


def _is_under_specification(place: Place) -> bool:
    """Whether a heading such as "Acceptance criteria" stands just above, or to the left."""
    left = place.sheet.row_of(place.cell)[: place.cell.column][-1:]
    for row in [left, *place.sheet.rows[max(place.cell.row - 3, 0) : place.cell.row][::-1]]:
        if len(row) == 1 and not re.search(r":\s*\S", text := row[0].text) and len(text) < 40:
            if says("specified", text) and not re.search(r"\d", text[4:]) and not says("measured", text):
                return True
            if row is not left:
                break
    return False


def _judge_figure(place: Place, figure: _Figure, limits: Sequence[Limit]) -> Finding:
    within = _is_within(figure.amount, limits)
    weight: Weight
    if not (place.cell.sure and figure.cell.sure):
        weight, reason = "doubt", "unknown"
    elif within is None:
        weight, reason = "doubt", "unit"
    elif figure.role == "denied":
        weight, reason = "doubt", "qualified"
    elif _may_be_specified(place, figure, limits):
        weight, reason = "hint" if within or figure.amount.shape != "point" else "doubt", "maybe_specified"
    elif place.fit == "qualified":
        weight, reason = "hint" if within else "doubt", "qualified"
    elif not within and re.match(r"[-–—] ", figure.shown):
        weight, reason = "doubt", "misshapen"  # The dash may only part the label from its value.
    elif not within and figure.amount.shape == "bound" and not _is_beyond(figure.amount, limits):
        weight, reason = "doubt", "misshapen"
    else:
        weight, reason = ("evidence", "within") if within else ("breach", "outside")
    return finding(weight, reason, _sheet_of(figure.cell, place.sheet), [place.cell, figure.cell], value=figure.shown)


def _is_beyond(amount: Amount, limits: Sequence[Limit]) -> bool:
    return any(not any(_HOLDS[one.operator](end, one.number) for end in _ends(amount, one) or ()) for one in limits)


def _in_passing(place: Place, limits: Sequence[Limit], own_unit: str) -> Iterator[Finding]:
    """A sentence about the quantity, or its set point, may also tell what it was."""
    cell = place.cell
    rest = Entry(cell, cell.raw[place.end :], cell.text[place.end :])
    group = [rest] if has_content(rest.text) or place.fit == "prose" else []
    group += [Entry(one, one.raw, one.text) for one in place.sheet.right_of(cell)[:3] if says("measured", one.text)]
    for figure in (figure for entry in group for figure in _figures(entry, "", own_unit)):
        within = _is_within(figure.amount, limits)
        if figure.role == "measured" and within is not None and place.fit == "specified":
            yield _judge_figure(place, figure, limits)
        elif within is not None and place.fit == "prose" and figure.role != "specified":
            yield finding("hint" if within else "doubt", "qualified", place.sheet, [cell])
    yield finding("miss", "mention" if place.fit == "prose" else "specified", place.sheet, [cell])

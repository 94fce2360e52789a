"""What keeps a missing or empty field from being a sure fail: a loose value by its label, or a kindred label."""

import re
from collections.abc import Iterator

from agent_reach.compliance.judging.amounts import amounts_in, dimension
from agent_reach.compliance.judging.entries import Place, next_label, places
from agent_reach.compliance.judging.extracting import CODE, dates_in
from agent_reach.compliance.judging.findings import Finding, finding
from agent_reach.compliance.judging.sheet import Cell, Sheet
from agent_reach.compliance.judging.wording import Labels, is_label, listed, says
from agent_reach.language.words import in_every_language
from agent_reach.pages.boxes import gap_across, gap_down


def holds_value(text: str, form: str | None) -> bool:
    """Whether folded text has something of the form in it, which is not said to be asked for or elsewhere."""
    if says("specified", text) or says("elsewhere", text):
        return False
    if form == "date":
        return any(dates_in(text)) or re.search(r"\d\d?[-/.]\d\d?[-/.]\d\d|\d月\s?\d", text) is not None
    if form in ("batch_number", None):
        return any(len(code) > 3 and (code.isdigit() or not any(dates_in(code))) for code in re.findall(CODE, text))
    return any(one.shape in ("point", "range") and form in ("number", dimension(one.unit)) for one in amounts_in(text))


def loose_values(place: Place, form: str | None) -> Iterator[Finding]:
    """Values by a label, which no other label claims."""
    sheet, cell = place.sheet, place.cell
    if place.fit in ("foreign", "specified") or any(says(key, cell.text) for key in ("specified", "elsewhere")):
        return
    rest = cell.text[place.end :]
    before = "" if ":" in cell.text else cell.text[: place.start]
    if form and place.fit == "prose" and holds_value(f"{before} {rest[: next_label(rest)]}", form):
        yield finding("hint", "qualified", sheet, [cell])
    if place.fit == "prose" and len(cell.text) > 30:
        return
    for near in sheet.cells:
        if near is cell or is_label(near.text) or len(near.text) > 30 or says("prose", near.text):
            continue
        down, across = gap_down(cell.box, near.box), gap_across(cell.box, near.box)
        stacked = across < 0 and down < 2 * cell.height and (near.row > cell.row or not place.has_colon)
        # What is typed into a printed form often sits off its line.
        askew = 0 <= across < 150 and near.box.left > cell.box.left and down < 0.4 * cell.height
        if (stacked or askew) and holds_value(near.text, form) and not _is_claimed(sheet, near, cell):
            yield finding("hint", "qualified", sheet, [cell, near])


def _is_claimed(sheet: Sheet, value: Cell, label: Cell) -> bool:
    left = sheet.row_of(value)[: value.column]
    if sheet.is_in_chart(value) or value.row == label.row or listed("label_end", r"[^\d]{0,25}{}").match(value.text):
        return True
    over = [one for one in next(sheet.rows_from(value, -1), []) if gap_across(one.box, value.box) < 0]
    return any(one is not label and is_label(one.text) for one in (*left[-1:], *over))


def kindred_entries(sheet: Sheet, form: str | None, context: str) -> Iterator[Place]:
    """Labels that name a value of the same form, and are not known to be another thing's."""
    names = [one.partition("=")[2] for one in in_every_language("judging", "kindred") if one.startswith(f"{form}=")]
    for place in places(sheet, Labels(word for one in names for word in one.split(",")), context):
        if place.fit in ("exact", "qualified", "prose") and not says("signer", place.cell.text):
            yield place

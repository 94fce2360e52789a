"""Words that stand where a value would, but by their place may be another label, or the page's own."""

import re

from agent_reach.compliance.judging.entries import Entry, Place, holds_field, is_figure
from agent_reach.compliance.judging.sheet import Cell, Sheet, cell_under, is_header
from agent_reach.compliance.judging.wording import is_label
from agent_reach.pages.boxes import gap_across

_ALIGNED = 4
"""By how many points the left edges of a column may differ."""


def may_be_label(place: Place, entry: Entry) -> bool:
    cell = entry.cell
    if cell is None or not _is_words(entry.text):
        return False
    if cell is place.cell:
        return re.match(r"\s*_{2,}\s+[^\s_]", entry.text) is not None
    if cell in place.sheet.row_of(place.cell):
        return not entry.heading and (_leads_value(place, cell) or _is_out_of_line(place, cell))
    return heads_figure(place, cell) or _is_in_row_of_labels(place, cell)


def heads_figure(place: Place, cell: Cell) -> bool:
    """Whether words below a label have a figure of their own under them."""
    sheet = place.sheet
    under = _under(sheet, cell)
    return cell.row > place.cell.row and _is_words(cell.text) and under is not None and is_figure(under)


def _is_words(text: str) -> bool:
    return not re.search(r"\d|[☑☒✓✔√■]", re.sub(r"\([^()]*\)", "", text))


def _under(sheet: Sheet, cell: Cell) -> Cell | None:
    return cell_under(cell, sheet.row_of(cell), next(sheet.rows_from(cell), []))


def _leads_value(place: Place, cell: Cell) -> bool:
    """Whether what follows a cell, or stands under it, has no other label."""
    sheet, rest = place.sheet, []
    for one in sheet.right_of(cell):
        if is_label(one.text) or holds_field(one):
            break
        rest.append(one)
    if rest and (len(rest) % 2 or is_figure(rest[0])):
        return True
    under = _under(sheet, cell)
    return under is not None and is_figure(under) and not under.column


def _is_out_of_line(place: Place, cell: Cell) -> bool:
    """Whether a cell beside a label stands with the form's labels, or beyond its values, or far off and alone."""
    sheet, label = place.sheet, place.cell.box
    rows = [row for step in (1, -1) for row in list(sheet.rows_from(place.cell, step))[:4] if not is_header(row)]
    aligned = [one for row in rows for one in row if abs(one.box.left - cell.box.left) < _ALIGNED]
    if any(is_label(one.text) for one in aligned):
        return True
    if any(label.right < one.box.left and one.box.right < cell.box.left for row in rows for one in row[1:] if aligned):
        return True
    is_placed = any(one.column for one in aligned) or sheet.table_of(cell.box) is not None
    return place.has_colon and not is_placed and gap_across(label, cell.box) > 3 * cell.height


def _is_in_row_of_labels(place: Place, cell: Cell) -> bool:
    sheet = place.sheet
    row, header = sheet.row_of(cell), sheet.row_of(place.cell)
    after = sheet.right_of(cell)
    if after and is_figure(after[0]) and len(row) > len(header):
        return True
    if len(row) < 2 or not all(_is_words(one.text) for one in row):
        return False
    follows_blank = cell.row > place.cell.row + 1 and _under(sheet, place.cell) is None
    return follows_blank or any(heads_figure(place, one) for one in row)

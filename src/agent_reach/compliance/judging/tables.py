"""A table that its caption or header names, and that holds data."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from agent_reach.compliance.judging.amounts import is_unit
from agent_reach.compliance.judging.findings import Finding, finding
from agent_reach.compliance.judging.sheet import Cell, Sheet, column_of
from agent_reach.compliance.judging.wording import Labels, is_blank, is_label, listed, says
from agent_reach.contracts.page import SURE, Mark
from agent_reach.pages.boxes import around, gap_across, gap_down, holds, middle


def judge_table(sheet: Sheet, labels: Labels) -> Iterator[Finding]:
    """With no labels, any table counts."""
    named = [cell for cell in sheet.cells if labels.search(cell.text)]
    if not named and labels.words:
        return
    for mark in sheet.marks("table"):
        rows = [inside for row in sheet.rows if (inside := [cell for cell in row if holds(mark.box, cell.box)])]
        titles = 1 if len(rows) > 1 and len(rows[0]) == 1 else 0
        own = [*_captions(sheet, mark), *(cell for row in rows[: titles + 1] for cell in row)]
        if names := [cell for cell in own if not labels.words or (cell in named and _is_title(cell))]:
            yield _judge(sheet, mark, names[0], rows[titles:])
    for cell in named:
        if _is_title(cell) and not sheet.table_of(cell.box):
            yield from _unruled(sheet, cell)
        yield finding("miss", "mention", sheet, [cell])


def _unruled(sheet: Sheet, name: Cell) -> Iterator[Finding]:
    """A table without rules is known by its columns."""
    own = sheet.row_of(name)
    below = takewhile(lambda row: len(row) > 1 and not sheet.table_of(row[0].box), islice(sheet.rows_from(name), 60))
    rows = [*([own] if len(own) > 1 else []), *below]
    cells = [cell for row in rows for cell in row]
    in_columns = all(
        len(row) == len(rows[0]) and all(gap_across(a.box, b.box) < 0 for a, b in zip(row, rows[0], strict=True))
        for row in rows[:3]
    )
    if len(rows) > 2 and in_columns and not any(re.search(r"\D:", cell.text) for cell in cells):
        yield _judge(sheet, Mark(kind="table", box=around(cell.box for cell in cells)), name, rows)
    elif len(rows) > 1:
        yield finding("hint", "table_doubt", sheet, [name, *cells])
    for picture in sheet.marks("picture"):
        if gap_down(picture.box, name.box) < 40:
            yield finding("hint", "table_doubt", sheet, [name], picture.box)


def _is_title(cell: Cell) -> bool:
    denied = listed("denied_before", r"^\W*{}").match(cell.text) and not is_label(cell.text) and cell.text.isascii()
    return not (says("elsewhere", re.sub(r"^\W*\w+\s?\d+", "", cell.text)) or says("prose", cell.text) or denied)


def _captions(sheet: Sheet, mark: Mark) -> list[Cell]:
    free = [cell for cell in sheet.cells if gap_down(mark.box, cell.box) < 60 and not sheet.table_of(cell.box)]
    above = sorted((cell for cell in free if middle(cell.box) < mark.box.top), key=lambda cell: -cell.box.bottom)
    others = [one.box for one in sheet.reading.marks if one is not mark and one.kind not in ("handwriting", "stamp")]
    captions = []
    for cell in above:
        if any(cell.box.top < middle(box) < mark.box.top for box in others):
            break
        captions.append(cell)
        # A line of fields, or of units, may lie between a table and its caption.
        if ":" not in cell.text or listed("numbered_table").match(cell.text) or says("elsewhere", cell.text):
            break
    if any(listed("numbered_table").match(cell.text) for cell in captions):
        return captions
    return captions + [
        cell
        for cell in free
        if middle(cell.box) > mark.box.bottom
        and listed("numbered_table").match(cell.text)
        and gap_across(mark.box, cell.box) < 0
        and all(gap_down(box, cell.box) > max(gap_down(mark.box, cell.box), 25) for box in others)
    ]


def _judge(sheet: Sheet, mark: Mark, name: Cell, rows: list[list[Cell]]) -> Finding:
    header = rows[0] if rows else []
    data = [cell for row in rows[1:] for cell in row if _is_data(cell, header)]
    shown = [name, *header, *(cell for row in rows[1:4] for cell in row)]
    if name.sure and mark.confidence >= SURE and any(cell.sure for cell in data):
        return finding("evidence", "table", sheet, shown, mark.box)
    written = any(holds(mark.box, ink.box) for ink in sheet.marks("handwriting"))
    if data or written or not name.sure:
        return finding("hint", "table_doubt", sheet, shown, mark.box)
    return finding("miss", "table_empty", sheet, shown, mark.box)


def _is_data(cell: Cell, header: list[Cell]) -> bool:
    """An empty form has its row names, specifications and units printed too."""
    head = column_of(cell.box, header)
    if head is header[0] and (len(header) > 1 or cell.column == 0):
        return False
    return not (is_blank(cell.text) or is_label(cell.text) or is_unit(cell.text) or says("specified", head.text))

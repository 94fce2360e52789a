"""A page's lines as rows of cells, with what lies beside, above and below each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent_reach.compliance.judging.printouts import is_rule, pieces
from agent_reach.compliance.judging.wording import folded, has_content, is_label, listed
from agent_reach.contracts.page import SURE, Box, Mark, Reading
from agent_reach.pages.boxes import around, gap_across, gap_down, holds, middle

CHARTS = ("line_chart", "other_chart", "empty_axes")
_LONGEST = 600
"""No line that a person can read is as long. One that is counts as unknown."""


@dataclass(eq=False, slots=True)
class Cell:
    raw: str
    text: str
    """Folded, character for character."""
    box: Box
    confidence: float
    page: int
    row: int = 0
    column: int = 0
    slack: float = 0
    """By how much the middle of a wrapped label may be off that of its row."""

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    @property
    def height(self) -> float:
        """Of its letters, also where the line is turned."""
        tall, wide = self.box.bottom - self.box.top, self.box.right - self.box.left
        return max((min(tall, wide) if len(self.text) > 3 else tall) - 2 * self.slack, 1)

    def part(self, start: int, end: int) -> Box:
        """About where these characters are."""
        widths = [2 if letter > "\u2e80" else 0.6 if letter in " .:il" else 1.05 for letter in self.raw]
        step = (self.box.right - self.box.left) / sum(widths)
        left, right = (self.box.left + step * sum(widths[:place]) for place in (start, end))
        return Box(left=left, top=self.box.top, right=right, bottom=self.box.bottom)


class Sheet:
    def __init__(self, reading: Reading, following: "Sheet | None" = None) -> None:
        self.reading = reading
        self.number = reading.number
        self.following = following
        """The next page, onto which a table may run."""
        self.cells = [
            Cell(raw, folded(raw), line.box, line.confidence * (len(raw) < _LONGEST), reading.number)
            for line in reading.lines
            if (raw := line.text.strip()[:_LONGEST]) and not is_rule(folded(raw))
        ]
        # The leaders of a table of contents lead to page numbers.
        if not any(listed("contents").fullmatch(cell.text) for cell in self.cells):
            self.cells = [piece for cell in self.cells for piece in self._parted(cell)]
        self._headers: dict[int, list[Cell]] = {}
        if self.marks("table"):
            self._unwrap()

    def _parted(self, cell: Cell) -> list[Cell]:
        if list(pieces(cell.text, goes_on=False)) == [(0, cell.text)]:
            return [cell]
        goes_on = any(one.box.left > cell.box.right and gap_down(one.box, cell.box) < 0 for one in self.cells)
        return [
            replace(cell, raw=cell.raw[start : start + len(text)], text=text, box=cell.part(start, start + len(text)))
            for start, text in pieces(cell.text, goes_on=goes_on)
        ]

    def _unwrap(self) -> None:
        """Joins the lines of a label that wraps in its table cell."""
        cells = sorted(self.cells, key=lambda cell: cell.box.top)
        joined = set()
        for number, cell in enumerate(cells):
            for below in cells[number + 1 : number + 25]:
                if below.box.top > cell.box.bottom + 0.45 * cell.height:
                    break
                if cell not in joined and _wraps_onto(cell, below) and self.table_of(cell.box):
                    cell.slack += (below.box.bottom - cell.box.bottom) / 2
                    cell.raw, cell.text = f"{cell.raw} {below.raw}", f"{cell.text} {below.text}"
                    cell.box, cell.confidence = around([cell.box, below.box]), min(cell.confidence, below.confidence)
                    joined.add(below)
        self.cells = [cell for cell in self.cells if cell not in joined]

    @cached_property
    def has_ocr(self) -> bool:
        """Of the whole page, or of a picture on it."""
        return self.reading.by_ocr or any(cell.confidence < 1 for cell in self.cells)

    def marks(self, *kinds: str) -> list[Mark]:
        return [mark for mark in self.reading.marks if mark.kind in kinds]

    @cached_property
    def rows(self) -> list[list[Cell]]:
        rows: list[list[Cell]] = []
        for cell in sorted(self.cells, key=lambda cell: middle(cell.box)):
            first = rows[-1][0] if rows else None
            if (
                first
                and middle(cell.box) - middle(first.box)
                <= 0.65 * min(cell.height, first.height) + cell.slack + first.slack
            ):
                rows[-1].append(cell)
            else:
                rows.append([cell])
        for number, row in enumerate(rows):
            row.sort(key=lambda cell: cell.box.left)
            for column, cell in enumerate(row):
                cell.row, cell.column = number, column
        return rows

    def row_of(self, cell: Cell) -> list[Cell]:
        rows = self.rows
        return rows[cell.row]

    def right_of(self, cell: Cell) -> list[Cell]:
        return self.row_of(cell)[cell.column + 1 :]

    def table_of(self, box: Box) -> Mark | None:
        return next((mark for mark in self.marks("table") if holds(mark.box, box)), None)

    def rows_from(self, cell: Cell, step: int = 1) -> Iterator[list[Cell]]:
        """The rows below a cell, or above it, to the end of its table or to a wide gap."""
        rows, table, last = self.rows, self.table_of(cell.box), cell
        for number in range(cell.row + step, len(rows) if step > 0 else -1, step):
            row = [one for one in rows[number] if not table or holds(table.box, one.box)]
            if not row or (not table and gap_down(last.box, row[0].box) > 3.5 * cell.height):
                return
            yield row
            last = row[0]

    def under(self, cell: Cell) -> Cell | None:
        """The line on which a cell's text may go on."""
        for row in self.rows[cell.row + 1 : cell.row + 3]:
            for one in row:
                if gap_across(cell.box, one.box) < 0 and gap_down(cell.box, one.box) < 0.8 * cell.height:
                    return one
        return None

    def header_over(self, cell: Cell) -> list[Cell]:
        """The row that heads the table in which a cell lies, if any."""
        row = self.row_of(cell)
        if cell.row not in self._headers:
            self._headers[cell.row] = []
            for above in self.rows_from(row[0], -1):
                if is_header(above):
                    self._headers[cell.row] = above
                    break
                if above[0].row in self._headers:
                    self._headers[cell.row] = self._headers[above[0].row]
                    break
        return self._headers[cell.row]

    def is_in_chart(self, cell: Cell) -> bool:
        """An axis's title and its ticks look like a label and its values."""
        is_field = ":" in cell.text or self.table_of(cell.box) is not None
        return any(
            holds(mark.box, cell.box)
            or (not is_field and gap_down(mark.box, cell.box) < 22 and gap_across(mark.box, cell.box) < 50)
            for mark in self.marks(*CHARTS)
        )

    def is_inked(self, cell: Cell) -> bool:
        """Whether the text is OCR's reading of handwriting or a stamp."""
        return (self.reading.by_ocr or cell.confidence < 1) and any(
            holds(mark.box, cell.box) and mark.box.left - cell.box.left < 1.5 * cell.height
            for mark in self.marks("handwriting", "stamp")
        )


def _wraps_onto(cell: Cell, below: Cell) -> bool:
    if middle(below.box) < cell.box.bottom or gap_across(cell.box, below.box) > 0:
        return False
    if re.search(r"[\d:]", cell.text + below.text.rstrip(":")) or not has_content(cell.text):
        return False
    goes_on = below.raw[0].islower() or below.text[0] == "(" or not is_label(cell.text)
    return goes_on and len(cell.text) < 30 and is_label(f"{cell.text} {below.text}") and not below.raw[0].isupper()


def is_header(row: Sequence[Cell]) -> bool:
    if len(row) < 2 or any(":" in cell.text or re.search(r"^\W*\d[\d\W]|^[^(]*\d{3}", cell.text) for cell in row):
        return False
    named = [is_label(cell.text) or listed("specified").match(cell.text) is not None for cell in row]
    return any(named[1::2]) and 2 * sum(named) >= len(row)


def column_of(box: Box, header: Sequence[Cell]) -> Cell:
    return min(header, key=lambda head: gap_across(head.box, box))


def cell_under(head: Cell, header: Sequence[Cell], row: Sequence[Cell]) -> Cell | None:
    # Figures that are set to the right may lie nearer to the next heading than to their own.
    if len(row) == len(header) > 1:
        cell = row[header.index(head)]
        if (nearest := column_of(cell.box, header)) is head or gap_across(nearest.box, cell.box) > 0:
            return cell
    own = [cell for cell in row if column_of(cell.box, header) is head and gap_across(head.box, cell.box) < 60]
    return min(own, key=lambda cell: gap_across(head.box, cell.box), default=None)

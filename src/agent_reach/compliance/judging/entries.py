"""Where a label stands on a page, and what is entered for it: after it, in the next cells, or in the column below."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent_reach.compliance.judging.amounts import is_unit
from agent_reach.compliance.judging.sheet import Cell, Sheet, cell_under, column_of, is_header
from agent_reach.compliance.judging.wording import Labels, has_content, is_label, listed, says, without
from agent_reach.contracts.page import Box
from agent_reach.language.text import HAN, has_han
from agent_reach.pages.boxes import centre, gap_across, gap_down, middle

Fit = Literal["exact", "qualified", "specified", "foreign", "prose"]
_ASIDE = r"\([^()]{0,40}\)|\[[^\[\]]{0,40}]"
_COLON = re.compile(r"(?<!\d):|:(?!\d)")


@dataclass(frozen=True)
class Place:
    """One use of a label."""

    sheet: Sheet
    cell: Cell
    start: int
    end: int
    """After the label's unit and colon."""
    fit: Fit
    in_sentence: bool = False
    labels: Labels | None = None

    @property
    def label(self) -> str:
        return self.cell.text[self.start : self.end]

    @property
    def has_colon(self) -> bool:
        return self.label.rstrip().endswith((":", "="))


@dataclass(frozen=True)
class Entry:
    cell: Cell | None
    """None where a row has nothing in the column."""
    raw: str = ""
    text: str = ""
    heading: str = ""
    """Of its column, where the label heads a row; or of its row, where the label heads a column."""
    certain: bool = True
    """That it belongs to the label."""


def places(sheet: Sheet, labels: Labels, context: str) -> Iterator[Place]:
    """Words of `context`, the clause, may stand beside a label without making it another's."""
    for cell in sheet.cells:
        end = 0
        for found in labels.all_in(cell.text):
            if found.start() >= end and not sheet.is_in_chart(cell):
                place = _place(sheet, cell, found, context)
                end = place.end
                yield replace(place, labels=labels)


def _place(sheet: Sheet, cell: Cell, found: re.Match[str], context: str) -> Place:
    before, after = cell.text[max(found.start() - 80, 0) : found.start()], cell.text[found.end() :][:120]
    if (before, after) == ("(", ")"):
        return Place(sheet, cell, 0, len(cell.text), "exact")  # A caption by its line.
    lead = re.search(rf"(?:[{HAN}]+|(?:[a-z]+[.-]? ){{1,3}})?$", before)
    assert lead
    fit = _fit(lead[0], context, found[0])
    if fit == "qualified" and ":" in before and (" " in lead[0] or re.search(rf"[{HAN}]:$", before[: lead.start()])):
        fit = "exact"  # The words before it are the value of the field before.
    if listed("specified", r"{}[^\d.。;_]*$").search(before) and not says("measured", before) and ":" not in after:
        fit = "specified"
    tail = re.match(rf"(?:{_ASIDE}|[^:=,;。_\d()]|\d(?![\d.:])){{0,40}}?(?:[:=]|$)", after)
    link = listed("link", rf"[.\]】]?\s*(?:{_ASIDE})?\s*(?:{{}}\s*:?|(?=[-+<>≤≥_]|[a-z-]{{0,6}}\d))").match(after)
    if link and not (tail and tail[0].endswith(":") and tail.end() > link.end() and "  " not in tail[0]):
        tail, rest = link, " ".join(re.findall(_ASIDE, link[0]))
    elif _is_spaced(cell, found):
        return Place(sheet, cell, found.start(), found.end(), fit, cell.raw[: found.end()].istitle())
    elif tail:
        rest = tail[0]
    else:
        return Place(sheet, cell, found.start(), found.end(), "specified" if says("specified", after) else "prose")
    behind = _fit(rest, context, found[0])
    if behind == "qualified" and (not rest.endswith(":") or says("chart", rest)) and not _is_short_label(cell.text):
        behind = "prose"
    order: list[Fit] = ["foreign", "specified", "prose", "qualified", "exact"]
    return Place(sheet, cell, found.start(), found.end() + tail.end(), min(fit, behind, key=order.index), tail is link)


def _is_spaced(cell: Cell, found: re.Match[str]) -> bool:
    """Whether a space alone parts a label from its value, as in "Cycle date Apr 22, 2026"."""
    rest = cell.raw[found.end() :]
    is_value = re.match(rf" +[A-Z{HAN}]", rest) and not is_label(cell.text[found.end() :].strip())
    talks = any(says(key, cell.text) for key in ("prose", "chart", "table", "specified", "signature", "stamp"))
    translates = has_han(rest) != has_han(found[0]) and not re.search(r"\d", rest)
    return bool(is_value) and found.start() < 20 and not talks and not translates


def holds_field(cell: Cell) -> bool:
    """Whether a cell may hold another label with its value, as "Shift Day" does."""
    return listed("label_end", r"[^\d]{0,25}{}\.? +\S").match(cell.text) is not None


def _is_short_label(text: str) -> bool:
    return is_label(text) and not text.endswith((".", "。")) and not says("prose", text)


def _fit(words: str, context: str, label: str) -> Fit:
    if any(one[0] not in context for one in listed("foreign", "(?<![a-z]){}(?![a-z])").finditer(words)):
        return "foreign"
    if says("specified", re.sub(r"\([^()]*\d[^()]*\)", "", words)) and not says("measured", words):
        return "specified"
    words = without(
        re.sub(rf"{_ASIDE}|[/,]\s*[a-zμ°℃%/]{{1,5}}\s*:?$|°\s?[cf]", " ", words), "measured", "signature", "stamp"
    )
    if says("signer", label) and re.search(r"[/&、]|\band\b", words):
        words = without(words, "date")
    # A form in two languages gives the label twice.
    for word in re.findall(f"[{HAN}]+" if has_han(label) else "[a-z]+", words):
        left = listed("neutral").sub(" ", word).split() if has_han(word) else [word]
        if not all(one in context or listed("neutral").fullmatch(one) or is_unit(one) for one in left):
            return "qualified"
    return "exact"


def inline(place: Place) -> tuple[Entry, bool]:
    """What follows the label on its own line, and whether another label follows that."""
    cell = place.cell
    rest = cell.text[place.end :]
    end = next_label(rest)
    blank = re.match(r"\s*_{2,}\s*([^_\d]+)", rest[:end])
    if blank and is_label(blank[1].strip()):
        end = blank.start(1)
    # Without a gap, nothing shows where a value's words end and those of the next label begin.
    certain = end is None or not (
        has_han(rest[:end][-1:]) or (re.search(r"[a-z] ?$", rest[:end]) and not is_label(rest[end:].split(":")[0]))
    )
    stop = len(cell.text) if end is None else place.end + end
    return Entry(cell, cell.raw[place.end : stop], cell.text[place.end : stop], certain=certain), end is not None


def next_label(text: str) -> int | None:
    """Where the first label begins. "Set point:" and "actual:" go on with the same field."""
    for colon in _COLON.finditer(text):
        start = max(colon.start() - 60, 0)
        head = re.sub(rf"(?:{_ASIDE})?\s*$", "", text[start : colon.start()])
        name = listed("label_start", rf"(?:[{HAN}]+|(?:\b{{}} )*(?:\w+ of )?[a-z][a-z\d]*(?:\.| ?#)?|)$").search(head)
        assert name
        goes_on = any(says(key, head[-12:]) for key in ("specified", "measured", "extreme"))
        if not goes_on or has_content(without(name[0], "specified", "measured", "extreme", "neutral")):
            # OCR may drop the space between a Chinese value and the next label.
            runs_on = has_han(name[0]) and len(name[0]) > 6
            return start + (name.end() - 4 if runs_on else name.start())
    return None


def entries(place: Place, *, numeric: bool = False) -> list[Entry]:
    own, closed = inline(place)
    if closed or (has_content(own.text) and not is_unit(own.text)):
        return [own] if closed or not numeric else [own, *_beside(place, numeric=True, only_measured=True)]
    row = place.sheet.row_of(place.cell)
    if not place.has_colon and _heads_column(place, row):
        return list(_column(place, row))
    if beside := _beside(place, numeric=numeric):
        return [own, *beside] if numeric else beside
    return (list(_itemised(place)) if numeric else []) or _stacked(place) or [own]


def _itemised(place: Place) -> Iterator[Entry]:
    """The lines under a label that give its set point and its reading."""
    for row in place.sheet.rows_from(place.cell) if len(place.sheet.row_of(place.cell)) == 1 else ():
        name = re.split(r"[-:\d]", row[0].text)[0]
        if not has_content(name) or has_content(without(name, "specified", "measured", "neutral")):
            return
        if len(row) > 2:
            return
        for cell in row:
            if re.search(r"\d", cell.text):
                yield Entry(cell, cell.raw, cell.text, name)


def _heads_column(place: Place, row: list[Cell]) -> bool:
    if len(row) < 2 or any(":" in cell.text or re.search(r"^[\W_]*\d|\d{3}", cell.text) for cell in row):
        return False
    below = next((one for one in place.sheet.rows_from(place.cell) if not _is_units(one)), [])
    under = cell_under(place.cell, row, below)
    if under and (is_label(under.text) or holds_field(under)):
        return False
    return is_header(row) or (any(re.search(r"\d", cell.text) for cell in below) and (len(row) > 2 or is_figure(under)))


def is_figure(cell: Cell | None) -> bool:
    return cell is not None and re.match(r"\W*[a-z]{0,4}-?\d", cell.text) is not None


def _is_units(row: Sequence[Cell]) -> bool:
    return all(is_unit(cell.text) for cell in row)


def _beside(place: Place, *, numeric: bool, only_measured: bool = False) -> list[Entry]:
    sheet = place.sheet
    found: list[Entry] = []
    header = sheet.header_over(place.cell)
    if place.has_colon and not any(says("measured", head.text) for head in header):
        header = []
    for cell in sheet.right_of(place.cell):
        if not found and _translates(place, cell):
            continue
        heading = column_of(cell.box, header).text if header else ""
        goes_on = numeric and ":" in cell.text and next_label(cell.text) is None
        if not goes_on and (only_measured or (is_label(cell.text) and not (heading and numeric))):
            break
        if numeric and listed("noun", r"[^\d:]*{}\s*(?:\(\D*\))?").fullmatch(cell.text):
            break  # Another quantity's label: the row above only looked like a header.
        if numeric and not (heading or goes_on) and holds_field(cell) and not says("measured", cell.text.split()[0]):
            break
        if not sheet.is_in_chart(cell):
            found.append(Entry(cell, cell.raw, cell.text, heading, certain=not holds_field(cell)))
    if any(says("measured", head.text) for head in header):
        found = [one for one in found if numeric or not says("specified", one.heading)]
    return found if numeric else found[:1]


def _translates(place: Place, cell: Cell) -> bool:
    """Whether a cell only gives the same label in the other language."""
    same = place.labels is not None and place.labels.search(cell.text) is not None
    return same and has_han(cell.text) != has_han(place.label) and not re.search(r"\d|:\s*\S", cell.text)


def is_repeated(place: Place) -> bool:
    """Whether the label stands again, in the other language, just after it or on the line over or under it."""
    sheet, cell = place.sheet, place.cell
    rows = (next(sheet.rows_from(cell, step), []) for step in (1, -1))
    near = [one for row in rows for one in row if gap_across(one.box, cell.box) < 0]
    near = [one for one in near if gap_down(one.box, cell.box) < 2 * cell.height]
    return any(_translates(place, one) for one in near)


def _stacked(place: Place) -> list[Entry]:
    """A value on the line below its label."""
    row = place.sheet.row_of(place.cell)
    below = next(place.sheet.rows_from(place.cell), [])
    cell = cell_under(place.cell, row, below)
    if (
        not cell
        or "_" in place.cell.text
        or is_label(cell.text)
        or gap_down(place.cell.box, cell.box) > 2 * cell.height
    ):
        return []
    if len(cell.text) > 30 or re.match(rf"\d+(?:\.\d+)*[.、)]?\s*(?:[a-z]{{4}}|[{HAN}]{{3}})", cell.text):
        return []
    if not is_figure(cell):
        alone = len(below) <= len(row) and not place.has_colon
        return [Entry(cell, cell.raw, cell.text, certain=False)] if alone else []
    return [Entry(cell, cell.raw, cell.text)] if place.has_colon else list(_column(place, row))


def _column(place: Place, header: list[Cell]) -> Iterator[Entry]:
    sheet: Sheet | None = place.sheet
    rows = list(place.sheet.rows_from(place.cell))
    while sheet and rows:
        last = None
        for row in rows:
            cell = cell_under(place.cell, header, row)
            if _ends_table(sheet, row, header) or (cell and cell.sure and is_label(cell.text)):
                break
            last = row
            heading = row[0].text if row[0] is not cell else ""
            if cell:
                yield Entry(cell, cell.raw, cell.text, heading)
            elif len(row) > 1 or len(header) == 2:
                yield Entry(None, heading=heading)
        if not last or middle(last[0].box) < 0.7 * sheet.reading.height:
            return
        sheet = sheet.following
        rows = _continued(sheet, last) if sheet else []


def _ends_table(sheet: Sheet, row: list[Cell], header: list[Cell]) -> bool:
    if len(row) == 1 and listed("page_number").fullmatch(row[0].text):
        return True
    if sheet.table_of(row[0].box):
        return False
    spans = sum(row[0].box.left < centre(head.box) < row[0].box.right for head in header) > 1
    return spans or is_header(row) or _COLON.search(row[0].text) is not None


def _continued(sheet: Sheet, last: list[Cell]) -> list[list[Cell]]:
    """The rows with which a table goes on at the top of the next page, without its header."""
    for row in sheet.rows[:6]:
        if len(row) == len(last) > 1 and all(
            column_of(cell.box, last) is above and is_figure(cell) == is_figure(above)
            for cell, above in zip(row, last, strict=True)
        ):
            return [row, *sheet.rows_from(row[0])]
        if is_header(row):
            break
    return []


def writing_at(place: Place) -> Box | None:
    """Handwriting where a label's value belongs."""
    label = place.cell.part(place.start, place.end)
    row = place.sheet.row_of(place.cell)
    end = next((cell.box.left for cell in place.sheet.right_of(place.cell) if is_label(cell.text)), label.right + 300)
    is_head = not place.has_colon and is_header(row)
    for mark in place.sheet.marks("handwriting", "stamp"):
        beside = gap_down(label, mark.box) < 0 and label.left < centre(mark.box) < end
        if beside or (is_head and 0 < mark.box.top - label.top < 60 and column_of(mark.box, row) is place.cell):
            return mark.box
    return None

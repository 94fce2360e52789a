"""One page read: by its text layer where that is sound, and by OCR elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2

from agent_reach.contracts.page import SURE, Box, Line, Mark, Reading
from agent_reach.errors import ConfigError
from agent_reach.pages import pixels, runs, soundness, strikes
from agent_reach.pages.boxes import holds
from agent_reach.pages.layer import Edges
from agent_reach.pages.marks import find_marks
from agent_reach.pages.pixels import Pixels
from agent_reach.pages.scan import CLEAR, read_scan
from agent_reach.pages.sheet import Sheet, sheet_of

MOST_UNKNOWN = 0.15
UNKNOWN = "\ufffd"
"""The text of a line where there is writing, and nothing could be read."""

_PRECISE_ZOOM = 1.5
_HEADINGS = 150
"""Under more glyphs than these, a large pale picture is a background."""
_NOT_PRINT = ("line_chart", "other_chart", "empty_axes", "stamp", "handwriting")


class _Attempt(NamedTuple):
    reading: Reading
    unknown: float


def read_page(pdf: bytes, number: int, *, precise: bool = False, marks: bool = True) -> Reading:
    """`pdf` has one page. One that cannot be read gives a reading that says why."""
    try:
        attempt = _attempt(pdf, precise, marks)
        if attempt.unknown > MOST_UNKNOWN:
            # A precise reading is the last word, so it must not be worse than a plain one.
            attempt = min(attempt, _attempt(pdf, not precise, marks), key=lambda one: one.unknown)
            precise = True
    except ConfigError:
        raise
    except pypdfium2.PdfiumError:
        return Reading(number=number, state="broken", precise=precise, problem="the page cannot be loaded")
    except (ValueError, cv2.error) as error:
        return Reading(number=number, state="broken", precise=precise, problem=str(error).strip())
    update: dict[str, object] = {"number": number, "precise": precise}
    if attempt.unknown > MOST_UNKNOWN:
        update |= {"state": "unreadable", "problem": f"{attempt.unknown:.0%} of the page's text cannot be read"}
    return attempt.reading.model_copy(update=update)


def _attempt(pdf: bytes, precise: bool, marks: bool) -> _Attempt:
    zoom = _PRECISE_ZOOM if precise else 1
    sheet = sheet_of(pdf, zoom)
    if sheet.runs and soundness.is_garbled(sheet.runs, sheet.image, sheet.scale, 3 if precise else 1):
        sheet = sheet_of(pdf, zoom, as_scan=True)
    return (_digital if sheet.runs else _scanned)(sheet, zoom, precise, marks)


def _cleaned(image: Pixels, zoom: float) -> Pixels | None:
    """`None` if there is nothing on it."""
    white = pixels.whitened(image)
    usual = white if zoom == 1 else pixels.resized(white, 1 / zoom)
    inked = pixels.traces(usual)
    return pixels.stretched(white, usual, inked) if inked.any() else None


def _scanned(sheet: Sheet, zoom: float, precise: bool, marks: bool) -> _Attempt:
    if (image := _cleaned(sheet.image, zoom)) is None:
        height, width = (side / sheet.scale for side in sheet.image.shape[:2])
        clouded = not sheet.drawn and pixels.is_clouded(sheet.image)
        return _Attempt(Reading(number=1, state="blank", width=width, height=height), float(clouded))
    scan = read_scan(image, sheet.scale, zoom=zoom, precise=precise)
    shown = Sheet(pixels.resized(scan.image, 1 / zoom) if zoom > 1 else scan.image, sheet.scale / zoom, scan.angle)
    reading, unknown = _judged(shown, scan.lines, scan.missed, marks, by_ocr=True)
    return _Attempt(reading, unknown if sheet.drawn or _is_legible(scan.lines) else 1)


def _is_legible(lines: Sequence[Line]) -> bool:
    """Any smear reads as some one character, but a page may have only its number on it."""
    words = (line.confidence >= SURE for line in lines if len(line.text) > 1)
    return any(words) or any(line.confidence >= CLEAR for line in lines if line.text.isdigit())


def _digital(sheet: Sheet, zoom: float, precise: bool, marks: bool) -> _Attempt:
    lines = [runs.line_of(run) for run in sheet.runs]
    missed: list[Box] = []
    lines += [note for note in sheet.notes if not any(holds(note.box, line.box) for line in lines)]
    for edges, inset in sheet.insets:
        found, unread = _inset(edges, inset, sheet.inset_scale, zoom, precise)
        if not _is_legible(found) and _is_pasted_page(sheet, inset):
            left, top, right, bottom = edges
            rows = np.arange(top, bottom - 12, 24).tolist()
            unread = [Box(left=left, top=row, right=right, bottom=row + 12) for row in rows]
        lines, missed = lines + found, missed + unread
    return _judged(sheet, lines, missed, marks, by_ocr=False)


def _is_pasted_page(sheet: Sheet, inset: Pixels) -> bool:
    """Large, and pale and grey as a photograph is not, yet with something on it."""
    if sum(map(len, sheet.runs)) > _HEADINGS:
        return False
    share = inset.size / sheet.inset_scale**2 / (sheet.image.size / sheet.scale**2)
    sample = inset[::8, ::8]
    if sheet.drawn or share < 0.3 or np.median(sample) < 170 or np.percentile(np.ptp(sample, axis=2), 95) > 20:
        return False
    return _cleaned(inset, 1) is not None or pixels.is_clouded(inset)


def _inset(edges: Edges, inset: Pixels, scale: float, zoom: float, precise: bool) -> tuple[list[Line], list[Box]]:
    pad = round(0.08 * max(inset.shape)) + 16
    image = cv2.copyMakeBorder(pixels.whitened(inset), pad, pad, pad, pad, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    if (cleaned := _cleaned(image, zoom)) is None:
        return [], []
    spare = pad - 16
    cleaned = np.ascontiguousarray(cleaned[spare : -spare or None, spare : -spare or None])
    scan = read_scan(cleaned, scale, zoom=zoom, precise=precise, finer=1.3)
    back = cv2.invertAffineTransform(pixels.turning(cleaned.shape, scan.angle)[0])

    def placed(box: Box) -> Box:
        corners = np.array([[(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)]]) * scale
        points = np.round((cv2.transform(corners, back)[0] - 16) / scale + edges[:2], 1)
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
        return Box(left=left, top=top, right=right, bottom=bottom)

    return [line.model_copy(update={"box": placed(line.box)}) for line in scan.lines], list(map(placed, scan.missed))


def _judged(sheet: Sheet, lines: list[Line], missed: list[Box], marks: bool, *, by_ocr: bool) -> _Attempt:
    lines = _in_order(lines)
    unread = [Line(text=UNKNOWN, box=box, confidence=0) for box in missed]
    wanted = marks or _unknown(lines + unread, []) > MOST_UNKNOWN
    found = find_marks(sheet.image, sheet.scale, lines, by_ocr=by_ocr) if wanted else []
    lines = _in_order(lines + [line for line in unread if _weight(line, found)])
    unknown = _unknown(lines, found)
    lines = [_unless_struck(line, sheet, found) for line in lines]
    height, width = (round(side / sheet.scale, 1) for side in sheet.image.shape[:2])
    reading = Reading(number=1, state="read", width=width, height=height, angle=sheet.angle, by_ocr=by_ocr, lines=lines)
    return _Attempt(reading.model_copy(update={"marks": found if marks else []}), unknown)


def _unless_struck(line: Line, sheet: Sheet, marks: Sequence[Mark]) -> Line:
    """A chart's grid and a stamp's border cross words without cancelling them."""
    if line.confidence >= SURE and _weight(line, marks) == 1 and strikes.is_struck(line, sheet.image, sheet.scale):
        return line.model_copy(update={"confidence": 0.5})
    return line


def _unknown(lines: Sequence[Line], marks: Sequence[Mark]) -> float:
    """The share of the print, by length. Ink and charts are left out, unless they would be most of the text."""
    known = sum(_length(line) for line in lines if line.confidence >= SURE)
    doubtful = [line for line in lines if line.confidence < SURE]
    unknown = sum(_length(line) * _weight(line, marks) for line in doubtful)
    if (whole := sum(map(_length, doubtful))) > 1.5 * known:
        unknown = whole
    return unknown / (known + unknown) if unknown else 0


def _length(line: Line) -> float:
    """In heights, which is about one for a Chinese character."""
    short, long = sorted((line.box.right - line.box.left, line.box.bottom - line.box.top))
    return long / max(short, 4)


def _weight(line: Line, marks: Sequence[Mark]) -> float:
    """How far a line counts as print. Blurred print is often taken for doubtful handwriting."""
    around = (mark for mark in marks if mark.kind in _NOT_PRINT and holds(mark.box, line.box, 4))
    return min((0 if mark.confidence >= SURE else 0.5 for mark in around), default=1)


def _in_order(lines: Sequence[Line]) -> list[Line]:
    """Row by row, and from left to right."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.box.top + line.box.bottom):
        box, first = line.box, rows[-1][0].box if rows else None
        lowest = min(box.bottom - box.top, first.bottom - first.top) if first else 0
        if first and box.top + box.bottom - first.top - first.bottom < lowest:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.box.left)]

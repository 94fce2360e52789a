"""Pen strokes: thin, winding, and not the letters of any printed line."""

from collections.abc import Iterator

import cv2
import numpy as np

from agent_reach.contracts.page import SURE
from agent_reach.pages.marks.shapes import (
    CERTAIN,
    DOUBT,
    Blob,
    Found,
    Pixels,
    Rect,
    blobs,
    crossings,
    opened,
    spread,
    stroke_length,
    without,
)
from agent_reach.pages.marks.sheet import Sheet

LOWEST, TALLEST, NARROWEST, WIDEST = 13, 170, 30, 700


def find_handwriting(sheet: Sheet, known: list[Found]) -> list[Found]:
    taken = np.zeros_like(sheet.ink)
    for each in known:
        left, top, right, bottom = each.rect
        if each.kind in ("stamp", "picture"):
            each.rect.grown(6).of(taken)[:] = 1
        elif each.kind != "table":
            Rect(left - 110, top - 10, right + 10, bottom + 45).of(taken)[:] = 1
    printed = np.zeros_like(sheet.ink)
    for words in sheet.words:
        if words.confidence >= SURE:
            words.rect.grown(3).of(printed)[:] = 1
    pen = np.zeros_like(sheet.ink)
    for blob in sheet.strokes:
        if _is_pen(sheet, blob, printed) and blob.rect.of(taken).mean() < 0.7:
            blob.rect.of(pen)[blob.mask() > 0] = 1
    found = []
    for group in blobs(spread(pen, 25, 7), NARROWEST + 24):
        left, top, right, bottom = group.rect
        rect = Rect(left + 12, top + 3, right - 12, bottom - 3)
        if LOWEST <= rect.height <= TALLEST and NARROWEST <= rect.width <= WIDEST:
            mask = group.mask() & group.rect.of(pen)
            if confidence := _confidence(sheet, group.rect, mask, printed):
                found.append(Found("handwriting", rect, confidence))
    known = [each for each in known if each.kind != "table"] + found
    return found + [Found("handwriting", rect, DOUBT) for rect in _loosely_written(sheet, known)]


def _loosely_written(sheet: Sheet, known: list[Found]) -> Iterator[Rect]:
    """Short lines that OCR read, whose letters are not joined but do not look printed either."""
    for rect, text, _ in sheet.words if sheet.by_ocr else ():
        if rect.height < 26 or len(text) > 12 or any(rect.share_in(each.rect.grown(10)) > 0.3 for each in known):
            continue
        mask = rect.of(sheet.unruled)
        pieces = blobs(mask, 5)
        if (
            pieces
            and rect.width > 1.5 * rect.height
            and not _is_typeset(pieces)
            and _slant(rect.of(sheet.dark), mask) > 0.52
        ):
            yield rect


def _is_strike(mask: Pixels) -> bool:
    """One straight stroke."""
    ys, xs = np.nonzero(mask)
    if len(xs) < 30 or np.ptp(xs) < 20:
        return False
    return bool(np.percentile(np.abs(ys - np.polyval(np.polyfit(xs, ys, 1), xs)), 85) < 2.5)


def _is_pen(sheet: Sheet, blob: Blob, printed: Pixels) -> bool:
    rect = blob.rect
    if rect.height > TALLEST or rect.width > WIDEST or rect.height < 5:
        return False
    x, y = blob.outline[0, 0]
    if not printed[y, x] or rect.of(printed).mean() < 0.8:
        return True
    if not sheet.by_ocr or rect.height < LOWEST:
        return False
    # OCR reads a neat signature as text. Joined letters, loosely drawn, give it away.
    return rect.width > max(NARROWEST, 1.3 * rect.height) and blob.mask().mean() < 0.34


def _confidence(sheet: Sheet, rect: Rect, mask: Pixels, printed: Pixels) -> float | None:
    x, y, width, height = cv2.boundingRect(mask)
    length = stroke_length(mask)
    thickness = mask.sum() / length
    if length < 80 or thickness > 6.5 or width < 0.7 * height:
        return None
    ruled = opened(mask, 21, 1) | opened(mask, 1, 21)
    if without(mask, spread(ruled, 3, 3)).sum() < 0.25 * mask.sum():
        return None
    winding = max(crossings(mask.T)[y : y + height].mean(), 1)
    if winding < 2.2 or _is_strike(without(mask, rect.of(printed))):
        return None
    pieces = blobs(mask, 5)
    if not pieces:
        return None
    slant = _slant(rect.of(sheet.dark), mask)
    fill = mask.sum() / (width * height)
    joined = max(stroke_length(np.pad(piece.mask(), 1)) for piece in pieces if _is_among_largest(piece, pieces))
    longest = max(piece.rect.width for piece in pieces)
    if _is_typeset(pieces) or slant < 0.15 or fill > 0.5:
        return None
    flowing = longest > max(NARROWEST, 0.9 * height) and joined > 90 and fill < 0.27
    loose = (
        height >= 22 and fill < 0.22 and slant > 0.42 and joined > 2.2 * height and not (mask & rect.of(printed)).any()
    )
    if (
        (flowing or loose)
        and width < 12 * height
        and winding >= 2.6
        and slant > 0.33
        and not _is_symmetric(mask[y:, x:][:height, :width])
    ):
        return CERTAIN
    return DOUBT if height >= 18 or flowing else None


def _is_among_largest(piece: Blob, pieces: list[Blob]) -> bool:
    return piece.rect.area * 2 >= max(each.rect.area for each in pieces)


def _slant(dark: Pixels, mask: Pixels) -> float:
    """The share of the strokes' edges that is neither level nor upright."""
    smooth = cv2.GaussianBlur(dark * spread(mask, 3, 3), (5, 5), 1)
    dx, dy = np.abs(cv2.Sobel(smooth, cv2.CV_32F, 1, 0)), np.abs(cv2.Sobel(smooth, cv2.CV_32F, 0, 1))
    strength = dx * dx + dy * dy
    return float(strength[np.minimum(dx, dy) > 0.3 * np.maximum(dx, dy)].sum() / max(strength.sum(), 1))


def _is_typeset(pieces: list[Blob]) -> bool:
    """Narrow letters that share a baseline."""
    letters = [piece.rect for piece in pieces if piece.rect.height >= 7]
    if len(letters) < 3 or max(letter.width / letter.height for letter in letters) > 3:
        return False
    bottoms = np.array([letter.bottom for letter in letters])
    return bool((np.abs(bottoms[:, None] - bottoms) <= 1).mean(axis=1).max() >= 0.7)


def _is_symmetric(mask: Pixels) -> bool:
    """As a drawn shape is, and no hand."""
    near = spread(mask, 4, 4)
    return any((mask & mirrored).sum() > 0.85 * mask.sum() for mirrored in (near[::-1], near[:, ::-1]))

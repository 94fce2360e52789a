"""Pen strokes: thin, winding, and not the letters of any printed line."""

from collections.abc import Iterator
from typing import NamedTuple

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
    runs,
    spread,
    stroke_length,
    without,
)
from agent_reach.pages.marks.sheet import Sheet

LOWEST, TALLEST, NARROWEST, WIDEST = 13, 170, 30, 700


class Script(NamedTuple):
    """How a group of strokes looks."""

    height: int
    width: int
    fill: float
    """The share of its bounds that is ink."""
    weight: float
    """A stroke's thickness, over the height."""
    slant: float
    winding: float
    """How many strokes a row crosses."""
    joined: float
    """The length of the longest unbroken stroke, over the height."""
    longest: float
    """The width of the widest piece, over the height."""
    haze: float
    """How grey the paper between the strokes is, as in blurred print, over the darkness of the strokes."""
    typeset: bool
    blue: bool
    read: float
    """The share of it that was read as text."""


def find_handwriting(sheet: Sheet, known: list[Found]) -> list[Found]:
    taken, typed, read = (np.zeros_like(sheet.ink) for _ in range(3))
    for each in known:
        left, top, right, bottom = each.rect
        if each.kind in ("stamp", "picture"):
            each.rect.grown(6).of(taken)[:] = 1
        elif each.kind != "table":
            Rect(left - 110, top - 45, right + 10, bottom + 45).of(taken)[:] = 1
    for words in sheet.words:
        if words.confidence >= SURE:
            words.rect.grown(3).of(read)[:] = 1
        if words.confidence == 1 and not sheet.by_ocr:
            words.rect.grown(3).of(typed)[:] = 1
    pen = np.zeros_like(sheet.ink)
    for blob in sheet.strokes:
        if _is_pen(sheet, blob, typed, read) and blob.rect.of(taken).mean() < 0.7:
            blob.rect.of(pen)[blob.mask() > 0] = 1
    found = []
    for group in blobs(spread(pen, 25, 7), NARROWEST + 24):
        left, top, right, bottom = group.rect
        rect = Rect(left + 12, top + 3, right - 12, bottom - 3)
        if LOWEST <= rect.height <= TALLEST and max(NARROWEST, 0.7 * rect.height) <= rect.width <= WIDEST:
            script = _script(sheet, group.rect, group.mask() & group.rect.of(pen), read)
            if script and (confidence := _confidence(script)):
                found.append(Found("handwriting", rect, confidence))
    others = [each for each in known if each.kind != "table"] + found
    return found + [Found("handwriting", rect, DOUBT) for rect in _loosely_written(sheet, others)]


def _is_pen(sheet: Sheet, blob: Blob, typed: Pixels, read: Pixels) -> bool:
    rect = blob.rect
    if rect.height > TALLEST or rect.width > WIDEST or rect.height < 5:
        return False
    x, y = blob.outline[0, 0]
    if not read[y, x] or rect.of(read).mean() < 0.8:
        return True
    if typed[y, x] and rect.of(typed).mean() >= 0.8:
        return False
    # OCR reads a neat signature as text. Blue ink, or joined letters that are loosely drawn, give it away.
    if sheet.blue[y : y + 3, x : x + 2].max() > 20:
        return True
    large = rect.height >= LOWEST and (rect.width > max(NARROWEST, 1.3 * rect.height) or rect.height > 30)
    return large and blob.mask().mean() < 0.38


def _script(sheet: Sheet, rect: Rect, mask: Pixels, read: Pixels) -> Script | None:
    """`None` for ruled lines, a strike-through or a drawn shape."""
    x, y, width, height = cv2.boundingRect(mask)
    area, length, pieces = int(mask.sum()), stroke_length(mask), blobs(mask, 5)
    unread = without(mask, rect.of(read))
    if length < 80 or area / length > 7 or not pieces or (unread.sum() > 0.15 * area and _is_strike(unread)):
        return None
    winding = crossings(mask.T).sum() / height
    ruled = opened(mask, 21, 1) | opened(mask, 1, 21)
    if without(mask, spread(ruled, 3, 3)).sum() < 0.1 * area:
        return None
    if winding < 4.5 and _is_symmetric(mask[y:, x:][:height, :width]):
        return None
    if unread.sum() < 0.2 * area and area < 0.6 * rect.of(sheet.unruled).sum():
        return None  # a few large letters of a printed line
    largest = sorted(pieces, key=lambda piece: piece.rect.area)[-3:]
    return Script(
        height=height,
        width=width,
        fill=area / (width * height),
        weight=area / length / height,
        slant=_slant(rect.of(sheet.dark), mask),
        winding=winding,
        joined=max(stroke_length(np.pad(piece.mask(), 1)) for piece in largest) / height,
        longest=max(piece.rect.width for piece in pieces) / height,
        haze=float(np.subtract(*np.percentile(rect.of(sheet.ground), (90, 12))) / rect.of(sheet.dark)[mask > 0].mean()),
        typeset=_is_typeset(mask, pieces),
        blue=bool(rect.of(sheet.blue)[mask > 0].mean() > 22 + np.median(rect.of(sheet.blue))),
        read=(mask & rect.of(read)).sum() / area,
    )


def _confidence(script: Script) -> float | None:
    if script.winding < 1.9 or script.slant < 0.15 or script.fill > 0.5:
        return None
    if _is_plainly_written(script):
        return CERTAIN
    if script.typeset:
        odd = script.read < 0.5 or (script.blue and script.joined > 4)
        return DOUBT if odd and script.height >= 28 and script.slant > 0.3 and script.fill < 0.3 else None
    if script.read > 0.8 and script.joined < 5 and script.slant < (0.33 if script.blue else 0.45):
        return None
    return DOUBT if script.height >= 18 or script.joined > 3 else None


def _is_plainly_written(script: Script) -> bool:
    if script.width > 12 * script.height or not 2.2 <= script.winding < 18 or script.haze > 0.3:
        return False
    like_a_heading = not script.blue and script.longest < 1.9 and script.weight > 0.07
    if script.read > 0.5 and (script.width < 1.4 * script.height or like_a_heading):
        return False
    one_stroke = script.longest > (2 if script.blue and script.height >= 32 else 3.5) and script.joined > 4.5
    if one_stroke and script.slant > 0.45 and script.fill < 0.31 and script.haze < 0.12 and script.height >= 16:
        return True
    # Small, heavy strokes are as likely to be blurred print.
    if script.weight > (0.135 if script.height >= 32 else 0.1) or script.height < 16:
        return False
    if script.typeset:
        return script.weight < 0.075 and script.slant > 0.42 and script.height >= 30 and script.joined > 2.2
    flowing = script.longest > 0.9 and script.joined > 3 and script.slant > 0.33
    if flowing and script.fill < (0.38 if script.slant > 0.5 or (script.joined > 4 and script.height >= 34) else 0.27):
        return True
    loose = script.fill < 0.3 and script.slant > 0.45 and script.joined > 2.2 and script.height >= 22
    inked = script.blue and script.height >= 28 and script.fill < 0.27
    return inked or (loose and (script.weight < 0.07 or script.read < 0.2))


def _loosely_written(sheet: Sheet, known: list[Found]) -> Iterator[Rect]:
    """Short lines that OCR read, whose letters are not joined but are much larger, or slant more, than the print."""

    def slant(rect: Rect) -> float:
        mask = rect.of(sheet.unruled)
        return _slant(rect.of(sheet.dark), mask) if mask.any() else 0

    usual = None
    for rect, text, confidence in sheet.words:
        short = len(text) <= 12 and rect.width > 1.2 * rect.height >= 36 and not set(text) & set(":：_/")
        if not short or (confidence == 1 and not sheet.by_ocr):
            continue
        if any(max(rect.share_in(each.rect.grown(10)), each.rect.share_in(rect)) > 0.3 for each in known):
            continue
        usual = usual or float(np.median([slant(each.rect) for each in sheet.words[:: len(sheet.words) // 8 + 1]]))
        mask = rect.of(sheet.unruled)
        labels = (each.rect for each in sheet.words if -10 < rect.left - each.rect.right < 200)
        large = any(rect.top < label.bottom - 8 < rect.bottom and rect.height > 1.45 * label.height for label in labels)
        if (large or slant(rect) > max(0.52, usual + 0.17)) and not _is_typeset(mask, blobs(mask, 5)):
            yield rect


def _is_strike(mask: Pixels) -> bool:
    """One straight stroke."""
    ys, xs = np.nonzero(mask)
    if len(xs) < 30 or np.ptp(xs) < 20:
        return False
    return bool(np.percentile(np.abs(ys - np.polyval(np.polyfit(xs, ys, 1), xs)), 85) < 2.5)


def _slant(dark: Pixels, mask: Pixels) -> float:
    """The share of the strokes' edges that is neither level nor upright."""
    smooth = cv2.GaussianBlur(dark * spread(mask, 3, 3), (5, 5), 1)
    dx, dy = np.abs(cv2.Sobel(smooth, cv2.CV_32F, 1, 0)), np.abs(cv2.Sobel(smooth, cv2.CV_32F, 0, 1))
    strength = dx * dx + dy * dy
    return float(strength[np.minimum(dx, dy) > 0.3 * np.maximum(dx, dy)].sum() / max(strength.sum(), 1))


def _is_typeset(mask: Pixels, pieces: list[Blob]) -> bool:
    """Narrow letters that share a baseline, or characters that share both a top and a bottom."""
    letters = [piece.rect for piece in pieces if piece.rect.height >= 7]
    if len(letters) >= 3 and max(letter.width / letter.height for letter in letters) <= 3:
        bottoms = np.array([letter.bottom for letter in letters])
        if (np.abs(bottoms[:, None] - bottoms) <= 1).mean(axis=1).max() >= 0.7:
            return True
    rows = [np.flatnonzero(mask[:, start:stop].any(axis=1)) for start, stop in runs(mask.max(axis=0))]
    spans = np.array([(each[0], each[-1]) for each in rows if len(each) > 0.55 * mask.any(axis=1).sum()])
    if len(spans) < 2 or len(pieces) <= len(rows):
        return False
    return bool(np.ptp(spans, axis=0).max() <= 1 + 0.06 * np.ptp(spans))


def _is_symmetric(mask: Pixels) -> bool:
    """As a drawn shape is, and no hand."""
    near = spread(mask, 4, 4)
    return any((mask & mirrored).sum() > 0.85 * mask.sum() for mirrored in (near[::-1], near[:, ::-1]))

"""The numbers along a chart's axes, which tell it from a table or a box, and show where it is when it has no frame."""

from itertools import pairwise

import numpy as np

from agent_reach.pages.marks.shapes import Pixels, Rect, blobs, closed, runs
from agent_reach.pages.marks.sheet import Sheet


def has_scale(sheet: Sheet, rect: Rect) -> bool:
    """Whether short labels stand at even steps along the left or right side, and others along the bottom."""
    top, bottom = rect.top - 12, rect.bottom + 6
    sides = Rect(rect.left - 36, top, rect.left - 9, bottom), Rect(rect.right + 9, top, rect.right + 36, bottom)
    below = Rect(rect.left - 10, rect.bottom + 8, rect.right + 10, rect.bottom + 36).of(sheet.unruled)
    if not below.size or len(list(runs(closed(below, 7, 1).sum(axis=0) > 3))) < 2:
        return False
    return any(_is_stepped(side.of(sheet.unruled)) and not _are_words(sheet, side) for side in sides)


def _is_stepped(strip: Pixels) -> bool:
    if not strip.size:
        return False
    labels = [(start + stop) / 2 for start, stop in runs(strip.sum(axis=1) > 0) if 6 <= stop - start <= 28]
    if len(labels) < 3 or labels[-1] - labels[0] < 0.4 * len(strip):
        return False
    steps = np.diff(labels)
    return bool(np.mean(np.abs(steps - np.median(steps)) <= 4) >= 0.6)


def scaled_areas(sheet: Sheet) -> list[Rect]:
    """Mostly empty areas that have a column of labels at their left and a row of labels below."""
    letters = np.zeros_like(sheet.ink)
    for blob in sheet.strokes:
        if 7 <= blob.rect.height <= 28:
            blob.rect.of(letters)[:] = 1
    words = [blob.rect for blob in blobs(closed(letters, 11, 1), 7) if blob.rect.height <= 28]
    labels = sorted((word for word in words if 5 <= word.width <= 90), key=lambda word: word.top)[:1500]
    areas: list[Rect] = []
    for column in _columns(labels):
        top, lowest = column[0], column[-1]
        step = column[1].top - top.top
        near = [each for each in labels if 6 < each.top - lowest.top < step + 50 and each.right > lowest.right]
        row = _row(near, lowest.right)
        if not row:
            continue
        right = row[-1].right + (row[-1].right - row[-2].right) // 3
        area = Rect(lowest.right + 6, max(top.top - step // 2, 0), min(right, sheet.width), row[0].top - 3)
        inside = [word for word in words if word.share_in(area) > 0.5]
        in_rows = sum(any(abs(word.bottom - label.bottom) <= 3 for word in inside) for label in column)
        empty = sum(word.area for word in inside) < 0.07 * area.area and in_rows < 0.7 * len(column)
        if area.width >= 150 and empty and not _are_words(sheet, top.joined(lowest)):
            areas.append(area)
    # Plots side by side share a row of labels.
    return [area for area in areas if not any(o.left > area.left + 100 and o.share_in(area) > 0.8 for o in areas)]


def _are_words(sheet: Sheet, rect: Rect) -> bool:
    read = [words.text for words in sheet.words if rect.share_in(words.rect) > 0]
    return sum(not any(map(str.isdigit, text)) for text in read) > max(len(read) / 2, 1)


def _columns(labels: list[Rect]) -> list[list[Rect]]:
    """Three or more at even steps, flush right."""
    ends: dict[int, list[Rect]] = {}
    for label in labels:
        for right in range(label.right - 4, label.right + 5):
            ends.setdefault(right, []).append(label)
    columns, used = [], set[Rect]()
    for label in labels:
        if label in used:
            continue
        below = [each for each in ends[label.right] if each is label or each.top > label.bottom]
        count = _even([each.bottom for each in below])
        if count >= 3 and 18 <= below[1].top - label.top <= 220:
            columns.append(below[:count])
            used.update(below[:count])
    return columns


def _row(labels: list[Rect], start: int) -> list[Rect]:
    for first in labels:
        if first.left < start + 120:
            row = sorted(each for each in labels if abs(each.bottom - first.bottom) <= 3 and each.left >= first.left)
            count = _even([(each.left + each.right) // 2 for each in row])
            if count >= 3 and row[1].left - first.right > 10:
                return row[:count]
    return []


def _even(places: list[int]) -> int:
    """How many of the first are at even steps."""
    steps = [after - before for before, after in pairwise(places)]
    return 1 + next((index for index, step in enumerate(steps) if not _is_like(step, steps[0])), len(steps))


def _is_like(step: int, first: int) -> bool:
    """One label may have run into something else, and be missing."""
    return min(abs(step - first), abs(step - 2 * first)) <= 5

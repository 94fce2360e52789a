"""What is drawn between a pair of axes."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from agent_reach.pages.marks.shapes import (
    Blob,
    Pixels,
    Rect,
    above,
    blobs,
    closed,
    crossings,
    opened,
    runs,
    spread,
    without,
)
from agent_reach.pages.marks.sheet import Sheet

DOT = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))


class Curve(NamedTuple):
    reach: float = 0
    """The share of the plot's width that it crosses."""
    strands: float = 0
    """How many strokes a column typically meets."""
    straight: bool = False
    """Nothing but diagonals, as when a box is struck out."""
    sloping: float = 0
    """The share of it that is neither level nor upright."""


class Plot:
    def __init__(self, sheet: Sheet, rect: Rect, stamps: list[Rect]) -> None:
        self.sheet, self.rect = sheet, rect
        self.height, self.width = rect.of(sheet.ink).shape
        faint, dark = rect.of(sheet.faint), rect.of(sheet.dark)
        self.levels, uprights = _guides(faint), _guides(np.ascontiguousarray(faint.T))
        self.guides = (self.levels[:, None] | uprights[None, :]).astype(np.uint8)
        # Where a curve runs over a lighter grid line, it stays.
        usual = np.zeros_like(dark)
        usual[self.levels] = np.percentile(dark[self.levels], 80, axis=1)[:, None] if self.levels.any() else 0
        if uprights.any():
            usual[:, uprights] = np.maximum(usual[:, uprights], np.percentile(dark[:, uprights], 80, axis=0))
        darker = above(cv2.subtract(dark, cv2.add(usual, usual // 2)), 40)
        self.data = without(rect.of(sheet.ink), without(self.guides, darker))
        for stamp in stamps:
            stamp.grown(3).moved(-rect.left, -rect.top).of(self.data)[:] = 0
        self._erase_words()
        self.data[:5] = self.data[-5:] = self.data[:, :5] = self.data[:, -5:] = 0

    def _erase_words(self) -> None:
        words = [each.rect.grown(3).moved(-self.rect.left, -self.rect.top) for each in self.sheet.words_in(self.rect)]
        words = [each for each in words if each.height < 60]
        for each in words:
            patch = each.of(self.data)
            for blob in blobs(patch.copy()):
                if blob.rect.width < 1.5 * each.height and blob.rect.height < patch.shape[0]:
                    blob.rect.of(patch)[blob.mask() > 0] = 0

    def curve(self) -> Curve:
        """The better of what unbroken strokes show, and what dashes show when they are joined."""
        over = (spread(self.data, 5, 9) | spread(self.data, 9, 5)) & self.rect.of(self.sheet.ink)
        whole = self.data | ((over | closed(spread(self.data, 3, 3), 7, 7)) & self.guides)
        unbroken = self._follow(whole, dashed=False)
        if unbroken.reach > 0.6:
            return unbroken
        return max(unbroken, self._follow(spread(whole, 9, 9), dashed=True))

    def _follow(self, joined: Pixels, *, dashed: bool) -> Curve:
        pieces = [blob for blob in blobs(joined, 28) if self._is_curved(blob, dashed=dashed)]
        if not pieces or (max(piece.rect.width for piece in pieces) < 0.5 * self.width and self.is_scattered):
            return Curve()
        drawn = np.zeros_like(joined)
        for piece in pieces:
            piece.rect.of(drawn)[piece.mask() > 0] = 1
        strands = crossings(closed(drawn, 1, 7))
        covered = strands > 0
        own = covered.sum()
        for start, stop in runs(~covered):
            if start > 0 and stop < self.width:
                covered[start:stop] = self._hides_plateau(drawn, start, stop)
        if own < 0.04 * self.width:
            return Curve()
        sloping = float(_sloping(drawn & self.data).sum() / (drawn & self.data).sum())
        straight = covered.sum() < own + 20 and is_straight(drawn)
        return Curve(float(covered.mean()), float(np.percentile(strands[strands > 0], 70)), bool(straight), sloping)

    def _hides_plateau(self, drawn: Pixels, start: int, stop: int) -> bool:
        """Whether a curve goes into a level line at one end of a gap, and comes out of it at the other."""
        ends = drawn[:, max(start - 8, 0) : start], drawn[:, stop : stop + 8]
        before, after = (spread(end, 1, 13).any(axis=1) for end in ends)
        return bool((before & after & self.levels)[8:-12].any())

    def _is_curved(self, blob: Blob, *, dashed: bool) -> bool:
        rect, margin = blob.rect, 8 * dashed
        wide = rect.width > 0.4 * self.width
        if rect.width < 5 + margin or rect.height - margin < (7 if wide else max(20, 0.1 * self.height)):
            return False
        joined = blob.mask()
        own = np.pad(joined & rect.of(self.data), 1)
        strands = crossings(closed(joined, 1, 5))
        if np.median(strands) > (2 if dashed else 6 if wide else 2) or not own.any():
            return False
        if dashed and (_is_dotted(own) or np.percentile(strands, 70) > 2):
            return False
        thick = cv2.morphologyEx(own, cv2.MORPH_OPEN, DOT).sum() / own.sum()
        if thick > 0.7 and (dashed or not wide or self.is_scattered):
            return False
        sloping = _sloping(own)
        if np.median(strands) >= 2 and not wide:
            return bool(sloping.sum() > 0.6 * own.sum() and rect.height > 0.3 * self.height)
        if sloping.any(axis=0).sum() + sloping.any(axis=1).sum() > max(20, 0.15 * (rect.width + rect.height)):
            return True
        return bool(np.mean(strands <= 1) > 0.85 and rect.height - margin > 20)

    def has_bars(self) -> bool:
        """Filled or outlined boxes that stand on one axis."""
        drawn = spread(self.data | without(spread(self._solid, 3, 3), self._solid), 5, 5)
        across, down = self.rect.of(self.sheet.across) & drawn, self.rect.of(self.sheet.down) & drawn
        across, down = closed(across, 11, 1)[5:-5, 5:-5], closed(down, 1, 11)[5:-5, 5:-5]
        return _has_bars(down[::-1]) or _has_bars(across.T)

    @cached_property
    def is_scattered(self) -> bool:
        """Separate markers, all over the plot."""
        marked = self.data | closed(self.data, 7, 7) & self.guides | self._solid
        spots = [
            blob.rect
            for blob in blobs(spread(marked, 7, 5), 12)
            if 0.8 < (blob.rect.width - 6) / max(blob.rect.height - 4, 1) < 1.25
            and blob.rect.width < 40
            and blob.rect.of(marked).sum() > 22
        ]
        places = {(6 * spot.left // self.width, 6 * spot.top // self.height) for spot in spots}
        return len(places) >= 5 and len({x for x, _ in places}) >= 3

    @cached_property
    def _solid(self) -> Pixels:
        ground = self.rect.of(self.sheet.ground)
        return without(np.ones_like(ground), above(ground, 0.78 * np.percentile(ground[::4, ::4], 90)))

    def is_hatched(self) -> bool:
        """Many parallel diagonals, both side by side and one above another."""
        for diagonal in (np.eye(13, dtype=np.uint8), np.eye(13, dtype=np.uint8)[::-1].copy()):
            strokes = cv2.morphologyEx(spread(self.data, 2, 2), cv2.MORPH_OPEN, diagonal)
            if np.mean(crossings(strokes) >= 3) > 0.25 and np.mean(crossings(strokes.T) >= 7) > 0.25:
                return not self.is_scattered
        return False

    def is_filled(self) -> bool:
        return bool(self._solid.mean() > 0.1)

    def has_slopes(self) -> bool:
        """Whether strokes that make no curve still climb a good part of the plot."""
        if any(blob.rect.height > 0.5 * self.height for blob in blobs(spread(self.data, 5, 9), 36)):
            return True
        climbed = np.zeros(self.height, bool)
        for blob in blobs(spread(_sloping(self.data), 7, 7), 36):
            if blob.rect.height >= 36:
                climbed[blob.rect.top : blob.rect.bottom] = True
        return bool(climbed.mean() > 0.35)

    def has_level_trace(self) -> bool:
        """A steady reading, or else a limit that is drawn unbroken: the picture does not say which."""
        if opened(closed(spread(self.data, 1, 3), 3, 1), 25, 1).any(axis=0).mean() >= 0.55:
            return True
        inner = self.rect.grown(-10)
        unbroken = spread(inner.of(self.sheet.ink), 1, 2).mean(axis=1) > 0.98
        along = [inner.of(self.sheet.dark)[max(start - 1, 0) : stop].max(axis=0) for start, stop in runs(unbroken)]
        lines = [dark.mean() for dark in along if dark.std() < 0.13 * dark.mean()]
        return 0 < sum(dark > max(70, 0.7 * max(lines)) for dark in lines) <= 2


def is_straight(drawn: Pixels) -> bool:
    """Whether it holds only the diagonals of its own bounds."""
    ys, xs = np.nonzero(drawn)
    x, y = (xs - xs.min()) / max(np.ptp(xs), 1), (ys - ys.min()) / max(np.ptp(ys), 1)
    off = np.minimum(np.abs(x - y), np.abs(x + y - 1)) * np.ptp(ys)
    return bool(np.percentile(off, 90) < 6 + 0.02 * np.ptp(ys))


def _guides(faint: Pixels) -> Pixels:
    """The rows in which a line, whole or dashed, runs from side to side."""
    lined = closed(spread(faint, 1, 2), 17, 1)
    end = max(lined.shape[1] // 20, 1)
    ends = (lined[:, :end].mean(axis=1) > 0.55).astype(int) + (lined[:, -end:].mean(axis=1) > 0.55)
    share = lined.mean(axis=1)
    # A legend may hide one end of a dashed line.
    dashes = crossings(faint.T) > 15
    rows = ((share > 0.7) & (ends + dashes >= 2)) | (share > 0.93)
    for start, stop in runs(rows):
        if stop - start > 8:
            best = start + int(faint[start:stop].sum(axis=1).argmax())
            rows[start:stop] = np.abs(np.arange(start, stop) - best) <= 2
    return np.asarray(np.convolve(rows, (1, 1, 1), "same") > 0)


def _sloping(mask: Pixels) -> Pixels:
    ruled = opened(spread(mask, 1, 2), 25, 1) | opened(spread(mask, 2, 1), 1, 25)
    return without(mask, spread(ruled, 5, 5))


def _is_dotted(mask: Pixels) -> bool:
    """Markers or letters, rather than dashes."""
    sizes = [sorted(cv2.minAreaRect(blob.outline)[1]) for blob in blobs(mask, 2)]
    return not sizes or bool(np.mean([short >= 4 and long < 2 * short for short, long in sizes]) > 0.5)


def _has_bars(sides: Pixels) -> bool:
    """`sides` holds upright lines, with the axis in its first row."""
    if not sides.size:
        return False
    standing = [
        blob
        for blob in blobs(np.ascontiguousarray(sides), 30)
        if blob.rect.top < 0.05 * len(sides) + 3 and blob.rect.bottom < len(sides) - 3
    ]
    # The steep pulses of a curve lean a little, and so fill less of their bounds.
    return sum(blob.rect.height > 5 * blob.rect.width and blob.mask().mean() > 0.6 for blob in standing) >= 4

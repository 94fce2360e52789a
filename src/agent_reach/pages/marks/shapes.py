"""Rectangles and masks, in pixels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agent_reach.contracts.page import MarkKind

Pixels = NDArray[Any]
"""A mask holds 0 and 1, as bytes."""

CERTAIN, DOUBT = 0.95, 0.6


class Rect(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return max(self.width, 0) * max(self.height, 0)

    def of(self, pixels: Pixels) -> Pixels:
        return pixels[max(self.top, 0) : max(self.bottom, 0), max(self.left, 0) : max(self.right, 0)]

    def grown(self, by: int) -> "Rect":
        return Rect(max(self.left - by, 0), max(self.top - by, 0), self.right + by, self.bottom + by)

    def moved(self, x: int, y: int) -> "Rect":
        return Rect(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def joined(self, other: "Rect") -> "Rect":
        return Rect(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def share_in(self, other: "Rect") -> float:
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return width * height / self.area if width > 0 and height > 0 else 0


class Found(NamedTuple):
    kind: MarkKind
    rect: Rect
    confidence: float = CERTAIN


class Blob(NamedTuple):
    """Pixels that touch."""

    rect: Rect
    outline: Pixels
    source: Pixels

    def mask(self) -> Pixels:
        """Its own pixels, within `rect`."""
        _, labels = cv2.connectedComponents(self.rect.of(self.source))
        x, y = self.outline[0, 0]
        own: Pixels = labels == labels[y - self.rect.top, x - self.rect.left]
        return own.view(np.uint8)


def blobs(mask: Pixels, least: int = 0) -> list[Blob]:
    """Those at least `least` wide or high. On a page, which is mostly paper, tracing is quicker than labelling."""
    if not mask.size:
        return []
    outlines, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    found = []
    for index in np.flatnonzero(family[0, :, 3] < 0) if outlines else ():
        x, y, width, height = cv2.boundingRect(outlines[index])
        if width >= least or height >= least:
            found.append(Blob(Rect(x, y, x + width, y + height), outlines[index], mask))
    return found


def above(pixels: Pixels, level: float) -> Pixels:
    return np.asarray(cv2.threshold(pixels, level, 1, cv2.THRESH_BINARY)[1])


def without(mask: Pixels, other: Pixels) -> Pixels:
    return np.asarray(cv2.subtract(mask, other))


def spread(mask: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(cv2.dilate(mask, np.ones((height, width), np.uint8)))


def opened(mask: Pixels, width: int, height: int) -> Pixels:
    """What a box of this size fits in."""
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((height, width), np.uint8)))


def closed(mask: Pixels, width: int, height: int) -> Pixels:
    """With the gaps filled that a box of this size does not fit in."""
    return np.asarray(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((height, width), np.uint8)))


def runs(flags: Pixels) -> Iterator[tuple[int, int]]:
    """Where each stretch of true values starts and stops."""
    edges = np.flatnonzero(np.diff(flags.astype(bool), prepend=False, append=False)).tolist()
    return zip(edges[::2], edges[1::2], strict=True)


def crossings(mask: Pixels) -> Pixels:
    """How many strokes each column crosses."""
    counts: Pixels = (mask[1:] > mask[:-1]).sum(axis=0) + mask[0]
    return counts.astype(int)


def stroke_length(mask: Pixels) -> float:
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return max(sum(cv2.arcLength(outline, closed=True) for outline in outlines) / 2, 1)

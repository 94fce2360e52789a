"""A page's picture, taken apart into strokes, ruled lines and filled areas. Lengths in this package are at 150 dpi."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from agent_reach.contracts.page import Box, Line, Mark
from agent_reach.pages.marks.shapes import Blob, Found, Pixels, Rect, above, blobs, closed, opened, spread, without

SCALE = 150 / 72
WIDEST_STROKE = 11
SHORTEST_RULE = 41


class Words(NamedTuple):
    rect: Rect
    text: str
    confidence: float


class Sheet:
    def __init__(self, image: Pixels, scale: float, lines: Sequence[Line], *, by_ocr: bool) -> None:
        self.by_ocr = by_ocr
        if abs(scale / SCALE - 1) > 0.05:
            how = cv2.INTER_AREA if scale > SCALE else cv2.INTER_CUBIC
            image, scale = cv2.resize(image, None, fx=SCALE / scale, fy=SCALE / scale, interpolation=how), SCALE
        self.scale = scale
        self.height, self.width = image.shape[:2]
        red, green, blue = cv2.split(image)
        # The darkest channel, so that a yellow line counts as much as a black one.
        light = cv2.min(cv2.min(red, green), blue)
        self._turn = cv2.getRotationMatrix2D((self.width / 2, self.height / 2), angle := _skew(light), 1)
        if angle:
            light = self._level(light)
        small = cv2.resize(image, (self.width // 2, self.height // 2))
        self.red, self.blue = (self._coloured(tint, angle) for tint in _tints(small))

        noise = _noise(light)
        if noise > 2:
            light = cv2.GaussianBlur(light, (3, 3), 0.7)
        self.ground = closed(light, WIDEST_STROKE, WIDEST_STROKE)
        """The page without its strokes: paper, shading and filled shapes."""
        self.dark = cv2.subtract(self.ground, light)
        floor = 14 + 2.6 * noise
        self.faint = above(self.dark, floor)
        sample = self.dark[::3, ::3]
        inked = sample[sample > floor]
        black = float(np.percentile(inked, 90)) if inked.size > 50 else 255
        self.ink = above(self.dark, max(floor + 6, 0.27 * black))
        self.paper = float(np.percentile(self.ground[::8, ::8], 80))

        edges = above(cv2.subtract(spread(self.ground, 4, 4), self.ground), 9 + noise)
        drawn = self.faint | edges
        self.across = opened(drawn, SHORTEST_RULE, 1)
        self.down = opened(drawn, 1, SHORTEST_RULE)
        self.words = [Words(self._rect(line.box), line.text, line.confidence) for line in lines if line.text.strip()]

    @cached_property
    def unruled(self) -> Pixels:
        """The ink without long ruled lines. A stroke that crosses one stays whole."""
        across, down = spread(opened(self.ink, 71, 1), 5, 3), spread(opened(self.ink, 1, 71), 3, 5)
        rest = without(self.ink, across | down)
        mended: Pixels = rest | (closed(spread(rest, 3, 1), 1, 9) & across | closed(spread(rest, 1, 3), 9, 1) & down)
        return np.asarray(mended & self.ink)

    @cached_property
    def strokes(self) -> list[Blob]:
        return blobs(self.unruled, 5)

    @cached_property
    def shapes(self) -> list[Blob]:
        """What is larger than a letter, with its ruled lines."""
        return blobs(self.ink, 40)

    def words_in(self, rect: Rect) -> list[Words]:
        return [words for words in self.words if words.rect.share_in(rect) > 0.6]

    def mark(self, found: Found) -> Mark:
        rect = found.rect
        corners = np.array([[[x, y] for x in (rect.left, rect.right) for y in (rect.top, rect.bottom)]], np.float32)
        points = cv2.transform(corners, cv2.invertAffineTransform(self._turn))[0]
        points = np.clip(points, 0, (self.width, self.height)) / self.scale
        left, top, right, bottom = (round(float(value), 1) for value in (*points.min(axis=0), *points.max(axis=0)))
        box = Box(left=left, top=top, right=right, bottom=bottom)
        return Mark(kind=found.kind, box=box, confidence=found.confidence)

    def _rect(self, box: Box) -> Rect:
        centre = np.array([box.left + box.right, box.top + box.bottom]) / 2 * self.scale
        x, y = self._turn @ (*centre, 1) - centre
        left, top, right, bottom = (value * self.scale for value in (box.left, box.top, box.right, box.bottom))
        return Rect(int(left + x), int(top + y), math.ceil(right + x), math.ceil(bottom + y))

    def _level(self, pixels: Pixels) -> Pixels:
        size = self.width, self.height
        return np.asarray(cv2.warpAffine(pixels, self._turn, size, borderMode=cv2.BORDER_REPLICATE))

    def _coloured(self, tint: Pixels, angle: float) -> Pixels:
        """How much of a colour each pixel has."""
        if tint.max() < 25:
            return np.zeros((self.height, self.width), np.uint8)
        tint = cv2.resize(tint, (self.width, self.height))
        return self._level(tint) if angle else tint


def _tints(image: Pixels) -> tuple[Pixels, Pixels]:
    """Redness and blueness, beyond the paper's own."""
    red, green, blue = cv2.split(image)
    tints = cv2.subtract(red, cv2.max(green, blue)), cv2.subtract(blue, cv2.min(red, green))
    redness, blueness = (cv2.subtract(tint, np.full_like(tint, np.median(tint[::8, ::8]))) for tint in tints)
    return redness, blueness


def _noise(light: Pixels) -> float:
    """About the standard deviation of the paper's grain."""
    rows = light[::16].astype(np.int16)
    return float(np.percentile(np.abs(rows[:, 3:] - rows[:, :-3]), 60)) / 1.19


def _skew(light: Pixels) -> float:
    """The degrees by which rules and print slope: the slope along which the ink piles up most sharply."""
    narrow = cv2.resize(light[:, : light.shape[1] // 8 * 8], None, fx=1 / 8, fy=1, interpolation=cv2.INTER_AREA)
    dark = cv2.subtract(closed(narrow, 1, 7), narrow)
    ys, xs = np.nonzero(dark > 25)
    weights = dark[ys, xs].astype(float)

    def sharpness(angle: float) -> float:
        rows = ys - (xs - narrow.shape[1] / 2) * 8 * math.tan(math.radians(angle)) + light.shape[1]
        return float(np.square(np.bincount(np.rint(rows).astype(int), weights)).sum())

    if len(ys) < 20:
        return 0
    rough = max(np.linspace(-3, 3, 25).tolist(), key=sharpness)
    best: float = max((rough + np.linspace(-0.2, 0.2, 11)).tolist(), key=sharpness)
    return best if sharpness(best) > 1.01 * sharpness(0) else 0

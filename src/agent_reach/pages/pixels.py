"""Making a scan fit to read, and telling where it has ink. Sizes are in pixels at about 200 dpi."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Rect = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_SPECK = 20
_MOST_SKEW = 15


def grey(image: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)) if image.ndim == 3 else image


def resized(image: Pixels, factor: float) -> Pixels:
    size = [max(1, round(side * factor)) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC))


def turning(shape: tuple[int, ...], angle: float) -> tuple[NDArray[np.float64], tuple[int, int]]:
    """The matrix that turns an image anticlockwise about its centre, and the new width and height."""
    height, width = shape[:2]
    size = (height, width) if round(angle / 90) % 2 else (width, height)
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, 1)
    matrix[:, 2] += ((size[0] - width) / 2, (size[1] - height) / 2)
    return matrix, size


def turned(image: Pixels, angle: float) -> Pixels:
    if angle % 90 == 0:
        return np.ascontiguousarray(np.rot90(image, round(angle / 90)))
    matrix, size = turning(image.shape, angle)
    return np.asarray(cv2.warpAffine(image, matrix, size, flags=cv2.INTER_CUBIC, borderValue=(255, 255, 255)))


def whitened(image: Pixels) -> Pixels:
    """With the paper's tint and shadows divided out."""
    small = cv2.blur(resized(image, 1 / 8), (3, 3))
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((21, 21), np.uint8), borderType=cv2.BORDER_REPLICATE)
    # A large dark shape, such as a bar or a slice of a pie, is not a shadow.
    usual = np.percentile(paper, 75, axis=(0, 1))
    paper = np.where((paper < 0.7 * usual).any(axis=2, keepdims=True), usual, paper).astype(np.uint8)
    if paper.min() >= 253:
        return image
    return np.asarray(cv2.divide(image, cv2.resize(cv2.blur(paper, (5, 5)), image.shape[1::-1]), scale=255))


def traces(image: Pixels) -> Pixels:
    """A mask of all on a whitened page, however faint or blurred, that is not grain, a speck or the sheet's edge."""
    half = resized(grey(image), 1 / 2)
    smooth = cv2.GaussianBlur(half, (0, 0), 0.8)
    paper, upper = np.percentile(smooth[::3, ::3], (60, 90))
    mask = (smooth < paper - max(5, 5 * (upper - paper))).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    left, top, wide, high, area = stats.T
    rows, columns = mask.shape
    aside = (left + wide < 0.07 * columns) | (left > 0.93 * columns) | (top + high < 0.02 * rows) | (top > 0.98 * rows)
    at_edge = (left == 0) | (top == 0) | (left + wide == columns) | (top + high == rows)
    rim = at_edge & (area < 0.06 * mask.size)
    streak = (np.minimum(wide, high) <= 5) & (np.maximum(wide, high) > 150)
    kept = (np.maximum(wide, high) >= _SPECK / 2) & (area >= 45) & ~aside & ~rim & ~streak
    kept[0] = False
    return np.asarray(kept.astype(np.uint8)[labels])


def stretched(image: Pixels, usual: Pixels, inked: Pixels) -> Pixels:
    """A whitened page with its ink dark. `usual` is the same at the usual size, and `inked` is its `traces`."""
    half = grey(usual)[::2, ::2][: inked.shape[0], : inked.shape[1]]
    ink = half[inked[: half.shape[0], : half.shape[1]] > 0]
    if not ink.size:
        return image
    dark, paper = float(np.percentile(ink, 3)), float(np.percentile(half[::3, ::3], 60))
    if dark < 70 and paper > 250:
        return image
    gain = min(8, 215 / max(1, paper - dark))
    table = np.clip(255 - (paper - np.arange(256)) * max(1, gain), 0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(image, table))


def skew(image: Pixels) -> float:
    """The small turn that lines the ink up with the rows or the columns, whichever way the text runs."""
    small = resized(grey(image), min(1, 1000 / max(image.shape)))
    rows, columns = (side // 40 for side in small.shape)
    ys, xs = np.nonzero(small[rows : small.shape[0] - rows, columns : small.shape[1] - columns] < 190)
    if len(xs) < 200:
        return 0
    step = 1 + len(xs) // 15_000
    # Without the jitter, the pixel grid itself would favour no turn.
    jitter = np.random.default_rng(0).random((2, len(xs[::step])))
    x, y = xs[::step] + jitter[0], ys[::step] + jitter[1]

    def sharpness(angle: float) -> float:
        sin, cos = math.sin(math.radians(angle)), math.cos(math.radians(angle))
        profiles = (np.bincount((along + 2000).astype(int)) for along in (y * cos - x * sin, x * cos + y * sin))
        return float(sum(((profile[2:] - profile[:-2]) ** 2).sum() for profile in profiles))

    rough = max(np.arange(-_MOST_SKEW, _MOST_SKEW + 0.1, 0.5), key=sharpness)
    best = float(max(np.arange(rough - 0.5, rough + 0.5, 0.05), key=sharpness))
    return round(best, 2) if abs(best) >= 0.12 and sharpness(best) > 1.1 * sharpness(0) else 0


def rules(ink: Pixels, wide: int, high: int) -> Pixels:
    """The straight runs of a mask that are at least this wide and high."""
    return np.asarray(cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((high | 1, wide | 1), np.uint8)))


def wordlike(image: Pixels, zoom: float = 1, *, sharp: bool = False) -> list[Rect]:
    """Runs of ink with the shape of a few words, legible or not. If `sharp`, only those made of many strokes."""
    ink = (grey(image) < 200).astype(np.uint8)
    across = rules(ink, round(90 * zoom), 1)
    # A blurred line of text is a long run too, but a thick one.
    across &= 1 - rules(across, 1, round(10 * zoom))
    ink &= 1 - cv2.dilate(across | rules(ink, 1, round(70 * zoom)), np.ones((3, 3), np.uint8))
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, round(15 * zoom) | 1), np.uint8))
    stats: Any = cv2.connectedComponentsWithStats(joined)[2][1:]
    found = []
    for left, top, wide, high, area in stats[stats[:, 3] >= 10 * zoom].tolist():
        if high > 90 * zoom or wide < 1.8 * high or area < 0.4 * wide * high:
            continue
        part = ink[top : top + high, left : left + wide]
        if not sharp or (part[:, 1:] > part[:, :-1]).sum() >= 1.2 * wide:
            found.append((left, top, left + wide, top + high))
    return found


def is_solid(image: Pixels, rect: Rect, zoom: float) -> bool:
    """A bar or a shaded cell is even and has a sharp edge. Sharp words are not even, and smeared ones have no edge."""
    left, top, right, bottom = rect
    reach = round(8 * zoom)
    around = cv2.blur(grey(image[max(0, top - reach) : bottom + reach, left:right]), (5, 3)).astype(float)
    inside = around[min(top, reach) :][: bottom - top]
    depth = 255 - (shade := np.median(inside))
    rows, step = np.median(around, axis=1), round(5 * zoom)
    is_even = (np.abs(inside - shade) < 6 + depth / 10).mean() > 0.5
    return bool(is_even and depth > 15 and np.abs(rows[step:] - rows[:-step]).max() > 0.55 * depth)


def is_clouded(image: Pixels) -> bool:
    """Whether a page is too dark, grainy or patchy to be called blank. Whitening would take a smear for a shadow."""
    rows, columns = (side // 12 for side in image.shape[:2])
    middle = grey(image)[rows : -rows or None, columns : -columns or None]
    shades = cv2.medianBlur(cv2.resize(middle, (48, 48), interpolation=cv2.INTER_AREA), 3).ravel()
    x, y = (along.ravel() for along in np.meshgrid(*[np.linspace(-1, 1, 48)] * 2))
    light = np.polynomial.polynomial.polyvander2d(x, y, [2, 2])
    patches = np.abs(shades - light @ np.linalg.lstsq(light, shades)[0])
    grain = np.subtract(*np.percentile(middle[::5, ::5], (75, 15)))
    return bool(shades.mean() < 150 or grain > 70 or np.percentile(patches, 98) > 6)

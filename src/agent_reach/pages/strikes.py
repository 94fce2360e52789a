"""Text that is struck through. A record is corrected that way, so what stands under the stroke is no evidence."""

import cv2
import numpy as np

from agent_reach.contracts.page import Line
from agent_reach.pages.layer import window
from agent_reach.pages.pixels import Pixels, grey

_STROKES = ((110, 1.5), (175, 3))
"""A grey level, and the least length at it in heights of the line. A scan leaves a stroke pale, but blurs print too."""
_SLOPES = (0, 0.02, -0.02, 0.05, -0.05, 0.09, -0.09, 0.14, -0.14)


def is_struck(line: Line, image: Pixels, scale: float) -> bool:
    box = line.box
    strip = window(image, (box.left, box.top, box.right, box.bottom), scale)
    if min(strip.shape[:2]) < 8:
        return False
    return any(_has_stroke((grey(strip) < level).astype(np.uint8), shortest) for level, shortest in _STROKES)


def _has_stroke(ink: Pixels, shortest: float) -> bool:
    high, wide = ink.shape
    if wide < shortest * high or ink.mean() > 0.5:
        return False
    stroke = np.ones((1, round(shortest * high) | 1), np.uint8)
    for slope in _SLOPES:
        rise = round(abs(slope) * wide)
        shear = np.array([[1, 0, 0], [slope, 1, rise if slope < 0 else 0]], np.float32)
        level = cv2.warpAffine(ink, shear, (wide, high + rise), flags=cv2.INTER_NEAREST)
        strokes = cv2.morphologyEx(cv2.dilate(level, np.ones((2, 1), np.uint8)), cv2.MORPH_OPEN, stroke, borderValue=0)
        rects = cv2.connectedComponentsWithStats(strokes)[2][1:, :4] if strokes.any() else []
        if any(_crosses_words(level[:, x : x + long], y, y + thick, high) for x, y, long, thick in rects):
            return True
    return False


def _crosses_words(ink: Pixels, top: int, bottom: int, high: int) -> bool:
    """Unlike a dash or an underline, it has print on both sides. Unlike blurred print, it is alone in the gaps."""
    above, below = ink[: max(0, top - 2)].any(axis=0), ink[bottom + 1 :].any(axis=0)
    return bool(bottom - top < 0.4 * high and min(above.mean(), below.mean()) > 0.2 and (~above & ~below).mean() > 0.08)

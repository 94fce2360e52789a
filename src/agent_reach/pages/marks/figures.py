"""Charts, tables and pictures."""

import math
from bisect import bisect

import cv2
import numpy as np

from agent_reach.pages.marks.frames import Frame, find_frames, has_scale
from agent_reach.pages.marks.plots import Plot
from agent_reach.pages.marks.shapes import CERTAIN, DOUBT, Found, Rect, blobs, closed, opened
from agent_reach.pages.marks.sheet import Sheet

CHARTS = ("line_chart", "other_chart", "empty_axes")
LOWEST_PLOT = 70


def find_figures(sheet: Sheet, stamps: list[Found]) -> list[Found]:
    """The charts and tables, and those of `stamps` that are not merely part of a chart."""
    found: list[Found] = []
    sure = [stamp.rect for stamp in stamps if stamp.confidence == CERTAIN]
    for frame in find_frames(sheet):
        if any(frame.rect.share_in(stamp.grown(8)) > 0.8 for stamp in sure):
            continue
        holds_chart = any(each.kind in CHARTS and each.rect.share_in(frame.rect) > 0.7 for each in found)
        figure = _table(sheet, frame) if holds_chart else _chart(sheet, frame, sure) or _table(sheet, frame)
        if figure:
            found.append(figure)
    charts = [each.rect for each in found if each.kind in CHARTS]
    return [each for each in found if not any(_is_part(each.rect, chart) for chart in charts)] + [
        stamp for stamp in stamps if stamp.rect in sure or not any(_is_part(stamp.rect, chart) for chart in charts)
    ]


def _is_part(rect: Rect, whole: Rect) -> bool:
    return rect.area < whole.area and rect.share_in(whole) > 0.8


def _chart(sheet: Sheet, frame: Frame, stamps: list[Rect]) -> Found | None:
    rect = frame.rect
    if rect.height < LOWEST_PLOT:
        return None
    scaled = has_scale(sheet, rect)
    words = sheet.words_in(rect.grown(-4))
    wordy = sum(each.rect.area for each in words) / rect.area
    if (wordy > 0.2 and len(words) > 5) or (not scaled and wordy > 0.04 and len(words) > 5 and len(frame.rows) > 2):
        return None
    plot = Plot(sheet, rect, stamps)
    curve = plot.curve()
    bare_axes = _is_corner(frame)
    if scaled or bare_axes:
        if curve.reach >= 0.45 and (scaled or curve.strands <= 2):
            crossed_out = curve.straight and curve.strands > 1
            return Found("line_chart", rect, DOUBT if crossed_out else CERTAIN)
        return _without_curve(plot, curve.reach)
    if curve.reach >= 0.5 and not curve.straight and curve.strands <= 3:
        plain = curve.reach >= 0.75 and curve.strands <= 1 and wordy < 0.04 and rect.height >= 130
        return Found("line_chart", rect, CERTAIN if plain else DOUBT)
    return None


def _is_corner(frame: Frame) -> bool:
    """An axis at the left and one at the bottom, with no frame to close them."""
    rect = frame.rect
    if not frame.rows or not frame.columns:
        return False
    axes = frame.columns[0] < 20 and frame.rows[-1] > rect.height - 20
    return axes and frame.columns[-1] < rect.width - 20 and frame.rows[0] > 8


def _without_curve(plot: Plot, reach: float) -> Found:
    if plot.has_bars():
        return Found("other_chart", plot.rect)
    if reach >= 0.15:
        return Found("line_chart", plot.rect, DOUBT)
    if plot.points() >= 4:
        return Found("other_chart", plot.rect)
    if plot.trace() >= 0.5:
        return Found("line_chart", plot.rect, DOUBT)
    return Found("empty_axes", plot.rect)


def _table(sheet: Sheet, frame: Frame) -> Found | None:
    rect = frame.rect
    if len(frame.rows) < 3:
        return None
    cells = [words.rect for words in sheet.words_in(rect)]
    filled_rows = {bisect(frame.rows, (cell.top + cell.bottom) // 2 - rect.top) for cell in cells}
    sides = closed(rect.grown(-12).of(sheet.down), 1, 9) if rect.height > 24 else np.zeros((1, 1))
    if frame.columns and (sides.mean(axis=0) > 0.4).any():
        return Found("table", rect, CERTAIN if cells else DOUBT)
    # With no upright rule, only words in columns tell a table from lines to write on.
    paired = [cell for cell in cells if any(c.left > cell.right and abs(c.top - cell.top) < 8 for c in cells)]
    if len(filled_rows) >= 2 and len({cell.top // 12 for cell in paired}) >= 2:
        return Found("table", rect, CERTAIN if frame.rows[1] - frame.rows[0] < 90 else DOUBT)
    return None


def find_pictures(sheet: Sheet, known: list[Found]) -> list[Found]:
    """Filled areas: a round one of some size is a pie, and one that is not an even shade is a picture."""
    ground = sheet.ground[::4, ::4]
    filled = opened((ground < 0.8 * sheet.paper).astype(np.uint8), 3, 3)
    found = []
    for blob in blobs(closed(filled, 3, 3), 10):
        rect = Rect(*(4 * side for side in blob.rect))
        if min(rect.width, rect.height) < 32 or any(_covers(each, rect) for each in known):
            continue
        _, radius = cv2.minEnclosingCircle(blob.outline)
        shades = blob.rect.of(ground)[blob.mask() > 0]
        if radius > 20 and cv2.contourArea(cv2.convexHull(blob.outline)) > 0.82 * math.pi * radius**2:
            found.append(Found("other_chart", rect))
        elif np.subtract(*np.percentile(shades, (90, 10))) > 25 or not sheet.words_in(rect):
            found.append(Found("picture", rect))
    return found


def _covers(known: Found, rect: Rect) -> bool:
    return known.kind != "table" and rect.share_in(known.rect) > 0.7

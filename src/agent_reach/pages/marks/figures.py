"""Charts, tables and pictures."""

import math
from bisect import bisect
from collections.abc import Iterator

import cv2
import numpy as np

from agent_reach.pages.marks.frames import Frame, find_frames
from agent_reach.pages.marks.plots import Curve, Plot, is_straight
from agent_reach.pages.marks.scales import has_scale, scaled_areas
from agent_reach.pages.marks.shapes import CERTAIN, DOUBT, Found, Rect, blobs, closed, crossings, opened
from agent_reach.pages.marks.sheet import Sheet

LOWEST_PLOT = 70
_HEADROOM = 16


def find_figures(sheet: Sheet, stamps: list[Found]) -> list[Found]:
    """The charts and tables, and those of `stamps` that are not merely part of a chart."""
    sure = [stamp.rect for stamp in stamps if stamp.confidence == CERTAIN]
    frames = [each for each in find_frames(sheet) if all(each.rect.share_in(stamp.grown(8)) < 0.8 for stamp in sure)]
    charts = _charts(sheet, frames, sure)
    tables: list[Found] = []
    for frame in reversed(frames):
        if all(frame.rect.share_in(each.rect.grown(20)) < 0.7 for each in charts) and (table := _table(sheet, frame)):
            alike = (each for each in tables if each.confidence >= table.confidence)
            if all(min(table.rect.share_in(each.rect), 2 * each.rect.share_in(table.rect)) < 0.7 for each in alike):
                tables.append(table)
    apart = [each for each in stamps if each.rect in sure or all(each.rect.share_in(c.rect) < 0.8 for c in charts)]
    return charts + tables + apart


def _charts(sheet: Sheet, frames: list[Frame], stamps: list[Rect]) -> list[Found]:
    """Plots with a scale come first, so that neither a legend nor a border around one is taken for a chart."""
    framed = [(frame, has_scale(sheet, frame.within_axes())) for frame in frames if frame.rect.height >= LOWEST_PLOT]
    # The numbers of a table's rows stand inside it; those of a scale stand outside the grid.
    grids = [frame.rect for frame, scaled in framed if not scaled and len(frame.rows) > 3 and frame.divided]
    areas = [
        area
        for area in scaled_areas(sheet)
        if not any(
            area.share_in(grid) > 0.7 and grid.left < area.left - 25 and grid.area < 2 * area.area for grid in grids
        )
    ]
    choices = [
        (frame, True)
        for frame, scaled in framed
        if scaled and not any(frame.rect.share_in(area) > 0.8 and frame.rect.area < 0.5 * area.area for area in areas)
    ]
    choices += [(Frame(area, [], []), True) for area in areas]
    choices += [(frame, False) for frame, scaled in framed if not scaled]
    found: list[Found] = []
    for frame, scaled in choices:
        free = all(max(frame.rect.share_in(each.rect), each.rect.share_in(frame.rect)) < 0.5 for each in found)
        if free and (chart := _chart(sheet, frame, stamps, scaled=scaled)):
            found.append(chart)
    return found + [Found("line_chart", rect, DOUBT) for rect in _loose_curves(sheet, found)]


def _loose_curves(sheet: Sheet, charts: list[Found]) -> Iterator[Rect]:
    """Long single strokes that bend, whose axes are missing or too faint to see."""
    for blob in sheet.shapes:
        rect = blob.rect
        if (
            rect.width >= 300
            and rect.height >= (12 if rect.width > 450 else 80)
            and not any(rect.share_in(each.rect) > 0.3 for each in charts)
        ):
            mask = blob.mask()
            sloping = (mask & rect.of(sheet.unruled)).sum() / mask.sum()
            if (
                sloping > (0.2 if rect.height >= 80 else 0.6)
                and np.mean(crossings(mask) == 1) > 0.85
                and not is_straight(mask)
            ):
                yield rect


def _chart(sheet: Sheet, frame: Frame, stamps: list[Rect], *, scaled: bool) -> Found | None:
    rect = frame.within_axes()
    words = sheet.words_in(rect.grown(-4))
    wordy = sum(each.rect.area for each in words) / rect.area
    if len(words) > 5 and wordy > (0.2 if scaled else 0.03):
        return None
    bare_axes = _is_corner(frame)
    if not scaled and not bare_axes and (rect.height < 110 or rect.width < 220):
        return None
    plot = Plot(sheet, rect, stamps)
    if plot.is_hatched():
        return Found("other_chart", rect) if scaled or bare_axes else None
    curve = plot.curve()
    if scaled or bare_axes:
        if 0 < curve.reach < 0.45:  # a scale that ends at the maximum puts a plateau on the edge
            raised = Plot(sheet, rect._replace(top=max(rect.top - _HEADROOM, 0)), stamps)
            curve = max(curve, raised.curve())
        if curve.reach < 0.45 or plot.has_bars():
            return _without_curve(plot, curve) if scaled or not words else None
        crowded = plot.guides.mean() > 0.5 or np.median(crossings(plot.data)) > 8
        doubtful = crowded or (curve.strands > 1 and (curve.straight or (not scaled and len(words) > 2)))
        return Found("line_chart", rect, DOUBT if doubtful else CERTAIN)
    if not words and plot.has_bars() and plot.is_filled():
        return Found("other_chart", rect)
    if curve.reach >= 0.5 and not curve.straight and curve.strands <= (3 if len(words) < 3 else 1):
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


def _without_curve(plot: Plot, curve: Curve) -> Found:
    if plot.has_bars():
        with_line = curve.reach >= 0.45 and curve.strands <= 2 and curve.sloping > 0.5
        return Found("line_chart", plot.rect, DOUBT) if with_line else Found("other_chart", plot.rect)
    if plot.is_scattered or (curve.reach < 0.15 and plot.is_filled()):
        return Found("other_chart", plot.rect)
    if curve.reach >= 0.15 or plot.has_slopes() or plot.has_level_trace():
        return Found("line_chart", plot.rect, DOUBT)
    return Found("empty_axes", plot.rect)


def _table(sheet: Sheet, frame: Frame) -> Found | None:
    rect = frame.rect
    if len(frame.rows) < 3:
        return None
    cells = [words.rect for words in sheet.words_in(rect)]
    filled_rows = {bisect(frame.rows, (cell.top + cell.bottom) // 2 - rect.top) for cell in cells}
    if frame.columns and frame.divided:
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
        elif any(rect.share_in(words.rect) > 0.7 for words in sheet.words):
            continue
        elif np.subtract(*np.percentile(shades, (90, 10))) > 25 or not sheet.words_in(rect):
            found.append(Found("picture", rect))
    return found


def _covers(known: Found, rect: Rect) -> bool:
    return known.kind != "table" and rect.share_in(known.rect) > 0.7

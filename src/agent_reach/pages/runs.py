"""Glyphs joined into lines by where they stand, in whatever order they were written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from agent_reach.contracts.page import Box, Line
from agent_reach.pages.layer import Edges, Glyph, window
from agent_reach.pages.pixels import Pixels

_GAP = 1.3
_SPACE = 0.17
"""Both in heights of the font."""


def _along(glyph: Glyph) -> Edges:
    """Its cell as if its baseline ran from left to right."""
    left, top, right, bottom = glyph.cell
    for _ in range(glyph.quarters):
        left, top, right, bottom = -bottom, left, -top, right
    return left, top, right, bottom


def _height(glyph: Glyph) -> float:
    _, top, _, bottom = _along(glyph)
    return min(max(glyph.size, (bottom - top) / 1.6), (bottom - top) * 1.5) or 1


def _middle(glyph: Glyph) -> float:
    _, top, _, bottom = _along(glyph)
    return (top + bottom) / 2


def runs_of(glyphs: Sequence[Glyph], bare: Pixels, scale: float) -> list[list[Glyph]]:
    """`bare` is the page without its text, where the walls between cells are seen."""
    slanted: dict[int, list[Glyph]] = defaultdict(list)
    rows: list[list[Glyph]] = []
    for glyph in glyphs:
        if glyph.slanted:
            slanted[glyph.owner].append(glyph)
    for glyph in sorted((one for one in glyphs if not one.slanted), key=lambda one: (one.quarters, _middle(one))):
        first = rows[-1][0] if rows else None
        if first and first.quarters == glyph.quarters and _is_level(first, glyph):
            rows[-1].append(glyph)
        else:
            rows.append([glyph])
    return [run for row in rows for run in _parted(row, bare, scale)] + list(slanted.values())


def _is_level(one: Glyph, other: Glyph) -> bool:
    return abs(_middle(one) - _middle(other)) < 0.5 * min(_height(one), _height(other))


def _parted(row: list[Glyph], bare: Pixels, scale: float) -> Iterator[list[Glyph]]:
    row.sort(key=lambda glyph: _along(glyph)[0])
    run = [row[0]]
    for before, glyph in pairwise(row):
        gap = (_along(glyph)[0] - _along(before)[2]) / max(_height(glyph), _height(before))
        if gap > _GAP or (gap > _SPACE and _is_walled(before, glyph, bare, scale)):
            yield run
            run = []
        run.append(glyph)
    yield run


def _is_walled(before: Glyph, glyph: Glyph, bare: Pixels, scale: float) -> bool:
    between = window(bare, (before.cell[2], glyph.cell[1], glyph.cell[0], glyph.cell[3]), scale)
    if glyph.quarters or not between.size:
        return False
    lightest = between[:, :, 1].max(axis=0)
    return bool(np.ptp(lightest) > 30)


def spelled(run: Sequence[Glyph]) -> str:
    parts = [run[0].text]
    for before, glyph in pairwise(run):
        gap = 0 if glyph.slanted else (_along(glyph)[0] - _along(before)[2]) / _height(glyph)
        # Chinese is often spread out to fill a line or a cell.
        spread = min(before.text, glyph.text) >= "\u2e80"
        parts += [" " * (glyph.spaced or gap > (0.6 if spread else _SPACE)), glyph.text]
    return "".join(parts)


def edges(run: Sequence[Glyph]) -> Edges:
    lefts, tops, rights, bottoms = zip(*(glyph.ink for glyph in run), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def line_of(run: Sequence[Glyph]) -> Line:
    left, top, right, bottom = edges(run)
    box = Box(
        left=round(left - 0.5, 1), top=round(top - 1, 1), right=round(right + 0.5, 1), bottom=round(bottom + 1, 1)
    )
    text = spelled(run)
    # One unknown sign is a bullet or a tick at the start of a line, but elsewhere it may be a digit or a unit.
    return Line(text=text, box=box, confidence=0.5 if "\ufffd" in text[1:] or text == "\ufffd" else 1)

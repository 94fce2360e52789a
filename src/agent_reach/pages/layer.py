"""The text that a PDF itself holds, as far as a viewer shows it."""

import ctypes
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from pypdfium2 import raw

from agent_reach.pages.pdf import rendered
from agent_reach.pages.pixels import Pixels, grey

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, in points of the page as it is shown."""

_CONTRAST = 24
_SMALLEST = 2.5


@dataclass(slots=True)
class Glyph:
    text: str
    ink: Edges
    cell: Edges
    """From its start to the next glyph's, and as high as the font."""
    size: float
    quarters: int
    """By which its baseline is turned anticlockwise."""
    slanted: bool
    spaced: bool
    """Whether a space comes before it."""
    hollow: bool
    """Whether its font has no shape for it."""
    owner: int
    font: int
    embedded: bool


def _address(pointer: Any) -> int:
    return ctypes.addressof(pointer.contents) if pointer else 0


def shown(page: Any, boxes: Iterable[Sequence[float]]) -> list[Edges]:
    """Each of `boxes` is left, bottom, right and top in the page's own space."""
    left, bottom, right, top = page.get_bbox()
    corners = np.array(list(boxes), float).reshape(-1, 2, 2)
    x, y, wide, high = corners[..., 0] - left, top - corners[..., 1], right - left, top - bottom
    for _ in range(page.get_rotation() // 90):
        x, y, wide, high = high - y, x, high, wide
    return list(zip(x.min(1).tolist(), y.min(1).tolist(), x.max(1).tolist(), y.max(1).tolist(), strict=True))


def bounds(page: Any, one: Any) -> Edges:
    box = one.get_bounds()
    while (one := one.container) is not None:
        box = one.get_matrix().on_rect(*box)
    return shown(page, [box])[0]


def glyphs_of(page: Any) -> list[Glyph]:
    """In the order in which they are written, seen or not."""
    text, turn = page.get_textpage(), page.get_rotation()
    styles: dict[int, tuple[float, int, bool, int, bool]] = {}
    found, inks, cells, spaced = [], [], [], False
    for index in range(text.count_chars()):
        letter = "-" if raw.FPDFText_IsHyphen(text, index) == 1 else _letter(raw.FPDFText_GetUnicode(text, index))
        if letter.isspace() or not (owner := raw.FPDFText_GetTextObject(text, index)):
            spaced = spaced or raw.FPDFText_IsGenerated(text, index) != 1
            continue
        if (key := _address(owner)) not in styles:
            styles[key] = _style(text, index, owner, turn)
        ink, cell = text.get_charbox(index), text.get_charbox(index, loose=True)
        hollow = min(ink[2] - ink[0], ink[3] - ink[1]) < 0.05
        found.append((letter, spaced, hollow, key))
        inks.append(cell if hollow else ink)
        cells.append(cell)
        spaced = False
    text.close()
    return [
        Glyph(letter, ink, cell, *styles[key][:3], spaced, hollow, key, *styles[key][3:])
        for (letter, spaced, hollow, key), ink, cell in zip(found, shown(page, inks), shown(page, cells), strict=True)
    ]


def _letter(code: int) -> str:
    letter = chr(code) if code <= 0x10FFFF else "\ufffd"
    if not letter.isspace() and unicodedata.category(letter) in ("Cc", "Co", "Cn", "Cs"):
        return "\ufffd"
    # Ligatures, and the radicals that some writers put for the characters that look the same.
    return unicodedata.normalize("NFKC", letter) if 0xFB00 <= code <= 0xFB06 or 0x2F00 <= code <= 0x2FD5 else letter


def _style(text: Any, index: int, owner: Any, turn: int) -> tuple[float, int, bool, int, bool]:
    raw.FPDFText_GetMatrix(text, index, matrix := raw.FS_MATRIX())
    size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    angle = math.degrees(math.atan2(matrix.b, matrix.a)) - turn
    font = raw.FPDFTextObj_GetFont(owner)
    slanted = abs((angle + 45) % 90 - 45) > 10
    return size, round(angle / 90) % 4, slanted, _address(font), raw.FPDFFont_GetIsEmbedded(font) == 1


def window(image: Pixels, edges: Edges, scale: float) -> Pixels:
    left, top, right, bottom = (max(0, side * scale) for side in edges)
    return image[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]


class Layer:
    """Whether a glyph is seen is judged by drawing the page with and without it, whatever the means of hiding it."""

    def __init__(self, page: Any, glyphs: list[Glyph], scale: float) -> None:
        self._page, self._scale = page, scale
        self._objects = list(page.get_objects())
        self._texts = {_address(one.raw): one for one in self._objects if one.type == raw.FPDF_PAGEOBJ_TEXT}
        self.image = rendered(page, scale)
        self.bare = self.with_only((), scale)
        self.glyphs = self._seen(glyphs)

    def with_only(self, owners: Iterable[int], scale: float, crop: tuple[float, ...] = (0, 0, 0, 0)) -> Pixels:
        """The page with no text but that of these objects."""
        others = [self._texts[key] for key in self._texts.keys() - set(owners)]
        for one in others:
            raw.FPDFPageObj_SetIsActive(one, False)
        try:
            return rendered(self._page, scale, crop)
        finally:
            for one in others:
                raw.FPDFPageObj_SetIsActive(one, True)

    def _seen(self, glyphs: list[Glyph]) -> list[Glyph]:
        change = self._change(self.image)
        drawn = [self._shows(change, glyph) for glyph in glyphs]
        showing = [glyph for glyph, shows in zip(glyphs, drawn, strict=True) if shows]
        fonts, wide_fonts = {one.font for one in showing}, {one.font for one in showing if _is_wide(one)}

        def is_absent(glyph: Glyph) -> bool:
            """Its font is neither in the file nor on this machine, or lacks this sign, as some lack ℃."""
            if glyph.embedded:
                return glyph.hollow and glyph.font in fonts
            return glyph.hollow or glyph.font not in wide_fonts

        trusted = {id(glyph) for glyph in glyphs if _is_wide(glyph) and is_absent(glyph) and self._would_show(glyph)}
        kept = [glyph for glyph, shows in zip(glyphs, drawn, strict=True) if shows or id(glyph) in trusted]
        hidden = set()
        for group in self._overlapping(kept):
            change = self._change(self.with_only({glyph.owner for glyph in group}, self._scale))
            hidden |= {id(glyph) for glyph in group if not self._shows(change, glyph)} - trusted
        return [glyph for glyph in kept if id(glyph) not in hidden]

    def _change(self, image: Pixels) -> Pixels:
        return grey(cv2.absdiff(image, self.bare))

    def _shows(self, change: Pixels, glyph: Glyph) -> bool:
        left, top, right, bottom = glyph.ink
        if max(glyph.size, glyph.cell[3] - glyph.cell[1], bottom - top) < _SMALLEST:
            return False
        # A neighbour may reach in at the side, and a patch may leave a glyph's top or tail showing.
        aside = (right - left) / 5
        middle = window(change, (left + aside, top, right - aside, bottom), self._scale)
        if not middle.size or middle.max() < _CONTRAST:
            return False
        rows = np.flatnonzero(window(change, glyph.ink, self._scale).max(axis=1) >= _CONTRAST / 2)
        return bool(rows[-1] - rows[0] + 3 >= 0.5 * len(middle))

    def _would_show(self, glyph: Glyph) -> bool:
        one, under = self._texts.get(glyph.owner), window(self.bare, glyph.cell, self._scale)
        if one is None or not under.size or raw.FPDFTextObj_GetTextRenderMode(one) in (3, 7):
            return False
        *colour, alpha = _fill(one)
        if np.abs(under.mean(axis=(0, 1)) - colour).mean() * alpha / 255 < _CONTRAST:
            return False
        x, y = (glyph.cell[0] + glyph.cell[2]) / 2, (glyph.cell[1] + glyph.cell[3]) / 2
        covers = (bounds(self._page, later) for later in self._objects[self._objects.index(one) :] if _is_opaque(later))
        return not any(left < x < right and top < y < bottom for left, top, right, bottom in covers)

    def _overlapping(self, glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
        """Groups to draw apart, since a hidden glyph would take the credit for one that is written in its place."""
        owners = {key: index for index, key in enumerate(dict.fromkeys(glyph.owner for glyph in glyphs), 1)}
        last: Any = np.zeros(self.bare.shape[:2], np.int32)
        meets: dict[int, set[int]] = defaultdict(set)
        for glyph in glyphs:
            left, top, right, bottom = glyph.ink
            x, y, own = (right - left) / 6, (bottom - top) / 6, owners[glyph.owner]
            part: Any = window(last, (left + x, top + y, right - x, bottom - y), self._scale)
            for other in set(np.unique(part).tolist()) - {0, own} if part.any() else ():
                meets[own].add(other)
                meets[other].add(own)
            part[:] = own
        groups: dict[int, int] = {}
        for own in sorted(meets):
            taken = {groups.get(other) for other in meets[own]}
            groups[own] = next(group for group in range(len(taken) + 1) if group not in taken)
        for group in set(groups.values()):
            yield [glyph for glyph in glyphs if groups.get(owners[glyph.owner]) == group]


def _is_wide(glyph: Glyph) -> bool:
    return glyph.text >= "\u2100"


def _fill(one: Any) -> list[int]:
    parts = [ctypes.c_uint() for _ in range(4)]
    return [part.value for part in parts] if raw.FPDFPageObj_GetFillColor(one, *parts) else [0, 0, 0, 255]


def _is_opaque(one: Any) -> bool:
    if one.type != raw.FPDF_PAGEOBJ_PATH:
        return one.type == raw.FPDF_PAGEOBJ_IMAGE and not raw.FPDFPageObj_HasTransparency(one)
    raw.FPDFPath_GetDrawMode(one, filled := ctypes.c_int(), ctypes.c_int())
    return bool(filled.value) and _fill(one)[3] > 200


def usual_quarters(glyphs: list[Glyph]) -> int:
    counts = Counter(glyph.quarters for glyph in glyphs if not glyph.slanted)
    return max(range(4), key=lambda quarters: counts[quarters] * (1 if quarters else 2))

"""All that a reading needs from PDFium, taken at once so that OCR runs without its lock."""

import ctypes
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from pypdfium2 import raw

from agent_reach.contracts.page import Box, Line
from agent_reach.pages import damage, layer, pixels, runs, scan
from agent_reach.pages.layer import Edges, Glyph, Layer
from agent_reach.pages.pdf import check_pictures, rendered, shown_page
from agent_reach.pages.pdfium import opened
from agent_reach.pages.pixels import Pixels

_DIGITAL_SCALE = 150 / 72
_LONGEST = 1200
"""A page of more points than this, which is about A3, is drawn as if it had this many."""
_CAPTION = 120
"""So many glyphs on a page-sized picture are a scanner's caption."""


@dataclass(frozen=True)
class Sheet:
    image: Pixels
    scale: float
    angle: float = 0
    runs: list[list[Glyph]] = field(default_factory=list)
    """Empty for a page that is to be read as a scan."""
    notes: list[Line] = field(default_factory=list)
    insets: list[tuple[Edges, Pixels]] = field(default_factory=list)
    """The parts that may hold text which the layer lacks, drawn without the layer's text."""
    inset_scale: float = 1
    drawn: bool = False
    """Whether it has only shapes and text, so that nothing on it is faint or blurred."""


def sheet_of(pdf: bytes, zoom: float, *, as_scan: bool = False) -> Sheet:
    with opened(pdf) as document:
        notes = _unshown_notes(document[0]) if not document.get_formtype() else []
        page = shown_page(document, 1)
        check_pictures(page)
        damage.check_content(pdf, page)
        fit = min(1, _LONGEST / max(page.get_size()))
        images = [layer.bounds(page, one) for one in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
        if not as_scan and (sheet := _digital(page, images, fit, zoom, notes)):
            return sheet
        image = rendered(page, scale := scan.SCALE * zoom * fit)
        _check_drawn(page, image, scale, images)
        return Sheet(image, scale, drawn=not images)


def _check_drawn(page: Any, image: Pixels, scale: float, images: list[Edges]) -> None:
    parts = (layer.window(image, edges, scale)[4:-4:2, 4:-4:2] for edges in images)
    if any(part.size and np.median(part[::4, ::4]) == 255 and (part < 250).mean() < 0.02 for part in parts):
        damage.check_decoding(page)


def _digital(page: Any, images: list[Edges], fit: float, zoom: float, notes: list[Line]) -> Sheet | None:
    if not (glyphs := layer.glyphs_of(page)):
        return None
    covered = sum((right - left) * (bottom - top) for left, top, right, bottom in images) / np.prod(page.get_size())
    turn = page.get_rotation()
    if quarters := layer.usual_quarters(glyphs):
        page.set_rotation((turn + 90 * quarters) % 360)
        glyphs = layer.glyphs_of(page)
    text = Layer(page, glyphs, scale := _DIGITAL_SCALE * fit)
    if len(text.glyphs) <= (_CAPTION if covered > 0.8 else 0):
        page.set_rotation(turn)
        return None
    images = [layer.bounds(page, one) for one in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    _check_drawn(page, text.bare, scale, images)
    places, fine = _places(text.bare, scale, images), scan.SCALE * zoom * fit
    bare = text.with_only((), fine) if places else text.bare
    insets = [(edges, layer.window(bare, edges, fine)) for edges in places]
    lines = runs.runs_of(text.glyphs, text.bare, scale)
    return Sheet(text.image, scale, -90 * quarters % 360, lines, [] if quarters else notes, insets, fine, not images)


def _places(bare: Pixels, scale: float, images: list[Edges]) -> list[Edges]:
    """Pictures, and words that are drawn as outlines. Those that touch are one place, as a scan in strips is."""
    mask = np.zeros(bare.shape[:2], np.uint8)
    for edges in images:
        layer.window(mask, edges, scale)[:] = 1
    outside = np.where(mask, 255, pixels.grey(bare)).astype(np.uint8)
    if words := pixels.wordlike(outside, _DIGITAL_SCALE / scan.SCALE, sharp=True):
        # Short words and standing ones are not found by their shape, so all of the drawing is looked at.
        left, top, wide, high = cv2.boundingRect((outside < 200).astype(np.uint8))
        mask[max(0, top - 12) : top + high + 12, max(0, left - 12) : left + wide + 12] = 1
    found = cv2.connectedComponentsWithStats(mask)[2][1:, :4] / scale if images or words else []
    return [(left, top, left + wide, top + high) for left, top, wide, high in found if min(wide, high) >= 6]


def _unshown_notes(page: Any) -> list[Line]:
    """Typed notes that carry no appearance: viewers draw them, and PDFium may not."""
    notes = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        hidden = raw.FPDFAnnot_GetFlags(note) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
        typed = raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_FREETEXT
        if typed and not hidden and not raw.FPDFAnnot_HasKey(note, b"AP"):
            buffer = (ctypes.c_ushort * (raw.FPDFAnnot_GetStringValue(note, b"Contents", None, 0) // 2))()
            raw.FPDFAnnot_GetStringValue(note, b"Contents", buffer, ctypes.sizeof(buffer))
            raw.FPDFAnnot_GetRect(note, rect := raw.FS_RECTF())
            left, top, right, bottom = layer.shown(page, [(rect.left, rect.bottom, rect.right, rect.top)])[0]
            if text := " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split()):
                notes.append(Line(text=text, box=Box(left=left, top=top, right=right, bottom=bottom)))
        raw.FPDFPage_CloseAnnot(note)
    return notes

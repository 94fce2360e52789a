"""A PDF as a file: what is refused, one page of it, and a page's picture."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2
from PIL import Image
from pypdfium2 import raw

from agent_reach.errors import ComplianceError
from agent_reach.pages.pdfium import is_locked, opened
from agent_reach.pages.pixels import Pixels, turned

MOST_POINTS = 3600
"""Of a page's side: 127 cm, a little over A0."""
MOST_PIXELS = 150_000_000
"""Of the pictures on a page."""

_LARGE_FILE = 2_000_000
_TAIL = 65_536


def count_pages(path: Path, most_pages: int) -> int:
    """Raises `ComplianceError` for a file that cannot be checked. It loads no page."""
    try:
        _check_ends(path)
        with opened(path) as document:
            return _count(document, most_pages)
    except pypdfium2.PdfiumError as error:
        cause = "it is damaged, or has no pages; export it again"
        if is_locked(error):
            cause = "it is encrypted; save a copy with no password"
    except OSError as error:
        cause = f"it cannot be read ({error.strerror}); check its name and permissions"
    except ValueError as error:
        cause = str(error)
    raise ComplianceError(f"{path.name}: {cause}")


def _check_ends(path: Path) -> None:
    """PDFium would mend a file that is cut off, and give what is left as if it were whole."""
    if path.exists() and not path.is_file():
        raise ValueError("it is not a file; name a PDF")
    with path.open("rb") as file:
        if not (head := file.read(1024)):
            raise ValueError("it is empty; export it again")
        if b"%PDF-" not in head:
            raise ValueError("it is not a PDF; export or scan it as one")
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        _, end, after = file.read().rpartition(b"%%EOF")
    if not end or re.search(rb"\d\s+obj\b", after):
        raise ValueError("it is cut off before its end; copy or export it again")


def _count(document: Any, most_pages: int) -> int:
    if (count := len(document)) > most_pages:
        raise ValueError(f"it has {count:,} pages, and the limit is {most_pages:,}; split it")
    size = raw.FS_SIZEF()
    for index in range(count):
        if raw.FPDF_GetPageSizeByIndexF(document, index, size):
            _check_size(index + 1, size.width, size.height)
    return count


def _check_size(number: int, width: float, height: float) -> None:
    if max(width, height) > MOST_POINTS:
        wide, high, most = (round(points * 2.54 / 72) for points in (width, height, MOST_POINTS))
        raise ValueError(f"page {number} is too large, at {wide} by {high} cm; scale it to at most {most} cm a side")


def page_alone(path: Path, number: int) -> bytes:
    """Raises `ValueError` for a page that cannot be loaded."""
    with _damage_reported():
        return (path.stat().st_size > _LARGE_FILE and _pruned(path, number)) or _whole(path, number)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except pypdfium2.PdfiumError:
        raise ValueError("the page is damaged and cannot be loaded") from None


def _whole(path: Path, number: int) -> bytes:
    with opened(path) as document:
        shown_page(document, number)
        return _copied(document, number)


def _pruned(path: Path, number: int) -> bytes | None:
    """Some writers give all pages one list of resources, so that a plain copy of one holds every scan in the file.

    PDFium drops the unused ones when a page is edited. `None` if the page did not come through that unchanged.
    """
    with opened(path) as document:
        page = shown_page(document, number)
        if not (before := _contents(page))[0]:
            return None
        raw.FPDFPage_InsertObject(page, raw.FPDFPageObj_CreateNewRect(0, 0, 0, 0))
        page.gen_content()
        with opened(pdf := _copied(document, number)) as copy:
            return pdf if _contents(copy[0]) == before else None


def _contents(page: Any) -> tuple[list[int], str]:
    kinds = [one.type for one in page.get_objects() if one.type != raw.FPDF_PAGEOBJ_PATH]
    return kinds, page.get_textpage().get_text_range()


def _copied(document: Any, number: int) -> bytes:
    with pypdfium2.PdfDocument.new() as copy:
        copy.import_pages(document, [number - 1])
        copy.save(out := io.BytesIO())
    return out.getvalue()


def shown_page(document: Any, number: int) -> Any:
    """The page, with the form fields and annotations that a viewer shows made part of its content."""
    if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        document.init_forms()
    page = document[number - 1]
    _check_size(number, *page.get_size())
    if not raw.FPDFPage_GetAnnotCount(page):
        return page
    # Flattening takes a page whose size is inherited for US Letter.
    page.set_mediabox(*(box := page.get_bbox()))
    page.set_cropbox(*box)
    page.render(scale=0.02).close()  # which makes the appearances that the writer left out
    raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    page.close()
    return document[number - 1]


def rendered(page: Any, scale: float, crop: tuple[float, ...] = (0, 0, 0, 0)) -> Pixels:
    bitmap = page.render(scale=scale, crop=crop, rev_byteorder=True)
    try:
        return np.array(bitmap.to_numpy())
    finally:
        bitmap.close()


def check_pictures(page: Any) -> None:
    sizes = (one.get_px_size() for one in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    if sum(width * height for width, height in sizes) > MOST_PIXELS:
        raise ValueError(f"the page's pictures have over {MOST_PIXELS // 10**6} million pixels; scan it at 300 dpi")


def picture(path: Path, number: int, angle: float = 0, dpi: float = 150) -> Image.Image:
    """Upright, given its reading's `angle`. Raises `ValueError` for a broken page."""
    with _damage_reported(), opened(path) as document:
        check_pictures(page := shown_page(document, number))
        pixels = rendered(page, dpi / 72)
    image = Image.fromarray(turned(pixels, angle))
    image.info["dpi"] = (dpi, dpi)
    return image

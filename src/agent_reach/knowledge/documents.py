"""A document as pages of text. A blank line parts paragraphs, and a heading is a line that starts with `#`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from agent_reach import extras
from agent_reach.contracts.model import Model
from agent_reach.contracts.page import SURE
from agent_reach.decoding import decoded
from agent_reach.errors import KnowledgeError
from agent_reach.language.text import HAN
from agent_reach.pages.pdfium import is_locked, opened

MAX_BYTES = 50_000_000
MAX_CHARS = 5_000_000

_NO_OCR = f"with pictures and no text; for OCR, {extras.remedy('compliance')}"
_UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
_MAX_UNPACKED = 4 * MAX_BYTES
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_CONTROL = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff\ufffe\uffff]")
_WRAPPED_HAN = re.compile(f"(?<=[{HAN}，、])\n(?=[{HAN}])")
_UNSEEN = ("script", "style", "template", "noscript", "nav", "svg")
_BLOCKS = ("p", "div", "section", "article", "header", "footer", "blockquote", "pre", "table", "ul", "ol", "title")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_CAPTION = 40
"""A page with a large picture and no more characters than this is a scan."""


class Page(Model):
    number: int | None
    """From 1, or `None` in a format that has no pages."""
    text: str
    """Empty for a page that is blank, or a picture that could not be read."""


def read_pages(path: Path, *, unwrap: bool = True) -> list[Page]:
    """Raises `KnowledgeError`, which names the file, says why it gives no text, and what to do.

    Without `unwrap`, a PDF's lines end where they do on the page.
    """
    try:
        return _checked(path, unwrap)
    except ImportError as error:
        raise KnowledgeError(f"{path.name}: {error.name} is not installed; {extras.remedy('knowledge')}") from None
    except OSError as error:
        raise KnowledgeError(f"{path.name}: it cannot be read ({error.strerror}); check its permissions") from None
    except ValueError as error:
        raise KnowledgeError(f"{path.name}: {error}") from None


def _checked(path: Path, unwrap: bool) -> list[Page]:
    if (read := _READERS.get(path.suffix.lower())) is None:
        raise ValueError("this format is not read; save it as text, Markdown, HTML, PDF or DOCX")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB; split it")
    if read is _pdf:
        read = partial(_pdf, unwrap=unwrap)
    pages, chars = [], 0
    for page in read(path) if size else ():
        if (chars := chars + len(page.text)) > MAX_CHARS:
            raise ValueError(f"it has more than {MAX_CHARS:,} characters; split it")
        pages.append(page)
    if not any(page.text for page in pages):
        raise ValueError("it is empty")
    return pages


def _page(number: int | None, text: str) -> Page:
    lines = (line.rstrip() for line in text.replace("\xa0", " ").splitlines())
    return Page(number=number, text=_CONTROL.sub("", "\n".join(lines)).strip())


def _paged(text: str) -> list[Page]:
    """A form feed ends a page."""
    parts = text.rstrip().split("\f")
    return [_page(number if len(parts) > 1 else None, part) for number, part in enumerate(parts, 1)]


def _text(path: Path) -> list[Page]:
    if "\0" in (text := decoded(path)):
        raise ValueError("it is not text; save it as UTF-8")
    return _paged(text)


def _html(path: Path) -> list[Page]:
    from lxml import etree, html

    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    try:
        root = html.document_fromstring(" ".join(_CONTROL.sub("", decoded(path)).split()).encode(), parser)
    except etree.ParserError:
        return []
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    marks = {tag: (f"\n\n{'#' * int(tag[1])} ", "\n\n") for tag in _HEADINGS} | dict.fromkeys(_BLOCKS, ("\n\n", "\n\n"))
    marks |= dict.fromkeys(("br", "li", "tr", "dt", "dd"), ("\n", "")) | dict.fromkeys(("td", "th"), ("", " | "))
    parts = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        before, after = marks.get(element.tag, ("", ""))
        parts += [before, element.text or ""] if event == "start" else [after, element.tail or ""]
    lines = (line.strip(" |") for line in "".join(parts).split("\n"))
    return [_page(None, re.sub(r"\n{3,}", "\n\n", "\n".join(lines)))]


def _pdf(path: Path, unwrap: bool = True) -> list[Page]:
    import pypdfium2 as pdfium

    try:
        with opened(path) as document:
            layers = [_layer(page) for page in document]
    except pdfium.PdfiumError as error:
        if is_locked(error):
            raise ValueError("it is encrypted; save a copy with no password") from None
        raise ValueError("it is damaged, or is not a PDF; export it again") from None
    can_ocr, pages = not extras.lacking("compliance"), []
    for number, (text, is_scan) in enumerate(layers, 1):
        found = ((is_scan and can_ocr and _by_ocr(path, number)) or text).replace("\r\n", "\n")
        pages.append(_page(number, _unwrapped(found) if unwrap else found))
    if not any(page.text for page in pages) and any(is_scan for _, is_scan in layers):
        raise ValueError(f"it is a scan, {'and no page of it is legible; scan it again' if can_ocr else _NO_OCR}")
    return pages


def _layer(page: Any) -> tuple[str, bool]:
    """A page's own text, and whether it needs OCR."""
    from pypdfium2 import raw

    try:
        text = page.get_textpage().get_text_bounded()
        if not (letters := "".join(text.split())):
            return text, any(page.get_objects())
        if len(letters) > _CAPTION:
            return text, len(_UNMAPPED.findall(letters)) > len(letters) / 4
        boxes = (one.get_bounds() for one in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        return text, area > page.get_width() * page.get_height() / 2
    finally:
        page.close()


def _by_ocr(path: Path, number: int) -> str:
    """Empty for a page that cannot be read. A doubtful line is marked, so that its neighbours are not joined."""
    from agent_reach.pages.pdf import page_alone
    from agent_reach.pages.reading import read_page

    try:
        reading = read_page(page_alone(path, number), number, marks=False)
    except ValueError:
        return ""
    parts, before = [], None
    for line in reading.lines if reading.state == "read" else ():
        if before:
            gap = (line.box.top - before.bottom) / max(1, before.bottom - before.top)
            parts.append(" " if gap < -0.5 else "\n" if gap < 1 else "\n\n")
        parts.append(line.text if line.confidence >= SURE else "[…]")
        before = line.box
    return "".join(parts)


def _unwrapped(text: str) -> str:
    """A PDF breaks lines where the page ends, in Chinese even inside a word."""
    return re.sub(r"(?<=[a-z,])\n(?=[a-z])", " ", _WRAPPED_HAN.sub("", text))


def _docx(path: Path) -> list[Page]:
    import docx

    with path.open("rb") as file:
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            raise ValueError("it is encrypted, or in the old .doc format; save it as .docx with no password")
        with _damage_reported():
            unpacked = sum(entry.file_size for entry in ZipFile(file).infolist())
        if unpacked > _MAX_UNPACKED:
            raise ValueError(f"it unpacks to more than {_MAX_UNPACKED // 1_000_000} MB; split it")
        with _damage_reported():
            document = docx.Document(file)
            body = document.element.body
            headings = {one.style_id for one in document.styles if (one.name or "").startswith(("Heading", "Title"))}
    # Word notes where each page began when it saved. Other writers have only the breaks that were typed.
    rendered = bool(body.xpath(".//w:lastRenderedPageBreak"))
    text = "".join(_word_text(body, headings, rendered))
    if not text.strip() and body.xpath(".//w:drawing | .//w:pict"):
        raise ValueError("it is a scan, with pictures and no text; run OCR on it first")
    return _paged(text)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except Exception:  # zip, zlib, XML and the library each raise their own
        raise ValueError("it is damaged, or is not a DOCX file; save it again") from None


def _word_text(element: Any, headings: set[str], rendered: bool, in_cell: bool = False) -> Iterator[str]:
    """The XML is walked, since the library's own `text` leaves out tracked insertions and content controls."""
    for child in element.iterchildren("{*}*"):
        tag = child.tag.rpartition("}")[2]
        if tag == "t":
            yield child.text or ""
        elif tag == "lastRenderedPageBreak" or (tag == "br" and "page" in child.attrib.values() and not rendered):
            yield "\f"
        elif tag not in ("pPr", "del", "moveFrom", "Fallback"):
            inner = "".join(_word_text(child, headings, rendered, in_cell or tag == "tc"))
            if tag == "p" and child.style in headings and not in_cell:
                inner = re.sub(r"^\f*", r"\g<0># ", inner, count=1)
            ends = {"p": " " if in_cell else "\n\n", "tc": "| ", "tr": "\n", "tbl": "\n", "tab": " ", "br": "\n"}
            yield inner + ends.get(tag, "-" if tag == "noBreakHyphen" else "")


_READERS: dict[str, Callable[[Path], list[Page]]] = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown"), _text),
    **dict.fromkeys((".html", ".htm"), _html),
    ".pdf": _pdf,
    ".docx": _docx,
}
SUFFIXES = frozenset(_READERS)

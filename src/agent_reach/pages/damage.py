"""Damage that PDFium passes over in silence, drawing an empty or a half-empty page."""

import base64
import re
import zlib
from typing import Any

from pypdfium2 import raw

_MOST_UNPACKED = 64_000_000
# Atomic, or Python before 3.11.5 keeps what the failed last round has read.
_NO_DRAWING = re.compile(rb"(?>[\s\d.+\-\[\]<>]|/[^\s/]*+|%.*+|\([^)]*\)|[A-Za-z*]{1,3}+(?![A-Za-z]))*+")


def check_content(pdf: bytes, page: Any) -> None:
    """Raises `ValueError`. `pdf` is as PDFium writes it, with each object on its own."""
    listed = re.search(rb"/Contents\s*(\[[^\]]*\]|\d+ 0 R)", pdf)
    for number in re.findall(rb"(\d+) 0 R", listed[1]) if listed else ():
        found = re.search(rb"[\r\n]%s 0 obj\s*(<<(?:(?!endobj).)*?>>)\s*stream\r?\n(.*?)endstream" % number, pdf, re.S)
        if not found:
            continue
        content = _unpacked(*found.groups())
        if content is None or not (raw.FPDFPage_CountObjects(page) or _NO_DRAWING.fullmatch(content)):
            raise ValueError("the page's content is damaged")
        if any(name not in pdf for name in set(re.findall(rb"(/\w+)\s+Do\b", content))):
            raise ValueError("a picture of the page is missing from the file")


def _unpacked(header: bytes, data: bytes) -> bytes | None:
    try:
        for name in re.findall(rb"/(\w+)Decode\b", header):
            if name == b"ASCII85":
                data = base64.a85decode(data.partition(b"~")[0])
            elif name == b"Flate":
                data = _inflated(data) if data.strip() else b""
            else:
                return b""
    except (ValueError, zlib.error):
        return None
    return data


def _inflated(data: bytes) -> bytes:
    # Some writers leave out the checksum, which loses nothing.
    bare = zlib.decompressobj(-zlib.MAX_WBITS)
    content = bare.decompress(data[2:], _MOST_UNPACKED)
    if not bare.eof or (len(bare.unused_data.rstrip(b"\r\n")) == 4 and zlib.decompress(data) != content):
        raise ValueError
    return content


def check_decoding(page: Any) -> None:
    for one in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        if not (bitmap := raw.FPDFImageObj_GetBitmap(one)):
            raise ValueError("a picture on the page is damaged")
        raw.FPDFBitmap_Destroy(bitmap)

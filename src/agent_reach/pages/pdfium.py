"""The one way into PDFium."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_lock = threading.RLock()
"""PDFium is not thread-safe, even across documents."""


@contextmanager
def opened(source: Path | bytes) -> Iterator[Any]:
    """A `PdfDocument`. Nothing taken from it may outlive the block."""
    import pypdfium2

    with _lock, pypdfium2.PdfDocument(source) as document:
        yield document


def is_locked(error: Any) -> bool:
    """Whether this `PdfiumError` is for want of a password."""
    from pypdfium2 import raw

    return error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)

"""Reading the pages of a PDF: by their text layer or by OCR, with the charts, tables and ink on them."""

from importlib.util import find_spec

from agent_reach.errors import ConfigError

VERSION = 3
"""Raise it when a page would be read differently, so that kept readings are not used."""
_PACKAGES = ("pypdfium2", "rapidocr", "cv2", "reportlab", "docx")


def lacking() -> str | None:
    return next((name for name in _PACKAGES if find_spec(name) is None), None)


def require() -> None:
    if name := lacking():
        raise ConfigError(f'The package {name} is not installed. Run `pip install ".[compliance]"` in a clone.')

"""A user's file as text, in the encodings that people's programs save."""

import codecs
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 100_000_000
_GUESSED = ["utf_16", "gb18030", "cp1252"]
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_UNMARKED = ("utf-8", "gb18030", "cp1252")


def contents(path: Path) -> bytes:
    """Raises `ValueError`, as all here do."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB; split it")
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"it cannot be read ({error.strerror})") from None


def decoded(path: Path) -> str:
    return text_of(contents(path))


def text_of(content: bytes) -> str:
    # Valid UTF-8 is never an accident, though a mix of scripts or symbols can score better as GBK.
    with suppress(UnicodeDecodeError):
        return content.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    if (reading := from_bytes(content, cp_isolation=_GUESSED).best()) is None:
        raise ValueError("its encoding is not recognised; save it as UTF-8")
    return str(reading)


def extended(content: bytes, text: str, more: str) -> bytes:
    """`more` after the `text` that `content` holds, in the same encoding."""
    marked = [encoding for mark, encoding in _MARKS.items() if content.startswith(mark)]
    fitting = marked or [encoding for encoding in _UNMARKED if text.encode(encoding, "replace") == content]
    with suppress(UnicodeEncodeError, IndexError):
        return content + more.encode(fitting[0])
    raise ValueError("its encoding cannot hold the new text; save it as UTF-8")

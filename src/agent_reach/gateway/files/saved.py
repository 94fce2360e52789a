"""A file's bytes as people's programs save them, read by `sheets`."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from agent_reach import sheets

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_UNMARKED = ("utf-8", "gb18030", "cp1252")


def text_of(content: bytes) -> str:
    """Raises `ValueError`, as all here do."""
    with suppress(UnicodeDecodeError):
        return content.decode("utf-8-sig")
    with _copied(content, ".txt") as path:
        return sheets.decoded(path)


def rows_of(content: bytes, suffix: str) -> list[sheets.Row]:
    with suppress(BadZipFile), ZipFile(io.BytesIO(content)) as book:
        if sum(part.file_size for part in book.infolist()) > sheets.MAX_BYTES:
            raise ValueError(f"it unpacks to more than {sheets.MAX_BYTES // 1_000_000} MB; split it")
    with _copied(content, suffix) as path:
        return sheets.read_sheet(path)


def extended(content: bytes, text: str, more: str) -> bytes:
    """`more` after the `text` that `content` holds, in the same encoding."""
    marked = [encoding for mark, encoding in _MARKS.items() if content.startswith(mark)]
    fitting = marked or [encoding for encoding in _UNMARKED if text.encode(encoding, "replace") == content]
    with suppress(UnicodeEncodeError, IndexError):
        return content + more.encode(fitting[0])
    raise ValueError("its encoding cannot hold the new text; save it as UTF-8")


@contextmanager
def _copied(content: bytes, suffix: str) -> Iterator[Path]:
    """`sheets` opens a path, and the file's own could lead elsewhere by then."""
    with TemporaryDirectory(prefix="reach-") as folder:
        path = Path(folder, f"copy{suffix}")
        path.write_bytes(content)
        yield path

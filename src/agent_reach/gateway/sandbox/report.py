"""What a job sent back. The code could have written any of it, so all of it is checked here, outside."""

import csv
import io
import re
import struct
import zlib
from pathlib import PurePosixPath

from pydantic import Base64Bytes, BaseModel, ValidationError

from agent_reach.gateway.files.tables import new_table
from agent_reach.gateway.sandbox.job import Outcome, Product, SandboxLimits
from agent_reach.gateway.sandbox.process import Exit

_PNG = b"\x89PNG\r\n\x1a\n"
_MOST_PIXELS = 50_000_000
_ERROR_CHARS = 800
_MOST_NAMED = 20
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Report(BaseModel):
    error: str
    files: dict[str, Base64Bytes | None]
    missing_glyphs: str


def outcome_of(ended: Exit, limits: SandboxLimits) -> Outcome:
    if ended.stopped_for == "time":
        return Outcome(error=f"The code was stopped at its time limit of {limits.time_s:g} s.")
    if ended.stopped_for == "output":
        return Outcome(error=f"The code was stopped for printing far more than {limits.output_chars} characters.")
    try:
        report = _Report.model_validate_json(ended.stderr)
    except ValidationError:
        said = _plain(ended.stderr[-200:].decode(errors="replace"))
        cause = said or f"It may have run out of its {limits.memory_mb} MB of memory."
        return Outcome(error=f"Python ended abruptly, with status {ended.status}. {cause}")
    products: dict[str, Product] = {}
    left_out, room = [], limits.files_mb << 20
    for written, content in report.files.items():
        path = PurePosixPath(written)
        name = (re.sub(r"[^\w-]+", "_", path.stem)[:60] or "file") + re.sub(r"[^\w.]", "", path.suffix.lower())[:8]
        fits = content and len(content) <= room and len(products) < limits.files and name not in products
        if content and fits and (product := _product(name, content)):
            products[name] = product
            room -= len(content)
        else:
            left_out.append(name)
    printed = _plain(ended.stdout.decode(errors="replace"))
    return Outcome(
        printed=printed[: limits.output_chars],
        cut=len(printed) > limits.output_chars,
        error=_plain(report.error)[:_ERROR_CHARS],
        products=list(products.values()),
        left_out=left_out[:_MOST_NAMED],
        missing_glyphs=_plain(report.missing_glyphs)[:_MOST_NAMED],
    )


def _plain(text: str) -> str:
    return _CONTROL.sub("", text).rstrip().lstrip("\n")


def _product(name: str, content: bytes) -> Product | None:
    if name.endswith(".png") and _is_png(content):
        return Product(name, content, "image/png")
    if name.endswith(".csv") and (table := _table(content)):
        return Product(name, table, "text/csv")
    return None


def _is_png(content: bytes) -> bool:
    """By its structure, since no image decoder should meet these bytes outside the sandbox."""
    at, kinds = len(_PNG), list[bytes]()
    while content.startswith(_PNG) and at + 12 <= len(content) and b"IEND" not in kinds[-1:]:
        end = at + 8 + int.from_bytes(content[at : at + 4])
        if zlib.crc32(content[at + 4 : end]).to_bytes(4) != content[end : end + 4]:
            return False
        kinds.append(content[at + 4 : at + 8])
        at = end + 4
    if at != len(content) or kinds[:1] != [b"IHDR"] or kinds[-1:] != [b"IEND"] or b"IDAT" not in kinds:
        return False
    width, height = struct.unpack_from(">II", content, 16)
    return bool(0 < width * height <= _MOST_PIXELS)


def _table(content: bytes) -> bytes | None:
    """Written anew, as the file tool writes, so that no cell is a formula."""
    try:
        text = content.decode("utf-8-sig")
        header, *rows = filter(None, csv.reader(io.StringIO(text, newline="")))
        names = [name.strip() or f"column{number}" for number, name in enumerate(header, 1)]
        if _CONTROL.search(text.replace("\r", "")) or len(set(names)) < len(names):
            return None
        return new_table([dict(zip(names, row, strict=True)) for row in rows], names, ".csv")
    except (ValueError, csv.Error):
        return None

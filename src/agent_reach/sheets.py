"""Rows of text from a CSV or XLSX file, as spreadsheets save them."""

import csv
import io
from collections import Counter
from pathlib import Path
from zipfile import BadZipFile

Row = tuple[int, list[str]]

MAX_BYTES = 100_000_000
_SEPARATORS = ",\t;|"
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_SAMPLED_ROWS = 200


def read_sheet(path: Path) -> list[Row]:
    """Each row that is not empty, with its number as a spreadsheet shows it. Raises `ValueError`."""
    if path.suffix.lower() == ".xls":
        raise ValueError("the old .xls format is not read; save it as .xlsx or CSV")
    cells = _workbook(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _separated(decoded(path))
    rows = ((number, [cell.strip() for cell in row]) for number, row in enumerate(cells, 1))
    return [(number, row) for number, row in rows if any(row)]


def decoded(path: Path) -> str:
    from charset_normalizer import from_bytes

    # Valid UTF-8 is never an accident, though a short mix of scripts can score better as GBK.
    readings = from_bytes(_contents(path), cp_isolation=_ENCODINGS)
    text = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if text is None:
        raise ValueError("its encoding is not recognised; save it as UTF-8")
    return str(text)


def _contents(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB; split it")
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"it cannot be read ({error.strerror})") from None


def _workbook(path: Path) -> list[list[str]]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(_contents(path)), read_only=True, data_only=True)
        sheets = ([[_text(v) for v in row] for row in sheet.iter_rows(values_only=True)] for sheet in book.worksheets)
        filled = [rows for rows in sheets if any(map(any, rows))]
    except (BadZipFile, KeyError, SyntaxError):
        raise ValueError("it is not an XLSX workbook, or it is damaged or encrypted") from None
    if len(filled) > 1:
        raise ValueError(f"it has {len(filled)} sheets with data; save the one that is meant in a file of its own")
    return filled[0] if filled else []


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _separated(text: str) -> list[list[str]]:
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(text, candidate))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t", strict=True
    )
    try:
        return list(reader)
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}; check the quotation marks up to there") from None


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into one same number of columns."""
    rows = csv.reader(text.splitlines()[:_SAMPLED_ROWS], delimiter=separator)
    try:
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
    except csv.Error:
        return 0

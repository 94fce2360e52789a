"""Rows of text from a CSV or XLSX file, as spreadsheets save them."""

import csv
import io
from collections import Counter
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from agent_reach.decoding import MAX_BYTES, contents, text_of

Row = tuple[int, list[str]]

_SEPARATORS = ",\t;|"
_SAMPLED_ROWS = 200


def read_sheet(path: Path) -> list[Row]:
    return rows_of(contents(path), path.suffix.lower())


def rows_of(content: bytes, suffix: str) -> list[Row]:
    """Each row that is not empty, with its number as a spreadsheet shows it. Raises `ValueError`."""
    if suffix == ".xls":
        raise ValueError("the old .xls format is not read; save it as .xlsx or CSV")
    cells = _workbook(content) if suffix in (".xlsx", ".xlsm") else _separated(text_of(content))
    rows = ((number, [cell.strip() for cell in row]) for number, row in enumerate(cells, 1))
    return [(number, row) for number, row in rows if any(row)]


def _workbook(content: bytes) -> list[list[str]]:
    from openpyxl import load_workbook

    try:
        if sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES // 1_000_000} MB; split it")
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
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

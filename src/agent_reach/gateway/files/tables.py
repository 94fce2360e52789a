"""Rows in a CSV file, where no text is a formula to a spreadsheet."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from agent_reach.decoding import extended, text_of
from agent_reach.errors import suggest
from agent_reach.gateway.http.endpoint import as_text
from agent_reach.sheets import Row, rows_of

Record = dict[str, Any]

_FORMULA = re.compile(r"'*(?:\s*[=+@＝＋－＠-]|[\t\r\n]\s*\S)")
_NEGATIVE = re.compile(r"-[0-9]+(?:\.[0-9]+)?")
_FIRST_ROW = re.compile(r'\s*(?:"[^"]*"|[^\r\n])*+')
_CELL_CHARS = 32_767
"""As in Excel. A far longer cell would make the file unreadable here too."""


def read_table(content: bytes, suffix: str) -> list[Record]:
    """The first row names the columns. Raises `ValueError`, as all here do."""
    rows = _rows(content, suffix)
    names = _names(rows[0][1]) if rows else []
    records = []
    for number, cells in rows[1:]:
        if any(cell for index, cell in enumerate(cells) if index >= len(names) or not names[index]):
            raise ValueError(f"row {number} has a value in a column with no name; name each column in the first row")
        padded = [*cells, *[""] * (len(names) - len(cells))]
        records.append({name: _unguarded(cell) for name, cell in zip(names, padded, strict=False) if name})
    return records


def new_table(records: Sequence[Record], columns: Sequence[str], suffix: str) -> bytes:
    """Without its byte-order mark, Excel would not read it as UTF-8."""
    names = list(columns or dict.fromkeys(name for record in records for name in record))
    if not all(names) or any(name != name.strip() for name in names):
        raise ValueError("a column's name is empty, or has spaces around it; correct the name")
    rows = [names, *_laid_out(records, names)] if names else []
    return codecs.BOM_UTF8 + _written(rows, "\t" if suffix == ".tsv" else ",", "\r\n").encode()


def longer_table(content: bytes, records: Sequence[Record], columns: Sequence[str], suffix: str) -> bytes:
    """The rows follow the file's own columns, separator, line ends and encoding."""
    text = text_of(content)
    first = found[0] if (found := _FIRST_ROW.match(text)) else ""
    if not text.strip():
        return new_table(records, columns, suffix)
    if not (header := rows_of(first.encode(), ".csv")):
        raise ValueError("its first row is empty; name the columns there")
    cells = header[0][1]
    separator = max(",\t;|", key=re.sub(r'"[^"]*"', "", first).count) if len(cells) > 1 else ","
    end = "\n" if text[len(first) :].startswith("\n") else "\r\n"
    more = _written(_laid_out(records, _names(cells)), separator, end)
    return extended(content, text, more if text.endswith(("\n", "\r")) else end + more)


def _rows(content: bytes, suffix: str) -> list[Row]:
    try:
        return rows_of(content, suffix)
    except ValueError:
        if not content.startswith(codecs.BOM_UTF8 + b'"'):
            raise
    # Written here, with a cell of many lines that has misled the guess at the separator.
    lines = io.StringIO(content.decode("utf-8-sig"), newline="")
    try:
        rows = enumerate(csv.reader(lines, delimiter="\t" if suffix == ".tsv" else ",", strict=True), 1)
        return [(number, cells) for number, row in rows if any(cells := [cell.strip() for cell in row])]
    except csv.Error as error:
        raise ValueError(f"{error}; check its quotation marks") from None


def _names(cells: list[str]) -> list[str]:
    if repeated := [name for name, count in Counter(cells).items() if name and count > 1]:
        raise ValueError(f"two columns are called {repeated[0]!r}; rename one")
    return [_unguarded(cell) for cell in cells]


def _laid_out(records: Sequence[Record], names: list[str]) -> list[list[Any]]:
    for record in records:
        if unknown := record.keys() - names:
            raise ValueError(f"it has no column {min(unknown)!r}: {suggest(min(unknown), names)}")
    return [[record.get(name) for name in names] for record in records]


def _written(rows: Iterable[Sequence[Any]], separator: str, end: str) -> str:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator=end, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(value) for value in row] for row in rows)
    return out.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    text = "" if value is None else as_text(value)
    if len(text) > _CELL_CHARS:
        raise ValueError(f"a cell would hold {len(text)} characters, and a spreadsheet takes {_CELL_CHARS}; shorten it")
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:].strip() if cell.startswith("'") and _FORMULA.match(cell) else cell

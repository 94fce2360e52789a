"""What a file holds: text, JSON or rows. Each method raises `ValueError`."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar

from agent_reach.contracts.schema import Schema
from agent_reach.contracts.values import as_json
from agent_reach.decoding import extended, text_of
from agent_reach.gateway.files import tables
from agent_reach.gateway.tool import as_output

TABLES = (".csv", ".tsv")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")


class Format(ABC):
    argument: ClassVar[str]
    """The argument that holds what is written."""
    content: ClassVar[Schema]
    gives: ClassVar[Schema]

    @abstractmethod
    def read(self, content: bytes, suffix: str) -> dict[str, Any]: ...

    @abstractmethod
    def new(self, value: Any, suffix: str) -> bytes: ...

    @abstractmethod
    def longer(self, content: bytes, value: Any, suffix: str) -> bytes: ...


class Text(Format):
    argument = "text"
    content = {"type": "string"}
    gives = {"text": content}

    def read(self, content: bytes, suffix: str) -> dict[str, Any]:
        return {"text": text_of(content)}

    def new(self, value: Any, suffix: str) -> bytes:
        return str(value).encode()

    def longer(self, content: bytes, value: Any, suffix: str) -> bytes:
        text = text_of(content)
        end, line = "\r\n" if "\r\n" in text else "\n", str(value)
        before = end if text and not text.endswith("\n") else ""
        return extended(content, text, before + line + ("" if line.endswith("\n") else end))


class Json(Format):
    argument = "data"
    content = {}
    gives = {}

    def read(self, content: bytes, suffix: str) -> dict[str, Any]:
        return as_output(as_json(_parsed(text_of(content))))

    def new(self, value: Any, suffix: str) -> bytes:
        return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode()

    def longer(self, content: bytes, value: Any, suffix: str) -> bytes:
        """The items that are there keep their text, and so every digit."""
        text = text_of(content).strip() or "[]"
        if not isinstance(items := _parsed(text), list):
            raise ValueError("it does not hold a list, so nothing can be added to it")
        return f"{text[:-1].rstrip()}{',' if items else ''}\n  {json.dumps(value, ensure_ascii=False)}\n]\n".encode()


@dataclass(frozen=True)
class Csv(Format):
    argument = "rows"
    content = {"type": "array", "items": {"type": "object"}}
    gives = {"rows": content, "truncated": {"type": "boolean"}}

    columns: tuple[str, ...]
    max_rows: int

    def read(self, content: bytes, suffix: str) -> dict[str, Any]:
        rows = tables.read_table(content, suffix if suffix in (*TABLES, *WORKBOOKS) else ".csv")
        return {"rows": rows[: self.max_rows], "truncated": len(rows) > self.max_rows}

    def new(self, value: Any, suffix: str) -> bytes:
        return tables.new_table(_records(value), self.columns, suffix)

    def longer(self, content: bytes, value: Any, suffix: str) -> bytes:
        return tables.longer_table(content, _records(value), self.columns, suffix)


def _records(value: Any) -> list[tables.Record]:
    records = value if isinstance(value, list) else [value]
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("each row must be an object, with a key for each column")
    return records


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_float=_number)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not JSON: {error.msg}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _number(text: str) -> Decimal | float:
    """As a `Decimal`, 1e999999999 would be spelt out."""
    return float(text) if "e" in text.lower() else Decimal(text)

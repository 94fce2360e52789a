"""Earlier steps' outputs as the code's variables, and the little of them that the model is shown."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from agent_reach.gateway.sandbox.job import Input

_MOMENT = re.compile(r"(?:1[7-9]|2[01])\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?", re.ASCII)
_SHOWN_TYPES = {"integer": "int", "number": "float", "boolean": "bool", "string": "str", "any": "object"}
_NULLABLE = {"integer": "Int64", "boolean": "boolean"}
_ABOUT_A_TABLE = ("answer", "sql", "columns", "truncated")
_SAMPLE_ROWS, _SAMPLE_COLUMNS, _MOST_COLUMNS = 3, 12, 60
_CELL_CHARS, _TEXT_CHARS = 40, 300


def is_cut(value: Any, *, top: bool = True) -> bool:
    """Also within the items of a step that ran once for each. There, a mark with no list beside it is only a column."""
    if isinstance(value, list):
        return any(is_cut(item, top=False) for item in value)
    if not isinstance(value, dict):
        return False
    inner = [item for item in value.values() if isinstance(item, list | dict)]
    return (value.get("truncated") is True and (top or bool(inner))) or is_cut(inner, top=False)


def is_empty(output: Mapping[str, Any]) -> bool:
    return not output or (output.get("rows") == [] and output.keys() <= {"rows", *_ABOUT_A_TABLE})


def inputs_of(results: Sequence[Mapping[str, Any]]) -> tuple[list[Input], str]:
    """Each list of records is a table: `df`, or `df1`, `df2`… What else an output has is `data`, or `data1`…"""
    tables, others, gaps = [], [], []
    for result in results:
        output, source = result["output"], _short(result["task"] or result["skill"], 80)
        own = {key: value for key, value in output.items() if _is_table(key, value)}
        tables += [(f"{source}, {key}" if len(own) > 1 else source, _table(rows)) for key, rows in own.items()]
        said_again = _ABOUT_A_TABLE if own else ()
        if rest := {key: value for key, value in output.items() if key not in own and key not in said_again}:
            others.append((source, rest))
        if not output:
            gaps.append(f"There is no data from: {source}")
    inputs, lines = [], []
    for number, (source, table) in enumerate(tables, 1):
        inputs.append(Input(f"df{number}" if len(tables) > 1 else "df", "table", table))
        lines.append(f"{inputs[-1].name}: DataFrame, {len(table['data'])} rows ({source})\n{_preview(table)}")
    for number, (source, rest) in enumerate(others, 1):
        inputs.append(Input(f"data{number}" if len(others) > 1 else "data", "json", rest))
        lines.append(f"{inputs[-1].name}: dict ({source})\n  {_short(_json(_sample(rest, _TEXT_CHARS)), 800)}")
    return inputs, "\n".join(lines + gaps)


def _is_table(key: str, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict) for row in value) and (bool(value) or key == "rows")


def _table(rows: list[dict[str, Any]]) -> dict[str, Any]:
    names = list(dict.fromkeys(name for row in rows for name in row))
    data = [{name: row.get(name) for name in names} for row in rows]
    return {"schema": {"fields": [_field(name, [row[name] for row in data]) for name in names]}, "data": data}


def _field(name: str, values: list[Any]) -> dict[str, str]:
    present = [value for value in values if value is not None]
    field = {"name": name, "type": (kind := _type(present))}
    return field | {"extDtype": _NULLABLE[kind]} if kind in _NULLABLE and len(present) < len(values) else field


def _type(values: list[Any]) -> str:
    """Text is never taken for a number, so an id keeps its leading zeros."""
    kinds = {type(value) for value in values}
    if kinds == {str}:
        return "datetime" if all(map(_is_moment, values)) else "string"
    if kinds == {bool}:
        return "boolean"
    if kinds == {int}:
        return "integer" if all(abs(value) < 2**63 for value in values) else "any"
    exact = kinds and kinds <= {int, float} and all(isinstance(one, float) or abs(one) <= 2**53 for one in values)
    return "number" if exact else "any"


def _is_moment(text: str) -> bool:
    try:
        return bool(_MOMENT.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def _preview(table: dict[str, Any]) -> str:
    fields = table["schema"]["fields"]
    columns = [f"{_json(one['name'])} {_SHOWN_TYPES.get(one['type'], one['type'])}" for one in fields[:_MOST_COLUMNS]]
    rows = [list(row.values())[:_SAMPLE_COLUMNS] for row in table["data"][:_SAMPLE_ROWS]]
    lines = [f"columns: {', '.join(columns)}{', …' * (len(fields) > _MOST_COLUMNS)}"]
    lines += [_short(_json([_sample(cell, _CELL_CHARS) for cell in row]), 400) for row in rows]
    return "\n".join(f"  {line}" for line in lines)


def _sample(value: Any, chars: int) -> Any:
    if isinstance(value, dict):
        return {key: _sample(item, chars) for key, item in value.items()}
    if isinstance(value, list):
        more = [f"… {len(value)} in all"] if len(value) > _SAMPLE_ROWS else []
        return [_sample(item, _CELL_CHARS) for item in value[:_SAMPLE_ROWS]] + more
    return _short(value, chars) if isinstance(value, str) else value


def _short(text: str, chars: int) -> str:
    """Never within a word or a number: half of a phone number or an address would pass the masking."""
    return text if len(text) <= chars else re.sub(r"[!-~]*(?: [\d-]+)* ?\Z", "", text[:chars]) + "…"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

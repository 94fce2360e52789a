"""An output laid out for reading, when its skill has no template."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from agent_reach.answers.replies import field_label, listed, say
from agent_reach.contracts.model import Language
from agent_reach.contracts.schema import Schema, fields_of, label_key
from agent_reach.language.text import language_of


def labelled(value: Any, schema: Schema | None, language: Language) -> Any:
    """The value with each stored code replaced by its label."""
    if not schema:
        return value
    if isinstance(value, dict):
        fields = fields_of(schema)
        return {name: labelled(item, fields.get(name), language) for name, item in value.items()}
    if isinstance(value, list):
        return [labelled(item, schema.get("items"), language) for item in value]
    names = schema.get("labels", {}).get(label_key(value), [])
    if isinstance(value, str) and not value.isdecimal():
        names = [*names, value]
    return next((name for name in names if language_of(name) == language), names[0] if names else value)


def inline(values: Mapping[str, Any], schema: Schema | None, language: Language) -> str:
    """`order number: T10086, reason: …`"""
    return say(language, "pause").join(_pairs(values, schema, language))


def laid_out(output: Mapping[str, Any], schema: Schema | None, language: Language) -> str:
    fields, lines = fields_of(schema), []
    for name, value in output.items():
        field = fields.get(name, {})
        heading = [] if name in ("rows", "items") else [field_label(name, field, language) + say(language, "colon")]
        if name == "truncated" and isinstance(value, bool):
            continue
        if value == [] and not heading:
            lines.append(say(language, "no_rows"))
        elif isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            lines += [*heading, table(value, field.get("items"), language)]
        elif isinstance(value, dict) and value:
            lines += [*heading, *("  " + line for line in laid_out(value, field, language).splitlines())]
        else:
            lines += _pairs({name: value}, schema, language)
    return "\n".join(lines)


def table(rows: Sequence[Mapping[str, Any]], schema: Schema | None, language: Language) -> str:
    fields, names = fields_of(schema), list(dict.fromkeys(name for row in rows for name in row))
    heading = [field_label(name, fields.get(name, {}), language) for name in names]
    body = [[_cell(row.get(name), fields.get(name), language) for name in names] for row in rows]
    return "\n".join(aligned([heading, *body]))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Columns are padded by width on screen, where a Chinese character takes two cells."""
    from rich.cells import cell_len

    grid = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    return [
        "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in grid
    ]


def _pairs(values: Mapping[str, Any], schema: Schema | None, language: Language) -> list[str]:
    fields, colon = fields_of(schema), say(language, "colon")
    return [
        field_label(name, fields.get(name, {}), language) + colon + _cell(value, fields.get(name), language)
        for name, value in values.items()
    ]


def _cell(value: Any, field: Schema | None, language: Language) -> str:
    value = labelled(value, field, language)
    if value is None or value in ([], {}):
        return "-"
    if isinstance(value, bool):
        return say(language, "yes" if value else "no")
    if isinstance(value, list):
        return listed(language, [_cell(item, None, language) for item in value])
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)

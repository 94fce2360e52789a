"""The schemas of a SQL tool, completed from its statement."""

from collections.abc import Iterable

from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.gateway.sql.parsed import Statement
from agent_reach.gateway.tool import declare


def input_schema(parameters: list[str], declared: Schema | None, *, short: bool) -> Schema:
    """Raises `ValueError` where the binds and the declared fields disagree."""
    schema = declare(declared, parameters, required=short)
    if unused := [name for name in fields_of(schema) if name not in parameters]:
        raise ValueError(f"input_schema has {unused[0]!r}, which the SQL ignores: bind :{unused[0]}, or remove it")
    return schema


def output_schema(statement: Statement, declared: Schema | None, *, one: bool, found: Iterable[str] = ()) -> Schema:
    """The schema of what the tool really gives. `found` are the columns behind a `*`."""
    declared = declared or {"type": "object"}
    fields = fields_of(declared)
    if not statement.returns_rows:
        return declared | {"properties": {"affected": {"type": "integer"}} | fields}
    columns = [*found, *statement.columns]
    whole = "array" in types_of(fields.get("rows", {})) and fields.keys() <= {"rows", "truncated"}
    row = _row_schema(fields["rows"].get("items", {}) if whole else declared, columns)
    if one:
        return row
    outer, listed = (declared, fields) if whole else ({"type": "object"}, {})
    rows = {"type": "array"} | listed.get("rows", {}) | {"items": row}
    truncated = listed.get("truncated", {"type": "boolean"})
    return outer | {"properties": {"rows": rows, "truncated": truncated}, "required": ["rows", "truncated"]}


def _row_schema(declared: Schema, columns: list[str]) -> Schema:
    required = declared.get("required", ())
    fields = {name: field if name in required else _nullable(field) for name, field in fields_of(declared).items()}
    return {"type": "object"} | declared | {"properties": {name: {} for name in columns} | fields}


def _nullable(field: Schema) -> Schema:
    widened = dict(field)
    if "type" in field and "null" not in types_of(field):
        widened["type"] = [*sorted(types_of(field)), "null"]
    if "enum" in field and None not in field["enum"]:
        widened["enum"] = [*field["enum"], None]
    for keyword in ("anyOf", "oneOf"):
        if keyword in field and "null" not in types_of({keyword: field[keyword]}):
            widened[keyword] = [*field[keyword], {"type": "null"}]
    return widened

"""An MCP server's schemas as a skill's, with what the project adds to them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.errors import suggest
from agent_reach.project.openapi.references import Node
from agent_reach.project.openapi.schemas import input_field

_NO_FILE = Path("server")


def adopted(schema: Schema) -> Schema:
    """Only standard keywords are kept: ours, such as `values_from`, would let a server read the project's data.

    Raises `ValueError`.
    """
    if outside := next((each for each in _references(schema) if not each.startswith("#")), None):
        raise ValueError(f"its schema refers to {outside[:100]!r}, which is not fetched")
    root = Node({"root": schema}, _NO_FILE, {_NO_FILE: schema})["root"]
    whole = input_field(root)
    if (kind := whole.get("type", "object")) != "object":
        return {"type": "object", "properties": {"items" if kind == "array" else "value": whole}}
    fields = fields_of(whole)
    for name, field in fields.items():
        if isinstance(examples := root["properties"][name].fields.get("examples"), list):
            field["examples"] = [example for example in examples if isinstance(example, str | int | float)]
    unlisted = {"additionalProperties": True} if root.fields.get("additionalProperties") else {}
    return {"type": "object", "properties": fields, "required": whole.get("required", []), **unlisted}


def refined(theirs: Schema | None, ours: Schema | None) -> Schema | None:
    """The project's keywords go over the server's, field by field. Raises `ValueError`."""
    if theirs is None or ours is None:
        return theirs or ours
    fields = fields_of(theirs)
    for name, field in fields_of(ours).items():
        if name not in fields and not theirs.get("additionalProperties"):
            raise ValueError(f"the server's tool has no field {name!r}: {suggest(name, fields)}")
        fields[name] = fields.get(name, {}) | field
    needed = [name for name in theirs.get("required", ()) if "default" not in fields[name]]
    return theirs | ours | {"properties": fields, "required": list(dict.fromkeys([*needed, *ours.get("required", ())]))}


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"]
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _references(child)

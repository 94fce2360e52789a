"""Every field of a schema, at any depth."""

from collections.abc import Iterator
from typing import Any

from agent_reach.contracts.schema import Schema, is_short


def walk_fields(schema: Any) -> Iterator[tuple[str, Schema]]:
    """Each field with its dotted path. The schema may be in the short form, and need not be valid."""
    if isinstance(schema, dict):
        yield from _walk({"properties": schema} if is_short(schema) else schema, "")


def _walk(field: Any, path: str) -> Iterator[tuple[str, Schema]]:
    if not isinstance(field, dict):
        return
    if path:
        yield path, field
    if isinstance(listed := field.get("properties"), dict):
        for name, child in listed.items():
            yield from _walk(child, f"{path}.{name}".lstrip("."))
    yield from _walk(field.get("items"), f"{path}.items")
    for keyword in ("anyOf", "oneOf", "allOf"):
        if isinstance(options := field.get(keyword), list):
            for index, option in enumerate(options):
                yield from _walk(option, f"{path}.{keyword}.{index}")

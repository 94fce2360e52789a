"""Skills and results as a model is shown them: short, however large they are."""

import json
from collections.abc import Mapping
from typing import Any

from agent_reach.contracts.schema import Schema, fields_of

_MOST_CHOICES = 12
_KEPT = ("type", "description", "format", "pattern", "minimum", "maximum", "default", "required")
_LEAST_CHARS = 40


def parameters(schema: Schema | None) -> Schema:
    """Plain JSON Schema, without known values, which may be thousands, or keywords of ours."""
    return {"type": "object", "properties": {}} | _plain(schema or {})


def shown(value: Any, most_chars: int) -> str:
    """As JSON. Where that is too long, lists and texts are shortened, and say by how much."""
    items, chars = 10**9, 10**9
    while len(text := json.dumps(_shortened(value, items, chars), ensure_ascii=False)) > most_chars:
        if chars <= _LEAST_CHARS:
            return text[:most_chars] + "…"
        items, chars = (min(items, 64) // 2, min(chars, most_chars)) if items > 3 else (items, chars // 2)
    return text


def _shortened(value: Any, items: int, chars: int) -> Any:
    if isinstance(value, Mapping):
        return {name: _shortened(item, items, chars) for name, item in value.items()}
    if isinstance(value, list):
        rest = [f"… and {len(value) - items} more, not shown"] if len(value) > items else []
        return [*(_shortened(item, items, chars) for item in value[:items]), *rest]
    return value[:chars] + "…" if isinstance(value, str) and len(value) > chars else value


def _plain(field: Schema) -> Schema:
    plain = {keyword: field[keyword] for keyword in _KEPT if keyword in field}
    if 0 < len(field.get("enum", ())) <= 4 * _MOST_CHOICES:
        plain["enum"] = field["enum"]
    if 0 < len(labels := field.get("labels", {})) <= _MOST_CHOICES:
        meanings = "; ".join(f"{value}={names[0]}" for value, names in labels.items() if names)
        plain["description"] = f"{field.get('description', '')} ({meanings})".strip()
    if "properties" in field:
        plain["properties"] = {name: _plain(inner) for name, inner in fields_of(field).items()}
    if isinstance(field.get("items"), dict):
        plain["items"] = _plain(field["items"])
    if options := field.get("anyOf") or field.get("oneOf"):
        plain["anyOf"] = [_plain(option) for option in options]
    return plain

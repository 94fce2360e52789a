"""Three-way merging of what an agent remembers, for when two of its calls write at once."""

from collections.abc import Iterator, Mapping
from typing import Any


def merged(
    seen: Mapping[str, Any], stored: Mapping[str, Any], written: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """`stored` with what the writer changed since it had `seen`; and the values that could not be kept beside those."""
    displaced: dict[str, Any] = {}
    result = dict(stored)
    for key, value in written.items():
        result[key] = _value(seen.get(key), stored.get(key), value, key, displaced)
    return {key: value for key, value in result.items() if value is not None}, displaced


def _value(seen: Any, stored: Any, written: Any, path: str, displaced: dict[str, Any]) -> Any:
    if stored == seen:
        return written
    if written == seen:
        return stored
    if isinstance(stored, dict) and isinstance(written, dict):
        base = seen if isinstance(seen, dict) else {}
        values = {
            key: _value(base.get(key), stored.get(key), written.get(key), f"{path}.{key}", displaced)
            for key in {**stored, **written}
        }
        return {key: value for key, value in values.items() if value is not None or key in stored.keys() & written}
    if isinstance(stored, list) and isinstance(written, list):
        before = seen if isinstance(seen, list) else []
        return [*_without(stored, list(_without(before, written))), *_without(written, before)]
    if stored not in (None, written):
        displaced[path] = stored
    return written


def _without(items: list[Any], others: list[Any]) -> Iterator[Any]:
    """Each of `others` takes one equal item away."""
    others = list(others)
    for item in items:
        if item in others:
            others.remove(item)
        else:
            yield item

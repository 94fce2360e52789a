"""Annotations as JSON Schema, in the plain shape that the planner reads."""

import dataclasses
import sys
import typing
from contextlib import suppress
from typing import Any, Literal, NotRequired, Required, get_args, get_type_hints

import typing_extensions
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from agent_reach.contracts.schema import Schema

_ONE = ("items", "additionalProperties", "propertyNames")
_SEVERAL = ("anyOf", "oneOf", "allOf", "prefixItems")
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


class _Generator(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Schema:
        """An output's is text where a JSON number would lose digits."""
        if self.mode == "serialization":
            return {"type": ["number", "string"]}
        given: dict[str, Any] = dict(schema)
        return {"type": "number"} | {keyword: float(given[key]) for key, keyword in _BOUNDS.items() if key in given}


def schema_of(adapter: TypeAdapter[Any], mode: Literal["validation", "serialization"]) -> Schema:
    schema = adapter.json_schema(mode=mode, schema_generator=_Generator)
    return _plain(schema, schema.get("$defs", {}), ())


def _plain(field: Schema, definitions: dict[str, Schema], within: tuple[str, ...]) -> Schema:
    field = {key: value for key, value in field.items() if key not in ("$defs", "discriminator")}
    if name := field.pop("$ref", "").rpartition("/")[2]:
        if name in within:  # a type that holds itself; Pydantic still checks it to the bottom
            return field
        named = _plain(definitions[name], definitions, (*within, name))
        return {key: value for key, value in named.items() if key != "title"} | _plain(field, definitions, within)
    for key, value in field.items():
        if key in ("properties", "patternProperties"):
            field[key] = {name: _plain(each, definitions, within) for name, each in value.items()}
        elif key in _ONE and isinstance(value, dict):
            field[key] = _plain(value, definitions, within)
        elif key in _SEVERAL:
            field[key] = [_plain(each, definitions, within) for each in value]
    if "const" in field:
        field["enum"] = [field.pop("const")]
    return _typed_default(_nullable(field))


def _nullable(field: Schema) -> Schema:
    """`X | None` as X with a second type."""
    options = field.get("anyOf", [])
    if len(options) != 2 or {"type": "null"} not in options:
        return field
    only: Schema = options[options.index({"type": "null"}) - 1]
    if not (kinds := only.get("type")):
        return field
    merged = only | {key: value for key, value in field.items() if key != "anyOf"}
    merged["type"] = [*(kinds if isinstance(kinds, list) else [kinds]), "null"]
    return merged | ({"enum": [*only["enum"], None]} if "enum" in only else {})


def _typed_default(field: Schema) -> Schema:
    """`None` is no value to fill in, and Pydantic gives a `Decimal` as text."""
    if field.get("default", "") is None:
        del field["default"]
    elif isinstance(field.get("default"), str) and field.get("type") in ("number", ["number", "null"]):
        text = field.pop("default")
        with suppress(ValueError):
            field["default"] = float(text)
    return field


def admit_typed_dicts(hint: Any, seen: set[type] | None = None) -> None:
    """Before Python 3.12, Pydantic refuses `typing.TypedDict`. Each one is given a twin that it accepts."""
    if sys.version_info >= (3, 12):
        return
    seen = set() if seen is None else seen
    inner = list(get_args(hint))
    if isinstance(hint, type) and hint not in seen:
        seen.add(hint)
        if typing_extensions.is_typeddict(hint) or dataclasses.is_dataclass(hint):
            inner += get_type_hints(hint).values()
        if typing.is_typeddict(hint):
            _give_twin(hint)
    for each in inner:
        admit_typed_dicts(each, seen)


def _give_twin(original: Any) -> None:
    fields = {}
    for name, hint in get_type_hints(original, include_extras=True).items():
        marked = typing.get_origin(hint) in (Required, NotRequired)
        fields[name] = hint if marked or name in original.__required_keys__ else NotRequired[hint]
    twin = typing.cast(Any, typing_extensions.TypedDict)(original.__name__, fields)
    original.__get_pydantic_core_schema__ = staticmethod(lambda _, handler: handler.generate_schema(twin))

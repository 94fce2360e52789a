"""JSON Schema: the short form, checking a schema, and checking a value against one.

Besides the standard keywords, a field may have:

- `labels`: `{value: [words]}`, the names by which people know a stored code. Requests match them; answers show them.
- `normalizers`: what mends an output's value before it is checked.
- `sensitive`: `true`, or the kind that stands for its value in traces.
- `values_from`: where a project reads the field's known values (`examples`) and `labels`.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime, time
from difflib import get_close_matches
from typing import Any, Literal, get_args

from agent_reach.errors import suggest

Schema = dict[str, Any]
Normaliser = Literal[
    "trim",
    "empty_to_zero",
    "empty_to_null",
    "empty_to_list",
    "null_to_zero",
    "null_to_empty",
    "null_to_false",
    "string_to_number",
    "string_to_boolean",
    "string_to_date",
    "string_to_list",
    "timestamp_to_datetime",
    "number_to_string",
    "single_to_list",
]

_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_OBJECT_KEYWORDS = {"type", "properties", "required", "additionalProperties", "description", "title"}
_KEYWORDS = (
    *_OBJECT_KEYWORDS,
    *("items", "enum", "const", "examples", "default", "pattern", "format", "labels", "values_from"),
    *("normalizers", "sensitive"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"),
    *("minItems", "maxItems", "uniqueItems", "prefixItems", "unevaluatedItems", "additionalItems"),
    *("minProperties", "maxProperties", "patternProperties", "unevaluatedProperties", "dependentRequired"),
    *("anyOf", "oneOf", "allOf"),
)


def is_short(schema: Mapping[str, Any]) -> bool:
    """Whether the keys are field names. A field may itself be called `type` or `description`."""
    if "$schema" in schema:
        return False
    if isinstance(listed := schema.get("properties"), dict) and not isinstance(listed.get("type"), str):
        return False
    return not (schema.get("type") == "object" and (schema.keys() <= _OBJECT_KEYWORDS or len(schema) > 1))


def expand(schema: Mapping[str, Any]) -> Schema:
    """The full, checked form of a schema for an object. In the short form every field is optional."""
    whole = {"properties": dict(schema)} if is_short(schema) else dict(schema)
    expanded: Schema = _expand_field({"type": "object", "properties": {}} | whole, "")
    if expanded["type"] != "object":
        raise ValueError("the schema must describe an object: list its fields under `properties`")
    for keyword in ("sensitive", "normalizers"):
        if has_keyword({"$defs": expanded.get("$defs")}, keyword):
            raise ValueError(f"`{keyword}` is not followed through $ref; write it on the field itself")
    Checker(expanded)
    return expanded


def _expand_field(field: Any, path: str) -> Any:
    where = f"{path}: " if path else ""
    if isinstance(field, str):
        field = {"type": field}
    if isinstance(field, bool):
        return {} if field else {"not": {}}
    if not isinstance(field, dict):
        raise ValueError(f'{where}write a type such as "string", or a schema such as {{"type": "string"}}')
    field = dict(field)
    for keyword in field.keys() & {"anyOf", "oneOf", "allOf"}:
        if not isinstance(field[keyword], list):
            raise ValueError(f"{where}{keyword} must be a list of schemas")
        field[keyword] = [_expand_field(option, path) for option in field[keyword]]
    _check_words(field, where)
    if isinstance(listed := field.get("properties"), dict):
        field["properties"] = {str(k): _expand_field(v, f"{path}.{k}".lstrip(".")) for k, v in listed.items()}
    if "items" in field:
        field["items"] = _expand_field(field["items"], f"{path}.items")
    if "normalizers" in field:
        field["normalizers"] = _expand_normalizers(field["normalizers"], where)
    if not isinstance(field.get("sensitive", False), bool | str):
        raise ValueError(f"{where}sensitive is true, or a kind such as salary")
    if "labels" in field:
        field["labels"] = _expand_labels(field["labels"], where)
    return field


def _check_words(field: Schema, where: str) -> None:
    """JSON Schema ignores a keyword that it does not know, which would hide a misspelt one."""
    for keyword in field.keys() - _KEYWORDS:
        if meant := get_close_matches(str(keyword), _KEYWORDS, n=1, cutoff=0.8):
            raise ValueError(f"{where}unknown keyword {keyword!r}: did you mean {meant[0]!r}?")
    for name in types_of(field):
        if name not in _TYPES:
            raise ValueError(f"{where}unknown type {name!r}: {suggest(name, _TYPES)}")


def _expand_normalizers(names: Any, where: str) -> list[str]:
    listed = [str(name) for name in (names if isinstance(names, list) else [names])]
    for name in listed:
        if name not in get_args(Normaliser):
            raise ValueError(f"{where}unknown normalizer {name!r}: {suggest(name, get_args(Normaliser))}")
    return listed


def _expand_labels(labels: Any, where: str) -> dict[str, list[str]]:
    if not isinstance(labels, dict):
        raise ValueError(f"{where}labels must map each value to its names, as in {{2: [已支付, paid]}}")
    return {
        label_key(value): [str(name) for name in (names if isinstance(names, list) else [names])]
        for value, names in labels.items()
    }


def label_key(value: Any) -> str:
    """A value as a key of `labels`. JSON keys are strings, whatever the field's type."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def types_of(field: Mapping[str, Any]) -> set[str]:
    """The JSON types that a field allows; empty when it does not say."""
    declared = field.get("type", [])
    names = {str(name) for name in declared} if isinstance(declared, list) else {str(declared)}
    options = [types_of(option) for option in (*field.get("anyOf", ()), *field.get("oneOf", ()))]
    return names or (set().union(*options) if all(options) else set())


def fields_of(schema: Mapping[str, Any] | None) -> dict[str, Schema]:
    return dict(schema.get("properties", {})) if schema else {}


def with_defaults(arguments: dict[str, Any], schema: Schema | None) -> dict[str, Any]:
    fields = schema["properties"].items() if schema else ()
    return arguments | {n: f["default"] for n, f in fields if n not in arguments and f.get("default") is not None}


class Checker:
    """A compiled schema. It fetches no `$ref`, and gives up on a pattern that backtracks too far."""

    def __init__(self, schema: Schema) -> None:
        import jsonschema_rs

        self.normalises = has_keyword(schema, "normalizers")
        self.has_marks = has_keyword(schema, "sensitive")
        try:
            self._validator = jsonschema_rs.Draft202012Validator(
                schema,
                validate_formats=True,
                formats={"time": _is_time, "date-time": _is_moment},
                pattern_options=jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000),
                offline=True,
            )
        except jsonschema_rs.ValidationError as error:
            raise ValueError(f"invalid schema at {_dotted(error.instance_path)}: {error.message}") from None

    def accepts(self, value: Any) -> bool:
        return self._validator.is_valid(value)

    def faults(self, value: Any, *, fields_only: bool = False, quiet: bool = False) -> Iterator[str]:
        """With `fields_only`, an incomplete object is checked for what it does hold. `quiet` quotes no value."""
        for error in self._validator.iter_errors(value):
            if fields_only and not error.instance_path:
                continue
            message = error.message if len(error.message) <= 200 else f"{error.message[:100]} … {error.message[-100:]}"
            if quiet and error.schema_path[-1:] != ["required"]:
                message = f"does not meet its `{''.join(map(str, error.schema_path[-1:]))}`"
            yield f"{_dotted(error.instance_path)}: {message}" if error.instance_path else message


def has_keyword(field: Any, keyword: str) -> bool:
    """Whether the field, or any within it, uses the keyword."""
    if not isinstance(field, dict):
        return False
    named = (
        each for key in ("properties", "$defs") if isinstance(field.get(key), dict) for each in field[key].values()
    )
    inner = (field.get("items"), field.get("additionalProperties"), *named, *_options(field))
    return bool(field.get(keyword)) or any(has_keyword(each, keyword) for each in inner)


def flattened(field: Schema | None) -> Schema:
    """The field, with what any of its alternatives says. For finding marks, not for checking."""
    flat = field or {}
    for option in map(flattened, _options(flat)):
        flat = option | flat | {"properties": fields_of(option) | fields_of(flat)}
    return flat


def member(field: Schema, name: str) -> Schema:
    """What describes an object's member. A list that is wrapped as `items` may be described by one of its records."""
    if (fields := field.get("properties")) and name in fields:
        return flattened(fields[name])
    if isinstance(others := field.get("additionalProperties"), dict):
        return flattened(others)
    return {"items": field} if name == "items" and fields else {}


def _options(field: Schema) -> list[Schema]:
    return [each for key in ("anyOf", "oneOf", "allOf") for each in field.get(key, ()) if isinstance(each, dict)]


def _dotted(path: list[str | int]) -> str:
    return ".".join(str(part) for part in path if part != "properties") or "the top"


def _is_time(text: str) -> bool:
    try:
        time.fromisoformat(text)
    except ValueError:
        return False
    return ":" in text


def _is_moment(text: str) -> bool:
    """RFC 3339 demands an offset; databases seldom store one."""
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True

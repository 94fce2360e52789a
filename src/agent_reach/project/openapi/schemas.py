"""A document's schemas as finite JSON Schema. Inputs keep their limits; outputs keep only their layout."""

from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

from agent_reach.contracts.schema import Checker, Schema
from agent_reach.language.text import split_name
from agent_reach.project.openapi.prose import plain
from agent_reach.project.openapi.references import Node

_DEEPEST = 6
_MOST_FIELDS = 600
"""Schemas refer to one another without end. Beyond these limits, any value is allowed."""
_MOST_PARTS = 50
_MOST_CATEGORIES = 12
_DESCRIPTION_CHARS = 120
_LIMITS = (
    *("enum", "const", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)
_FORMATS = ("date", "date-time", "time", "email", "uri")
_TYPES = {
    **{name: name for name in ("string", "number", "integer", "boolean", "array", "object", "null")},
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
}


class _Merged:
    """A schema with its `allOf` parts, and the fields of all its alternatives."""

    def __init__(self, nodes: list[Node]) -> None:
        self.keywords: dict[str, Any] = {}
        self.types: list[str] = []
        self.required: list[str] = []
        self.properties: dict[str, list[Node]] = {}
        self.items: list[Node] = []
        self.name = ""
        pending = deque((node, len(nodes) == 1) for node in nodes)
        for _ in range(_MOST_PARTS):
            if not pending:
                break
            node, binding = pending.popleft()
            self._add(node, binding)
            options = [*node.each("oneOf"), *node.each("anyOf")]
            alone = sum(option.text("type") != "null" for option in options) == 1
            pending += [(part, binding) for part in node.each("allOf")]
            pending += [(option, binding and alone) for option in options]
        if not set(self.types) - {"null"}:
            self.types = [*(["object"] if self.properties else ["array"] if self.items else []), *self.types]

    def _add(self, node: Node, binding: bool) -> None:
        declared = node.fields.get("type")
        names = [str(name).lower() for name in (declared if isinstance(declared, list) else [declared])]
        names += ["null"] if node.fields.get("nullable") is True else []
        self.types = list(dict.fromkeys([*self.types, *(_TYPES[name] for name in names if name in _TYPES)]))
        for name in node["properties"].fields:
            self.properties.setdefault(str(name), []).append(node["properties"][name])
        if node["items"].fields:
            self.items.append(node["items"])
        if binding:
            self.name = self.name or node.name
            self.keywords = node.fields | self.keywords
            self.required += [str(name.value) for name in node.each("required")]


def input_field(node: Node) -> Schema:
    whole: Schema = {}
    pending = deque([(whole, [node], 0)])
    for _ in range(_MOST_FIELDS):
        if not pending:
            break
        field, nodes, depth = pending.popleft()
        merged = _Merged(nodes)
        field.update(_limits(merged))
        if depth < _DEEPEST and merged.properties:
            sent = {name: parts for name, parts in merged.properties.items() if not parts[0].fields.get("readOnly")}
            field["properties"] = {name: {} for name in sent}
            field["required"] = [name for name in sent if name in merged.required]
            pending += [(field["properties"][name], parts, depth + 1) for name, parts in sent.items()]
        if depth < _DEEPEST and merged.items:
            pending.append((field.setdefault("items", {}), merged.items, depth + 1))
    return whole


def _limits(merged: _Merged) -> Schema:
    keywords, types = dict(merged.keywords), merged.types
    field: Schema = {"type": types if len(types) > 1 else types[0]} if set(types) - {"null"} else {}
    for bound in ("minimum", "maximum"):
        if keywords.get(exclusive := f"exclusive{bound.title()}") is True:  # as 3.0 writes it
            keywords[exclusive] = keywords.pop(bound, None)
    field |= {key: keywords[key] for key in _LIMITS if key in keywords and _is_valid({key: keywords[key]})}
    if choices := field.pop("enum", None):
        typed = Checker({"type": types} if "type" in field else {})
        if not any(map(typed.accepts, choices)):
            del field["type"]
        field["enum"] = [*choices, None] if "null" in types and None not in choices else choices
    if keywords.get("format") in _FORMATS:
        field["format"] = keywords["format"]
    if description := described(keywords.get("description")):
        field["description"] = description
    if keywords.get("default") is not None and Checker(field).accepts(keywords["default"]):
        field["default"] = keywords["default"]
    return field


def described(markdown: Any) -> str:
    return plain(markdown, _DESCRIPTION_CHARS) if isinstance(markdown, str) else ""


def _is_valid(schema: Schema) -> bool:
    try:
        Checker(schema)
    except ValueError:
        return False
    return True


def output_field(node: Node, examples: list[Any]) -> Schema:
    """Servers stray from their documents, so nothing is required, and of the plain values only ids have a type."""
    whole: Schema = {}
    pending = deque([(whole, "", [node], examples, 0)])
    for _ in range(_MOST_FIELDS):
        if not pending:
            break
        field, name, nodes, samples, depth = pending.popleft()
        merged = _Merged(nodes)
        samples = samples or [each.fields["example"] for each in nodes if "example" in each.fields]
        records = [sample for sample in samples if isinstance(sample, dict)]
        items = [item for sample in samples if isinstance(sample, list) for item in sample]
        names = dict.fromkeys(filter(None, [*merged.properties, *(str(key) for record in records for key in record)]))
        kinds = ["object"] * bool(names) + ["array"] * bool(items or "array" in merged.types)
        if kinds or (split_name(name)[-1:] == ["id"] and set(merged.types) - {"null"}):
            field["type"] = list(dict.fromkeys([*kinds, *merged.types, "null"]))
        if names and (title := merged.name or described(merged.keywords.get("title"))):
            field["title"] = title
        if categories := list(_categories(samples)):
            field["examples"] = categories
        if depth < _DEEPEST and names:
            field["properties"] = {key: {} for key in names}
            field |= {"additionalProperties": True} if merged.keywords.get("additionalProperties") else {}
            for key, child in field["properties"].items():
                values = [record[key] for record in records if key in record]
                pending.append((child, key, merged.properties.get(key, []), values, depth + 1))
        if depth < _DEEPEST and "array" in kinds:
            pending.append((field.setdefault("items", {}), name, merged.items, items, depth + 1))
    return whole


def _categories(samples: list[Any]) -> Iterator[str]:
    """Words that several records of an example share say what kinds of record there are."""
    counts = Counter(sample for sample in samples if isinstance(sample, str) and sample.isalpha() and len(sample) > 2)
    return (word for word, count in counts.most_common(_MOST_CATEGORIES) if count > 1)

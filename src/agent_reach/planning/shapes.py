"""What a skill takes, what its output holds, and whether the one can fill the other."""

from collections.abc import Iterator, Sequence

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.errors import PlanError, suggest
from agent_reach.language.text import split_name

_DEEPEST = 3


def field_at(schema: Schema | None, path: Sequence[str]) -> Schema:
    """The schema of what `path` names: empty where the output does not say, an error where it says otherwise."""
    field = schema or {}
    for depth, part in enumerate(path):
        fields, types = fields_of(field), types_of(field)
        where = ".".join(path[:depth]) or "its output"
        if part in fields:
            field = fields[part]
        elif "array" in types and (part.isdecimal() or part == "*"):
            field = field.get("items", {})
        elif types and "object" not in types:
            remedy = f"; name an item, as in {where}.0.{part}" if "array" in types else ""
            raise PlanError(f"{where} is of type {' or '.join(sorted(types))} and has no field {part!r}{remedy}")
        elif fields and not field.get("additionalProperties"):
            raise PlanError(f"{where} has no field {part!r}: {suggest(part, fields)}")
        else:
            return {}
    return field


def fits(given: Schema, wanted: Schema) -> bool:
    """False only when no value of the one can be a value of the other."""
    have, want = types_of(given) - {"null"}, types_of(wanted)
    if not have or not want:
        return True
    numbers = {"integer", "number"}
    if not (have & want or (have & numbers and want & numbers)):
        return False
    return "array" not in have & want or fits(given.get("items", {}), wanted.get("items", {}))


def holds_records_for(given: Schema, wanted: Schema) -> bool:
    """A list of records that has every column which the wanted list's records need."""
    items, columns = wanted.get("items", {}), fields_of(given.get("items"))
    fields = fields_of(items)
    needed = items.get("required") or list(fields)
    return bool(needed) and all(name in columns and fits(columns[name], fields.get(name, {})) for name in needed)


def required_of(schema: Schema | None) -> list[str]:
    fields = fields_of(schema)
    return [name for name in (schema or {}).get("required", ()) if "default" not in fields.get(name, {})]


def is_id(name: str) -> bool:
    return split_name(name)[-1:] == ["id"]


def takes(offer: Offer, name: str, value: object) -> bool:
    """Whether the skill has this argument, and its schema allows the value."""
    known = name in fields_of(offer.skill.input_schema)
    return known and next(offer.inputs.faults({name: value}, fields_only=True), None) is None


def takes_results(offer: Offer) -> bool:
    return offer.skill.open_ended is not None and offer.skill.open_ended.results != "none"


def records_in(schema: Schema | None, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Schema]]:
    """Each object in an output that lies within at most one list, whose place in the path is `*`."""
    if schema and (fields := fields_of(schema)):
        yield path, schema
        for name, field in fields.items() if len(path) < _DEEPEST else ():
            yield from records_in(field, (*path, name))
    elif schema and "*" not in path:
        yield from records_in(schema.get("items"), (*path, "*"))


def single_values(schema: Schema | None, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Schema]]:
    """Each field that an output holds once, shallowest first. Items of lists are not among them."""
    fields = fields_of(schema)
    yield from (((*path, name), field) for name, field in fields.items())
    if len(path) < _DEEPEST:
        for name, field in fields.items():
            yield from single_values(field, (*path, name))

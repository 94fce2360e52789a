"""The kinds of thing that skills take by id, and which outputs give such ids."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import log
from typing import Any

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.language.text import split_name
from agent_reach.planning.shapes import is_id, records_in, required_of
from agent_reach.planning.terms import listed, stem, stems

_ALIKE = 0.35
"""The share of a record's fields, weighted by rarity, that another kind must have for it to be of that kind."""


@dataclass(frozen=True, eq=False)
class Outlet:
    """A place in a skill's output that holds the id of a thing."""

    offer: Offer
    entity: str
    path: tuple[str, ...]
    """With `*` where it passes through a list."""
    record: Schema
    pinned: tuple[str, Any] | None = None
    """The argument that makes the skill give this kind of thing, as `type=album` does."""

    @property
    def field(self) -> Schema:
        return fields_of(self.record)[self.path[-1]]

    @property
    def is_own(self) -> bool:
        """The records are these things, and do not merely refer to them."""
        fields = fields_of(self.record)
        return ("id" if "id" in fields else next(filter(is_id, fields))) == self.path[-1]


class Entities:
    def __init__(self, offers: Sequence[Offer]) -> None:
        self.needs = {offer: needs for offer in offers if (needs := _needs(offer))}
        """For each skill, its required arguments that are ids, with the kind of each."""
        self.kinds = frozenset(entity for needs in self.needs.values() for entity in needs.values())
        self.outlets: dict[str, list[Outlet]] = defaultdict(list)
        self.given: dict[Offer, list[Outlet]] = defaultdict(list)
        found = [outlet for offer in offers if self.kinds and not offer.writes for outlet in self._outlets(offer)]
        shapes = _Shapes([outlet for outlet in found if outlet.entity and outlet.path[-1] == "id"])
        for outlet in found:
            entity = outlet.entity or shapes.kind_of(outlet.record)
            echoed = len(outlet.path) == 1 and entity in self.needs.get(outlet.offer, {}).values()
            if entity and not echoed:
                self.outlets[entity].append(replace(outlet, entity=entity))
                self.given[outlet.offer].append(self.outlets[entity][-1])

    def _outlets(self, offer: Offer) -> Iterator[Outlet]:
        """Those whose kind no name tells have none yet."""
        choices = dict(self._choices(offer))
        for path, record in records_in(offer.skill.output_schema):
            for name in fields_of(record):
                if (entity := _owner(name)) in self.kinds:
                    yield Outlet(offer, entity, (*path, name), record)
                elif name == "id":
                    holders = [part for part in path if part != "*" and part not in listed("containers")]
                    named = self._named(holders[-1]) if holders else "" if choices else self._subject(offer, path)
                    named = named or ("" if choices and not holders else self._named(record.get("title", "")))
                    for entity in [named] if holders or not choices else choices:
                        pinned = choices.get(self._named(holders[0]) if holders else entity)
                        yield Outlet(offer, entity, (*path, name), record, pinned)

    def _named(self, name: str) -> str:
        return next((word for word in reversed(stems(name)) if word in self.kinds), "")

    def _subject(self, offer: Offer, path: tuple[str, ...]) -> str:
        """What the reply is about: `search_movie` gives movies, and `movie_reviews` of a movie gives none."""
        taken = list(self.needs.get(offer, {}).values())
        said = [word for word in stems(offer.name) if word not in taken]
        if kinds := [word for word in said if word in self.kinds]:
            return kinds[-1] if path or not taken else ""
        if not taken:
            return next((word for word in stems(offer.skill.description) if word in self.kinds), "")
        return taken[-1] if not path and not said else ""

    def _choices(self, offer: Offer) -> Iterator[tuple[str, tuple[str, Any]]]:
        for name in required_of(offer.skill.input_schema):
            field = fields_of(offer.skill.input_schema).get(name, {})
            for value in field.get("items", field).get("enum", ()):
                if isinstance(value, str) and stem(value.lower()) in self.kinds:
                    yield stem(value.lower()), (name, [value] if "array" in types_of(field) else value)


class _Shapes:
    """Tells a record's kind by its fields: the `cast` of a film has the fields of a person."""

    def __init__(self, known: Sequence[Outlet]) -> None:
        fields: dict[str, set[str]] = defaultdict(set)
        for outlet in (outlet for outlet in known if not outlet.pinned):
            fields[outlet.entity].update(fields_of(outlet.record).keys() - {"id"})
        self._kinds: dict[str, list[str]] = defaultdict(list)
        for entity, names in fields.items():
            for name in names:
                self._kinds[name].append(entity)
        self._count = len(fields)

    def kind_of(self, record: Schema) -> str:
        shared: dict[str, float] = defaultdict(float)
        counts: Counter[str] = Counter()
        total = 0.0
        for name in fields_of(record).keys() - {"id"}:
            kinds = self._kinds.get(name, [])
            weight = log(1 + self._count / len(kinds)) if kinds else log(2)
            total += weight
            counts.update(kinds)
            for entity in kinds:
                shared[entity] += weight
        best, *rest = sorted(shared, key=lambda entity: -shared[entity]) or [""]
        leads = not rest or shared[best] > 1.2 * shared[rest[0]]
        return best if leads and counts[best] > 1 and shared[best] >= _ALIKE * total else ""


def query_of(offer: Offer) -> str | None:
    """The argument by which a skill finds records, given their name."""
    schema = offer.skill.input_schema
    searches = not listed("searching").isdisjoint(split_name(offer.name))
    for name, field in fields_of(schema).items():
        named = not listed("query").isdisjoint(split_name(name)[-1:])
        free = types_of(field) - {"null"} <= {"string"} and "enum" not in field
        if named and free and (searches or len(split_name(name)) == 1 or name in required_of(schema)):
            return name
    return None


def _needs(offer: Offer) -> dict[str, str]:
    fields, needs = fields_of(offer.skill.input_schema), {}
    for name in required_of(offer.skill.input_schema):
        if entity := _owner(name):
            needs[name] = entity
        elif split_name(name) == ["id"]:
            said = stems(str(fields.get(name, {}).get("title", ""))) or stems(offer.name)
            needs |= {name: said[-1]} if said else {}
    return needs


def _owner(name: str) -> str:
    *owner, last = split_name(name) or [""]
    return stem(owner[-1]) if owner and last == "id" else ""

"""Which skills' outputs can fill which inputs, by their schemas alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.language.text import split_name
from agent_reach.planning.shapes import fits, holds_records_for, required_of, single_values
from agent_reach.planning.terms import listed
from agent_reach.planning.trails import Atlas


@dataclass(frozen=True)
class Source:
    offer: Offer
    path: tuple[str, ...]
    field: Schema


class Supply:
    def __init__(self, offers: Sequence[Offer]) -> None:
        self.atlas = Atlas(offers)
        self._by_name: dict[str, list[Source]] = defaultdict(list)
        self._by_column: dict[str, list[Source]] = defaultdict(list)
        self._gives: dict[Offer, set[str]] = defaultdict(set)
        self._needing: dict[str, list[Offer]] = defaultdict(list)
        for offer in offers:
            for name in required_of(offer.skill.input_schema):
                self._needing[_key(name)].append(offer)
            for path, field in single_values(offer.skill.output_schema):
                source = Source(offer, path, field)
                for name in _names(source):
                    self._by_name[name].append(source)
                    self._gives[offer].add(name)
                for column in fields_of(field.get("items")):
                    self._by_column[column].append(source)

    def takers(self, offer: Offer) -> Iterator[Offer]:
        """The other skills that require a field which this one gives. One may come twice."""
        names = sorted(self._gives.get(offer, ()))
        return (taker for name in names for taker in self._needing.get(name, ()) if taker is not offer)

    def sources(self, name: str, wanted: Schema) -> list[Source]:
        """Outputs of the same name and a fitting type, then lists whose records have the wanted columns."""
        items = wanted.get("items", {})
        columns = items.get("required") or list(fields_of(items))
        named = [source for source in self._by_name.get(_key(name), ()) if fits(source.field, wanted)]
        if not columns:
            return named
        undescribed = [source for source in named if not fields_of(source.field.get("items"))]
        shaped = [source for source in self._by_column.get(columns[0], ()) if holds_records_for(source.field, wanted)]
        return [*undescribed, *sorted(shaped, key=lambda source: source not in named)]


def cannot_be_typed(field: Schema) -> bool:
    """Records come from another step; nobody types them into a request."""
    return (
        "object" in types_of(field)
        or "object" in types_of(field.get("items", {}))
        or bool(fields_of(field.get("items")))
    )


def _key(name: str) -> str:
    return "".join(split_name(name))


def _names(source: Source) -> set[str]:
    """`customer.id`, and the `id` that `find_customer` gives, both also answer to `customer_id`."""
    *parents, last = source.path
    if _key(last) not in listed("generic"):
        return {_key(last)}
    parents = [parent for parent in parents if parent not in listed("no_owner")]
    owners = [_key(parents[-1])] if parents else split_name(source.offer.name)
    return {stem + _key(last) for owner in owners for stem in (owner, owner.removesuffix("s"))}

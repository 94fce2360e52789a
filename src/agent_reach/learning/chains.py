"""Which reads can give which skills an argument, and the arguments that none can give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Finding
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.language.text import split_name
from agent_reach.planning.arguments.profile import PROSE, Field
from agent_reach.planning.shapes import fits, required_of, single_values
from agent_reach.planning.supply import Supply, cannot_be_typed

_ID_WORDS = {"id", "no", "num", "number", "code", "key", "ref"}
_MISSPELT = 0.85


@dataclass(frozen=True)
class Link:
    source: Offer
    path: tuple[str, ...]
    """In the source's output, with `*` where it passes through a list."""
    target: Offer
    argument: str


def named(offer: Offer) -> str:
    return f"{offer.agent_id}/{offer.name}"


def links_to(offer: Offer, argument: str, supply: Supply) -> list[Link]:
    """As the planner has it: no write supplies a value, nor does a skill that needs that value itself."""
    field = fields_of(offer.skill.input_schema).get(argument, {})
    ways = [
        (source.offer, source.path)
        for source in supply.sources(argument, field)
        if not source.offer.writes and argument not in required_of(source.offer.skill.input_schema)
    ]
    entities = supply.atlas.entities
    if offer in supply.atlas.words and (kind := entities.needs.get(offer, {}).get(argument)):
        ways += [(outlet.offer, outlet.path) for outlet in entities.outlets.get(kind, ()) if fits(outlet.field, field)]
    return [Link(source, path, offer, argument) for source, path in dict.fromkeys(ways) if source is not offer]


def gaps(offers: Sequence[Offer], supply: Supply) -> Iterator[Finding]:
    """Of the required arguments that no skill supplies."""
    outputs = [
        (offer, path, field)
        for offer in offers
        if not offer.writes
        for path, field in single_values(offer.skill.output_schema)
        if path[-1] not in required_of(offer.skill.input_schema)
    ]
    for offer in offers:
        for name in required_of(offer.skill.input_schema):
            if links_to(offer, name, supply):
                continue
            wanted = fields_of(offer.skill.input_schema).get(name, {})
            yield from _unsupplied(offer, name, wanted)
            for source, path, given in outputs:
                if source is not offer and (why := _near_miss(name, wanted, path[-1], given)):
                    yield Finding(level="warning", check="chains", skills=[named(source), named(offer)], message=why)
                    break


def _unsupplied(offer: Offer, name: str, field: Schema) -> Iterator[Finding]:
    if cannot_be_typed(field):
        message = (
            f"nothing can supply {name!r}: a request cannot hold it, and no reading skill's output fits it. "
            "Declare its fields in the `output_schema` of the skill that gives it."
        )
        yield Finding(level="problem", check="chains", skills=[named(offer)], message=message)
    elif not _recognisable(name, field) and not any(name in (example.args or ()) for example in offer.skill.examples):
        message = (
            f"no skill supplies {name!r}, and nothing says what it looks like in a request. "
            "Give it a `pattern` or known values, or add examples with `args`."
        )
        yield Finding(level="warning", check="chains", skills=[named(offer)], message=message)


def _recognisable(name: str, schema: Schema) -> bool:
    """Anything but bare text, which only a quotation or its place in the request would mark."""
    field = Field(name, schema, [], required=True)
    return field.shape != "text" or bool(field.known or field.pattern or field.keys & PROSE)


def _near_miss(name: str, wanted: Schema, output: str, given: Schema) -> str | None:
    ours, theirs = split_name(name), split_name(output)
    if ours == theirs and not fits(given, wanted):
        have, want = (" or ".join(sorted(types_of(field))) for field in (given, wanted))
        return f"the first gives {output!r} as {have}, and the second takes it as {want}. Give both one type."
    if ours != theirs and len(ours) == len(theirs) > 1 and all(map(_same_word, ours, theirs)):
        return f"the first gives {output!r}, and the second needs {name!r}. If they are one thing, give both one name."
    return None


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    abbreviates = len(short) > 2 and long.startswith(short)
    return abbreviates or {one, other} <= _ID_WORDS or SequenceMatcher(None, one, other).ratio() >= _MISSPELT

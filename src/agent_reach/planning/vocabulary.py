"""How strongly each word speaks for a skill, or for one list in its output."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.planning.entities import Outlet
from agent_reach.planning.shapes import records_in, required_of
from agent_reach.planning.terms import listed, stem, stems

Weights = dict[str, float]

NAMED = 1.0
_HELD = 0.7
DESCRIBED = 0.6
_NESTED_IN_FEW = 0.55
NESTED = 0.4
_FEW_FIELDS = 5
PERSON = "#person"
WHO = "#who"


@dataclass(frozen=True)
class Vocabulary:
    name: frozenset[str]
    inputs: frozenset[str]
    """The words of its required arguments' names."""
    purpose: Weights
    """Its name, description and required arguments."""
    reply: Weights
    """These, and what its output holds."""
    focused: bool
    """Its reply is about one matter, so each word of it says more than one of thirty fields does."""


def vocabulary_of(offer: Offer, outlets: Iterable[Outlet]) -> Vocabulary:
    skill = offer.skill
    name = frozenset(stems(skill.name))
    inputs = [(key, fields_of(skill.input_schema).get(key, {})) for key in required_of(skill.input_schema)]
    choices = [word for _, field in inputs for value in field.get("enum", ()) for word in stems(str(value))]
    purpose = strongest(dict.fromkeys(name, NAMED), dict.fromkeys([*stems(skill.description), *choices], DESCRIBED))
    focused = len(fields_of(skill.output_schema)) <= _FEW_FIELDS
    top, nested = (NAMED, _NESTED_IN_FEW) if focused else (_HELD, NESTED)
    held = [
        dict.fromkeys(_words(record, kinds=bool(path)), (nested if _is_small(record) else NESTED) if path else top)
        for path, record in records_in(skill.output_schema)
    ]
    kinds = [_kind(each, top if "*" in each.path else nested, PERSON, WHO) for each in outlets if each.is_own]
    both = {word: NAMED for word in purpose if held and word in held[0]}
    taken = frozenset(word for key, field in inputs for word in stems(f"{key} {field.get('title', '')}"))
    return Vocabulary(name, taken, purpose, strongest(purpose, both, *held, *kinds), focused)


def outlet_words(outlet: Outlet) -> Weights:
    holders = [word for part in outlet.path[:-1] if part not in listed("containers") for word in stems(part)]
    kinds = [word for field in fields_of(outlet.record).values() for word in _categories(field)]
    return strongest(dict.fromkeys(holders, NAMED), dict.fromkeys(kinds, NESTED), _kind(outlet, NAMED, PERSON))


def is_person(entity: str) -> bool:
    return entity in map(stem, listed("people"))


def strongest(*weights: Weights) -> Weights:
    merged: Weights = {}
    for each in weights:
        for word, weight in each.items():
            merged[word] = max(weight, merged.get(word, 0))
    return merged


def _is_small(record: Schema) -> bool:
    return len(fields_of(record)) <= 2 * _FEW_FIELDS


def _kind(outlet: Outlet, weight: float, *people: str) -> Weights:
    return dict.fromkeys([outlet.entity, *(people if is_person(outlet.entity) else ())], weight)


def _words(record: Schema, *, kinds: bool) -> Iterator[str]:
    for name, field in fields_of(record).items():
        if name not in listed("containers"):
            yield from stems(name)
        if kinds:
            yield from _categories(field)


def _categories(field: Schema) -> Iterator[str]:
    return (word for value in field.get("examples", ())[:20] if isinstance(value, str) for word in stems(value))

"""The few skills that the model is shown. Their number does not grow with the registry."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.schema import fields_of
from agent_reach.planning.clauses import message, pieces
from agent_reach.planning.planner import Planner
from agent_reach.planning.shapes import takes_results
from agent_reach.registry.registry import Registry

MOST_LIKELY = 5
MOST_SUPPLIERS = 3
MOST_OPEN_ENDED = 6
_MOST_PIECES = 8
_WORTH_SHOWING = 0.03
_WRITE_WORTH_SHOWING = 0.1


def candidates(
    planner: Planner, registry: Registry, text: str, guesses: Sequence[Plan], allowed: Callable[[Offer], bool]
) -> list[Offer]:
    """Blocks. Open-ended skills come first and in one order, so that a server can reuse that part of its work."""
    parts = [text[slice(*piece.span)] for piece in pieces(text, (), message(text))[:_MOST_PIECES]]
    rankings = [
        [
            one.offer
            for one in planner.router.route(part, allowed).candidates
            if one.probability >= (_WRITE_WORTH_SHOWING if one.offer.writes else _WORTH_SHOWING)
        ]
        for part in dict.fromkeys([text, *parts])
    ]
    guessed = [offer for plan in guesses for step in plan.steps if (offer := registry.find(step)) and allowed(offer)]
    ranked = chain(guessed, filter(None, chain.from_iterable(zip_longest(*rankings))))
    likely = list(islice(dict.fromkeys(one for one in ranked if not one.skill.open_ended), MOST_LIKELY))
    suppliers = [one for one in dict.fromkeys(_suppliers(planner, likely)) if one not in likely and allowed(one)]
    open_ended = list(filter(allowed, registry.open_ended))
    if len(open_ended) > MOST_OPEN_ENDED:
        nearest = [one.offer for one in planner.router.route(text, set(open_ended).__contains__).candidates]
        agents = {offer.agent_id for offer in (*guessed, *likely, *nearest)}  # a loop is found by its agent's tools
        open_ended.sort(
            key=lambda offer: (offer.agent_id not in agents, not offer.skill.routed, not takes_results(offer))
        )
    return [*open_ended[:MOST_OPEN_ENDED], *likely, *suppliers[:MOST_SUPPLIERS]]


def _suppliers(planner: Planner, offers: Sequence[Offer]) -> Iterator[Offer]:
    """For each required argument, the read that gives it and needs the fewest ids itself."""
    for offer in offers:
        fields = fields_of(offer.skill.input_schema)
        for name in (offer.skill.input_schema or {}).get("required", ()):
            sources = (source.offer for source in planner.supply.sources(name, fields.get(name, {})))
            able = [one for one in sources if not one.writes and name not in fields_of(one.skill.input_schema)]
            yield from sorted(able, key=_ids_needed)[:1]


def _ids_needed(offer: Offer) -> int:
    return sum("pattern" in field for field in fields_of(offer.skill.input_schema).values())

"""The skill that a clause asks for: the router's choice, checked against the schemas."""

from dataclasses import dataclass, replace

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.explanation import Candidate, Route
from agent_reach.planning.chaining import Call, Chainer, is_firm
from agent_reach.planning.clauses import Span
from agent_reach.routing.router import Router, Routing

_ONE_OF_TWO = 0.75
"""The schemas may choose between two skills only when it is this likely that one of them is right."""


@dataclass(frozen=True)
class Clause:
    span: Span
    text: str
    routing: Routing

    @property
    def offer(self) -> Offer:
        return self.routing.candidates[0].offer

    def route(self) -> Route:
        return Route(
            text=self.text,
            verdict=self.routing.verdict,
            domains={domain: round(probability, 4) for domain, probability in self.routing.domains},
            candidates=[
                Candidate(skill=one.offer.name, agent_id=one.offer.agent_id, probability=round(one.probability, 4))
                for one in self.routing.candidates
            ],
            dropped=[offer.name for offer in self.routing.dropped],
        )


class Goals:
    def __init__(self, text: str, router: Router, chainer: Chainer) -> None:
        self._text = text
        self._router = router
        self._chainer = chainer
        self._clauses: dict[Span, Clause] = {}

    def clause(self, span: Span) -> Clause:
        if span not in self._clauses:
            text = self._text[slice(*span)]
            routing = self._router.route(text, lambda offer: not self._chainer.read(offer, span).refused)
            self._clauses[span] = Clause(span, text, self._settled(routing, span))
        return self._clauses[span]

    def _settled(self, routing: Routing, span: Span) -> Routing:
        """Break a tie by the schemas: one skill's plan has the other as a step, or alone can use a value given."""
        if routing.verdict != "ambiguous" or len(routing.candidates) < 2:
            return routing
        first, second, *rest = routing.candidates
        if first.probability + second.probability < _ONE_OF_TWO:
            return routing
        for goal, rival in ((first, second), (second, first)):
            ours, theirs = (self._chainer.call(scored.offer, span) for scored in (goal, rival))
            contains = rival.offer in [call.offer for call in ours.chain()]
            if not goal.offer.writes and (contains or _recognised(ours) > _recognised(theirs)):
                return replace(routing, verdict="routed", candidates=(goal, rival, *rest))
        return routing


def _recognised(call: Call) -> set[int]:
    return {position for found in call.found() if is_firm(found) for position in range(found.start, found.end)}

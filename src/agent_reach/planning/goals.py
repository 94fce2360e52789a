"""The skill that a clause asks for: the router's choice, checked against the schemas."""

from dataclasses import dataclass, replace

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.explanation import Candidate, Route
from agent_reach.planning.calls import Call, is_firm
from agent_reach.planning.chaining import Chainer
from agent_reach.planning.spans import Span
from agent_reach.planning.terms import listed
from agent_reach.planning.trails import Trail, is_clear
from agent_reach.routing.router import Router, Routing, Scored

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
            routing = self._claimed(self._settled(routing, span), span)
            self._clauses[span] = Clause(span, text, self._passed(self._trailed(routing, span), span))
        return self._clauses[span]

    def _trailed(self, routing: Routing, span: Span) -> Routing:
        """A request that takes several steps speaks of them all, so the router's choice may be any one of them."""
        odds = {scored.offer: scored.probability for scored in routing.candidates}
        if not odds:
            return routing
        chosen = routing.candidates[0].offer
        # Examples teach the router more than the words of a schema can tell, and a write is never inferred.
        trusted = chosen.writes or bool(chosen.skill.examples)
        if (trusted and self._is_whole(chosen, span)) or not (survey := self._chainer.survey(span, odds)):
            return routing
        scout, follower = survey
        if trusted:
            trails = scout.trails(chosen) if self._chainer.call(chosen, span).missing else scout.beyond(chosen)
        else:
            trails = scout.trails()
        if not trails or not self._improves(trails[0], chosen, span):
            return routing
        best = trails[0]
        sure = is_clear(trails) and (trusted or not best.unexplained)
        self._chainer.adopt(follower.call(best, sure=sure), span)
        if trusted and best.goal is chosen:
            return routing
        verdict = routing.verdict
        if sure or (best.hops and len(best.read) > len(best.unexplained)):
            verdict = "routed"
        elif verdict == "routed" and best.goal is not chosen:
            verdict = "ambiguous"
        others = [scored for scored in routing.candidates if scored.offer is not best.goal]
        return replace(routing, verdict=verdict, candidates=(self._scored(best.goal, routing, span), *others))

    def _passed(self, routing: Routing, span: Span) -> Routing:
        """In "the balance of the parcel's recipient", the router's choice may be only a step on the way."""
        if routing.verdict != "routed":
            return routing
        first = routing.candidates[0].offer
        if first.writes or not first.skill.examples or not (goals := self._chainer.beyond(first, span)):
            return routing
        named = (self._scored(goal, routing, span) for goal in goals[: len(routing.candidates)])
        ranked = sorted(named, key=lambda one: -one.probability)
        return replace(routing, verdict="ambiguous", candidates=(*ranked, routing.candidates[0]))

    def _scored(self, offer: Offer, routing: Routing, span: Span) -> Scored:
        if known := next((one for one in routing.candidates if one.offer is offer), None):
            return known
        alone = self._router.route(self._text[slice(*span)], lambda each: each is offer)
        return Scored(offer, alone.candidates[0].probability)

    def _is_whole(self, chosen: Offer, span: Span) -> bool:
        """Whether no trail could lead to the skill, or on from it, so that the search for one would be wasted."""
        chainer = self._chainer
        return not chainer.is_linked(chosen) or not (
            chainer.call(chosen, span).missing or chainer.leads_on(chosen, span)
        )

    def _improves(self, trail: Trail, chosen: Offer, span: Span) -> bool:
        """Whether the trail does what the router's choice, called directly, leaves undone."""
        direct = self._chainer.call(chosen, span)
        if not trail.hops and trail.goal is not chosen:
            return bool(direct.missing and trail.read)
        if not any("*" in hop.outlet.path for hop in trail.hops):
            reads_more = not trail.unexplained and (bool(trail.titles) or not direct.found())
            onward = bool(trail.hops or trail.titles) or any(term.text in listed("most") for term in trail.read)
            return (bool(direct.missing) or (reads_more and onward)) and not chosen.skill.examples
        return self._chainer.is_linked(chosen) or (bool(trail.titles) and not direct.found())

    def _claimed(self, routing: Routing, span: Span) -> Routing:
        """A known value outweighs the router where the clause has no word or value for the skill that it chose."""
        if len(routing.candidates) < 2 or not self._chainer.is_unnamed(routing.candidates[0].offer, span):
            return routing
        first, *rest = routing.candidates
        ours = _recognised(self._chainer.call(first.offer, span))
        readers = (one for one in rest if not one.offer.writes)
        claimants = [one for one in readers if _recognised(self._chainer.call(one.offer, span)) > ours]
        if len(claimants) != 1 or routing.verdict == "no_route":
            return routing
        others = (one for one in routing.candidates if one is not claimants[0])
        return replace(routing, verdict="ambiguous", candidates=(*claimants, *others))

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

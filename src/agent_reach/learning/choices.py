"""A planner that goes by what a person chose, and leaves out the skills that are on standby or down."""

import copy
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import cast

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case
from agent_reach.planning.planner import Planner
from agent_reach.routing.router import Router, Routing


class _Steered:
    def __init__(
        self, router: Router, choices: Sequence[Case], passed_over: Collection[Offer], down: Collection[Offer]
    ) -> None:
        self._down = down
        self._router = router
        self._choices = choices
        self._passed_over = passed_over

    def __getattr__(self, name: str) -> object:
        return getattr(self._router, name)

    def route(self, text: str, admits: Callable[[Offer], bool] = lambda offer: True) -> Routing:
        routing = self._router.route(text, lambda offer: offer not in self._passed_over and admits(offer))
        if routing.candidates and (best := routing.candidates[0].offer) in self._down:
            dropped = (*routing.dropped, best) if routing.verdict != "no_route" else routing.dropped
            others = tuple(scored for scored in routing.candidates if scored.offer not in self._down)
            return replace(routing, verdict="no_route", candidates=others, dropped=dropped, confidence=0)
        if routing.verdict == "routed":
            choices = [choice for choice in self._choices if choice.text == text]
        else:  # the planner routes a clause's pieces, and the person saw the clause
            choices = [choice for choice in self._choices if text in choice.text]
        for choice in choices:
            chosen = [
                c for c in routing.candidates if (c.offer.name, c.offer.agent_id) == (choice.skill, choice.agent_id)
            ]
            if chosen and (choice.text == text or routing.verdict == "ambiguous"):
                return replace(routing, verdict="routed", candidates=tuple(chosen))
        return routing


def steered(
    planner: Planner, choices: Sequence[Case], passed_over: Collection[Offer], down: Collection[Offer]
) -> Planner:
    if not (choices or passed_over or down):
        return planner
    planner = copy.copy(planner)
    planner.router = cast(Router, _Steered(planner.router, choices, passed_over, down))
    return planner

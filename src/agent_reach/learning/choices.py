"""A planner that goes by what a person chose, for the clauses that they chose for."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case
from agent_reach.planning.planner import Planner
from agent_reach.routing.router import Router, Routing


class _Chosen:
    def __init__(self, router: Router, choices: Sequence[Case]) -> None:
        self._router = router
        self._choices = choices

    def __getattr__(self, name: str) -> object:
        return getattr(self._router, name)

    def route(self, text: str, admits: Callable[[Offer], bool] = lambda offer: True) -> Routing:
        routing = self._router.route(text, admits)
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


def with_choices(planner: Planner, choices: Sequence[Case]) -> Planner:
    if not choices:
        return planner
    planner = copy.copy(planner)
    planner.router = cast(Router, _Chosen(planner.router, choices))
    return planner

"""Why a request was routed as it was."""

from collections.abc import Iterable
from typing import Literal

from agent_reach.contracts.event import Event
from agent_reach.contracts.model import Model
from agent_reach.contracts.plan import Plan

Verdict = Literal["routed", "ambiguous", "no_route"]


class Candidate(Model):
    skill: str
    agent_id: str
    probability: float


class Route(Model):
    """The routing of one clause."""

    text: str
    verdict: Verdict
    domains: dict[str, float]
    candidates: list[Candidate]
    dropped: list[str]
    """Skills whose schema the clause contradicts."""


class Explanation(Model):
    routes: list[Route]
    plan: Plan


def routes_in(events: Iterable[Event]) -> list[Route]:
    """The latest of each clause, since a run is routed again after a choice."""
    return list({e.data["text"]: Route.model_validate(e.data) for e in events if e.kind == "route"}.values())

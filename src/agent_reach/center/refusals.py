"""What becomes of a request that was not routed."""

from collections.abc import Mapping

from agent_reach.answers import questions
from agent_reach.answers.replies import say
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run
from agent_reach.planning.planner import Understanding
from agent_reach.registry.registry import Registry

_WORTH_OFFERING = 0.05
"""A candidate is put to the person when it is at least this likely, relative to the best one."""


def unrouted(
    run: Run, understanding: Understanding, registry: Registry, down: Mapping[str, str]
) -> tuple[Run, Status, str]:
    scored = understanding.weakest.routing.candidates
    if understanding.verdict == "ambiguous":
        scored = tuple(one for one in scored if one.probability >= _WORTH_OFFERING * scored[0].probability)
    run = run.but(candidates=[(candidate.offer.name, candidate.probability) for candidate in scored])
    offers = [candidate.offer for candidate in scored]
    if understanding.verdict != "ambiguous":
        for agent_id in (offer.agent_id for offer in understanding.weakest.routing.dropped if offer.agent_id in down):
            return run, Status.NO_ROUTE, say(run.language, "unhealthy", agent=agent_id, reason=down[agent_id])
        return run, Status.NO_ROUTE, questions.no_route(offers, registry, run.language)
    route = understanding.weakest.route()
    run = run.but(unsettled=route.model_copy(update={"candidates": route.candidates[: len(scored)]}))
    return run, Status.AMBIGUOUS, questions.ambiguous(offers, run.language)

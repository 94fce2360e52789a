"""The scheduler, fed from a recording."""

from collections.abc import Mapping, Sequence

from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.references import UnresolvedError, dependencies
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.user import User
from agent_reach.execution.arguments import arguments_of, is_due
from agent_reach.execution.journal import MemoryJournal
from agent_reach.execution.scheduler import schedule
from agent_reach.gateway.permissions import bound
from agent_reach.registry.registry import Registry

NO_RECORD = "no such call is on record"


async def step_through(plan: Plan, recorded: Sequence[Outcome], registry: Registry, user: User | None) -> list[Outcome]:
    unused = list(recorded)

    async def perform(step: Step, earlier: Mapping[int, Outcome]) -> Outcome:
        try:
            runs = all(earlier[need].status == "ok" for need in dependencies(step)) and is_due(step, earlier)
            offer = registry.offer_for(step)
            arguments = bound(arguments_of(step, offer.skill, earlier), offer, user) if runs else {}
        except (UnresolvedError, ValueError):
            arguments = {}
        same = [outcome for outcome in unused if (outcome.skill, outcome.arguments) == (step.skill, arguments)]
        if not same:
            fields = {"step_id": step.step_id, "skill": step.skill, "arguments": arguments}
            return Outcome(status="skipped", message=NO_RECORD, **fields)
        unused.remove(found := min(same, key=lambda outcome: outcome.step_id != step.step_id))
        return found.model_copy(update={"step_id": step.step_id})

    outcomes = await schedule(plan.steps, {}, MemoryJournal(), perform)
    return [outcomes[step.step_id] for step in plan.steps]

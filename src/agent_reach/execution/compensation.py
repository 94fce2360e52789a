"""Undoes a run's writes, the last first."""

from agent_reach.context.turns import is_identifier
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.plan import Step
from agent_reach.contracts.result import Outcome
from agent_reach.errors import PlanError
from agent_reach.execution.calls import Call, key_of, taken_from
from agent_reach.execution.pins import pinned
from agent_reach.execution.work import Work


def undo_key(run_id: str, step_id: int) -> str:
    return f"{key_of(run_id, step_id)}-undo"


async def unwind(work: Work) -> None:
    """Each undo has an intent of its own, so doing this again after a crash repeats none."""
    ended, steps = work.run.ended, {step.step_id: step for step in work.run.plan.steps}
    written = [outcome for outcome in ended.values() if outcome.wrote and outcome.undo is None]
    for outcome in sorted(written, key=lambda outcome: outcome.ended_at, reverse=True):
        reply = await _undo(work, steps[outcome.step_id], outcome)
        undone = reply is not None and reply.took_effect
        state = "standing" if reply is None else "undone" if undone else "failed"
        message = (reply.message or reply.status) if reply and not undone else ""
        ended[outcome.step_id] = outcome.model_copy(update={"undo": state, "undo_message": message})
        work.trace.emit("undo", {"skill": outcome.skill, "status": state, "message": message}, step_id=outcome.step_id)
    work.run = work.run.with_outcomes(ended)


async def _undo(work: Work, step: Step, outcome: Outcome) -> Reply | None:
    approved = pinned(work.run).offer_for(step)
    if approved.skill.compensate is None:
        return None
    try:
        offer = work.registry.beside(approved, approved.skill.compensate)
    except PlanError as error:
        return Reply.failed(str(error))
    # The target says which record it made. An output called `amount` may well be a balance, and not what was paid.
    made = {name: value for name, value in outcome.output.items() if name.lower() == "id" or is_identifier(name)}
    arguments = taken_from(outcome.output | outcome.arguments | made, offer)
    run_id, step_id = work.run.run_id, step.step_id
    return await Call(work, step_id, offer, arguments, undo_key(run_id, step_id), undoes=key_of(run_id, step_id)).make()

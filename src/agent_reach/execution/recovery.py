"""Picks a stored run up: after a decision, a restart or a crash."""

from functools import partial

from agent_reach.answers.replies import say
from agent_reach.contracts.references import awaited
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run
from agent_reach.execution.leg import without_held, workflow_id
from agent_reach.execution.privacy import to_recover
from agent_reach.execution.steps import trace_step
from agent_reach.execution.work import Work

MOST_CRASHES = 3
_UNWINDING = -1


async def take_over(work: Work, *, crashed: bool) -> bool:
    """Claim the run, with all that its last leg recorded. False if it must wait for a person instead."""
    run = work.run
    if run.underway:
        async with work.engine() as workflows:
            recorded = await work.patiently(partial(workflows.recorded, workflow_id(run)))
        steps = {step.step_id: step for step in run.plan.steps}
        for outcome in recorded:
            trace_step(work, steps[outcome.step_id], outcome)
        run = without_held(run, run.ended | {outcome.step_id: outcome for outcome in recorded})
        work.trace.emit("recovered", {"crashed": crashed, "steps_ended": sorted(run.ended)})
        if crashed:
            run = run.but(crashes={step_id: run.crashes.get(step_id, 0) + 1 for step_id in _in_flight(run)})
    run = to_recover(run).but(leg=run.leg + 1, underway=True)
    if culprits := [step_id for step_id, count in run.crashes.items() if count >= MOST_CRASHES]:
        skills = ", ".join(step.skill for step in run.plan.steps if step.step_id in culprits) or "undo"
        answer = say(run.language, "crashes", count=MOST_CRASHES, skills=skills, run=run.run_id[:8])
        work.run = run.but(status=Status.STALLED, final_answer=answer, waits_for="crashes")
        return False
    work.run = run
    await work.save()
    return True


def _in_flight(run: Run) -> list[int]:
    ended = run.ended.keys()
    ready = [step.step_id for step in run.plan.steps if step.step_id not in ended and awaited(step) <= ended]
    return ready or [_UNWINDING]

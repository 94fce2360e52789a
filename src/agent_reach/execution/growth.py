"""A running plan gains steps: the call that a handler paused for, or what the supervisor adds."""

from typing import Any

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.plan import Origin, Plan, Step
from agent_reach.contracts.references import ancestry, awaited
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.run import Run
from agent_reach.contracts.schema import with_defaults
from agent_reach.errors import PlanError
from agent_reach.execution.calls import CANCELLED
from agent_reach.execution.steps import trace_step
from agent_reach.execution.work import Work
from agent_reach.gateway.permissions import bound, denial, nested_denial
from agent_reach.planning.validation import validate


def is_paused(run: Run) -> bool:
    return any(outcome.status == "paused" for outcome in run.result.outcomes)


def grow(work: Work, plan: Plan) -> None:
    """What has ended stays as it is. The rest passes the checks before a write anew, and no earlier consent counts."""
    run = work.run
    work.run = run.but(
        plan=plan,
        fixed=sorted(run.ended),
        cleared=False,
        cleared_before=run.may_have_written,
        consent=None,
        warned=None,
        leg=run.leg + run.cleared,
    )
    work.forget_plan()
    work.trace.note_plan(plan)


def take_up_pauses(work: Work) -> None:
    """Each proposed call becomes a step, and the step that paused is to be made again after it."""
    run, ended = work.run, work.run.ended
    plan, memos, ancestors = run.plan, dict(run.memos), ancestry(run.plan, awaited)
    paused = {step_id: outcome for step_id, outcome in ended.items() if outcome.status == "paused"}
    ended = {n: outcome for n, outcome in ended.items() if n not in paused and not ancestors[n] & paused.keys()}
    for step in (step for step in run.plan.steps if step.step_id in paused):
        outcome, stopped = paused[step.step_id], work.cancelled.is_set()
        assert outcome.pause is not None
        try:
            if stopped:
                raise PlanError(CANCELLED)
            plan, memos[step.step_id] = _with_proposal(plan, step, outcome, work), outcome.pause.memo
        except PlanError as error:
            changes = {"status": "skipped" if stopped else "failed", "message": str(error), "pause": None}
            ended[step.step_id] = outcome.model_copy(update=changes)
            trace_step(work, step, ended[step.step_id])
    work.run = run.but(memos=memos).with_outcomes(ended)
    if plan is not run.plan:
        grow(work, plan)


def _made_before(run: Run, offer: Offer, arguments: dict[str, Any]) -> int | None:
    """The step of this run that made this very call. Its outcome is given again, and the call is not."""
    same = {step.step_id for step in run.plan.steps if (step.agent_id, step.skill) == (offer.agent_id, offer.name)}
    made = (o for o in run.result.outcomes if o.step_id in same and o.status == "ok" and o.undo is None)
    return next((o.step_id for o in made if o.arguments == bound(arguments, offer, run.user)), None)


def _with_proposal(plan: Plan, step: Step, outcome: Outcome, work: Work) -> Plan:
    assert outcome.pause is not None
    registry, arguments = work.registry, outcome.pause.arguments
    caller = registry.offer_for(step)
    offer = registry.beside(caller, outcome.pause.skill)
    if refusal := nested_denial(caller, offer, registry.agent(offer.agent_id)):
        raise PlanError(refusal)
    if step.for_each or outcome.fallback or denial(offer, work.run.user):
        raise PlanError(f"{step.skill} may not propose {offer.name} here")
    place, given = plan.steps.index(step), with_defaults(arguments, offer.skill.input_schema)
    if (made := _made_before(work.run, offer, given)) is not None:
        if len(step.after) >= work.services.settings.limits.max_plan_steps:
            raise PlanError(f"{step.skill} keeps proposing a call that has been made")
        again = step.model_copy(update={"after": [*step.after, made]})
        return plan.model_copy(update={"steps": [*plan.steps[:place], again, *plan.steps[place + 1 :]]})
    proposed = Step(
        step_id=max(one.step_id for one in plan.steps) + 1,
        skill=offer.name,
        agent_id=offer.agent_id,
        params=arguments,
        origins=dict.fromkeys(arguments, Origin(kind="model", detail=step.skill)),
        by_model=True,
    )
    again = step.model_copy(update={"after": [*step.after, proposed.step_id]})
    steps = [*plan.steps[:place], proposed, again, *plan.steps[place + 1 :]]
    return validate(plan.model_copy(update={"steps": steps}), registry, work.services.settings.limits)

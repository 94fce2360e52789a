"""Once a plan of the model's has run: finish, or plan on, within a limit and only while there is progress."""

from time import monotonic

from agent_reach.answers.replies import say
from agent_reach.contracts.plan import Step
from agent_reach.contracts.run import Run, Supervision
from agent_reach.contracts.values import digest
from agent_reach.errors import ModelError, PlanError
from agent_reach.execution.arguments import as_earlier
from agent_reach.execution.growth import grow
from agent_reach.execution.privacy import outcome_as_stored
from agent_reach.execution.work import Work
from agent_reach.planning.dialogue.recall import with_filters
from agent_reach.planning.model.briefing import Briefing
from agent_reach.planning.model.planner import review


async def replanned(work: Work) -> bool:
    """True if the plan has gained steps."""
    run, settings = work.run, work.services.models.settings
    state = run.supervision
    if state is None or state.reviewed == len(run.plan.steps) or work.cancelled.is_set() or _needs_a_person(work):
        return False
    missed = any(outcome.status != "ok" or outcome.output.get("rows") == [] for outcome in run.counted)
    if state.complete and not missed and settings.review == "doubt":
        return False
    _note(work, reviewed=len(run.plan.steps))
    if state.replans and not _has_progressed(run):
        return _stop(work, "no_progress")
    if state.replans >= settings.max_replans:
        return _stop(work, "replan_limit")
    try:
        with work.budget:
            counsel = work.counsel(monotonic() + work.budget.left_s)
            draft = await review(counsel, briefing := await _briefing(work, state))
    except (ModelError, PlanError) as error:
        return _stop(work, "not_reviewed", reason=" ".join(str(error).split()))
    if draft.repeats or draft.plan.missing:
        return _stop(work, "no_progress")
    if draft.left_out:
        work.run = work.run.but(notes=[*work.run.notes, say(run.language, "left_out", words=draft.left_out)])
    if len(draft.plan.steps) == len(run.plan.steps):
        work.trace.emit("supervisor", {"verdict": "finished"})
        return False
    work.trace.emit("supervisor", {"verdict": "replanned"})
    filters = [one for one in (*briefing.context.filters, *run.filters) if one not in run.withdrawn]
    added = draft.plan.model_copy(update={"steps": draft.plan.steps[len(run.plan.steps) :]})
    new, ended = with_filters(added, filters, work.registry).steps, run.ended
    for step in run.plan.steps:
        if (outcome := ended.get(step.step_id)) and outcome.status != "ok" and not outcome.replanned:
            # Any read may make up for a read. Only the same skill makes up for a write that was not made.
            writes = work.registry.offer_for(step).writes
            instead = [other.step_id for other in new if not writes or other.skill == step.skill]
            ended[step.step_id] = outcome.model_copy(update={"replanned": instead})
            _note(work, **({} if instead else {"unfinished": True}))
    work.run = work.run.with_outcomes(ended)
    _note(work, replans=state.replans + 1, complete=draft.complete)
    grow(work, draft.plan.model_copy(update={"steps": [*run.plan.steps, *new]}))
    return True


def _note(work: Work, **changes: object) -> None:
    assert work.run.supervision is not None
    work.run = work.run.but(supervision=work.run.supervision.model_copy(update=changes))


def _needs_a_person(work: Work) -> bool:
    """A question, a refusal or a write that went wrong is not for the model to find a way around."""
    steps = {step.step_id: step for step in work.run.plan.steps}
    for outcome in work.run.result.outcomes:
        offer = work.registry.find(steps[outcome.step_id])
        if offer is None or outcome.status in ("needs_input", "declined", "unknown_outcome", "paused"):
            return True
        if outcome.status == "failed" and offer.skill.effect != "read":
            return True
    return False


def _has_progressed(run: Run) -> bool:
    outputs = {outcome.step_id: digest(outcome.output) for outcome in run.result.outcomes if outcome.status == "ok"}
    return bool(set(outputs.values()) - {output for step_id, output in outputs.items() if step_id in run.fixed})


def _stop(work: Work, why: str, **values: str) -> bool:
    work.trace.emit("supervisor", {"verdict": why, **values})
    if why != "no_progress" and work.run.supervision and not work.run.supervision.complete:
        _note(work, unfinished=True)
    work.run = work.run.but(notes=[*work.run.notes, say(work.run.language, why, **values)])
    return False


async def _briefing(work: Work, state: Supervision) -> Briefing:
    run, registry = work.run, work.registry
    offers = (registry.find(Step(step_id=0, skill=name, agent_id=agent_id)) for agent_id, name in state.candidates)
    steps = {step.step_id: step for step in run.plan.steps}
    return Briefing(
        request=run.request,
        offers=list(filter(None, offers)),
        context=await work.conversation.snapshot(),
        registry=registry,
        limits=work.services.settings.limits,
        so_far=run.plan,
        results=[as_earlier(steps[outcome.step_id], outcome_as_stored(outcome)) for outcome in run.result.outcomes],
    )

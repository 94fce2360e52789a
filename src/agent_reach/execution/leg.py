"""Takes a run as far as it can go without a person: to its end, or to its next wait."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from agent_reach.answers import outcomes as answers
from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import ancestry, awaited
from agent_reach.contracts.result import Outcome, Status
from agent_reach.contracts.run import Run, Wait
from agent_reach.execution import approval
from agent_reach.execution.clearance import is_denied, needs_approval
from agent_reach.execution.compensation import unwind
from agent_reach.execution.growth import grow, is_paused, take_up_pauses
from agent_reach.execution.pins import can_run, pinned, pins_of
from agent_reach.execution.scheduler import schedule
from agent_reach.execution.steps import in_memory, perform
from agent_reach.execution.work import Work
from agent_reach.registry.registry import Registry


def workflow_id(run: Run) -> str:
    return f"{run.run_id}/{run.leg}"


def workflow_ids(run: Run) -> list[str]:
    return [f"{run.run_id}/{leg}" for leg in range(1, run.leg + 1)] if run.may_have_written else []


def without_held(run: Run, ended: Mapping[int, Outcome]) -> Run:
    """Steps after a write whose outcome is unknown, or after one that needs a sign-in, have not ended: they wait."""
    lost = {step_id for step_id, outcome in ended.items() if outcome.status == "unknown_outcome" or outcome.sign_in}
    ancestors = ancestry(run.plan, awaited) if lost else {}
    return run.with_outcomes({n: outcome for n, outcome in ended.items() if not ancestors.get(n, set()) & lost})


async def advance(work: Work, *, stored: bool) -> None:
    """Leaves `work.run` as it is to be saved. With `stored`, the run is journalled whatever its steps are."""
    # A process that lacks an agent still gives an account of the run, from the skills as they were.
    known = work.registry if not work.run.revision or can_run(work.run, work.registry) else pinned(work.run)
    while True:
        if is_paused(work.run):
            take_up_pauses(work)
        waits = await _make_steps(work, known, stored=stored)
        if is_paused(work.run) and not _is_in_doubt(work.run):
            continue
        if waits:
            return
        if len(approval.due(work.run, known)) == len(work.run.ended) < len(work.run.plan.steps) and not (
            _is_in_doubt(work.run) or any(outcome.sign_in for outcome in work.run.result.outcomes)
        ):
            grow(work, work.run.plan)
            continue
        if not work.run.supervision:
            break
        from agent_reach.execution.supervisor import replanned  # it loads the planner, which a plan file never needs

        if not await replanned(work):
            break
    seen = {outcome.status for outcome in work.run.counted if outcome.step_id not in work.run.absorbed}
    if work.cancelled.is_set() and not work.run.ending:
        work.run = work.run.but(ending=Status.CANCELLED)
    if "unknown_outcome" not in seen and (work.run.ending or seen & {"failed", "declined"}):
        await unwind(work)
    work.run, faults = concluded(work.run, known, work.services.settings.inbox)
    if work.run.waits_for == "sign_in":
        ttl_s = work.services.settings.limits.approval_ttl_s
        work.run = work.run.but(expires_at=datetime.now(UTC) + timedelta(seconds=ttl_s))
    for step_id, fault in faults.items():
        work.trace.emit("warning", {"message": fault}, step_id=step_id)


async def _make_steps(work: Work, known: Registry, *, stored: bool) -> bool:
    """True if the run stopped short of them: it waits for approval, or is refused."""
    run = work.run
    skills = [known.offer_for(step).skill for step in run.plan.steps]
    if not run.cleared and any(skill.effect == "write" for skill in skills) and is_denied(work, known):
        work.run = concluded(work.run, known, ())[0]
        return True
    if stored and not run.revision and approval.gated(run, known):
        work.run = run.but(pins=pins_of(run.plan, known))
        await work.save()  # its caller is waiting for that, and the reads before an approval may be slow
    if not work.cancelled.is_set() and known is work.registry and await needs_approval(work):
        return True
    if not run.cleared and any(outcome.sign_in for outcome in work.run.result.outcomes):
        pass  # a read that the approval rests on could not be made, so nothing is cleared to run
    elif stored or run.revision or any(skill.effect == "write" or skill.durable for skill in skills):
        await _journalled(work, approval.due(run, known), repin=known is work.registry)
    else:
        await in_memory(work, approval.due(run, known))
    return False


def _is_in_doubt(run: Run) -> bool:
    """Until a person has settled a write of unknown outcome, no further one is proposed."""
    return any(outcome.status == "unknown_outcome" for outcome in run.result.outcomes)


def concluded(run: Run, known: Registry, inbox: Sequence[str]) -> tuple[Run, dict[int, str]]:
    outcomes = run.result.outcomes
    status = _status(run.counted, run.ending)
    stands = run.absorbed and any(outcome.wrote and not outcome.undo for outcome in outcomes)
    if (status is Status.DECLINED and stands) or (status is Status.DONE and _is_unfinished(run, known)):
        status = Status.PARTIAL
    waits_for: Wait | None = None
    if status is Status.UNKNOWN_OUTCOME:
        waits_for = "unknown_outcome"
    elif any(outcome.undo == "failed" for outcome in outcomes):
        waits_for = "failed_undo"
    elif status is Status.NEEDS_INPUT and run.revision and any(outcome.sign_in for outcome in outcomes):
        waits_for = "sign_in"
    elif status in (Status.FAILED, Status.PARTIAL) and "failed" in inbox:
        waits_for = "answer"
    answer, faults = answers.final_answer(run, known)
    return run.but(status=status, final_answer=answer, waits_for=waits_for), faults


async def _journalled(work: Work, steps: Sequence[Step], *, repin: bool) -> None:
    run = work.run
    pins = pins_of(run.plan, work.registry) if repin and not run.cleared else run.pins
    work.run = run.but(pins=pins, cleared=True, underway=True, leg=max(run.leg, 1))
    if work.run != run:
        await work.save()
    async with work.engine() as workflows:
        ended = work.run.ended
        outcomes = await workflows.run(
            workflow_id(work.run),
            lambda journal: schedule(steps, ended, journal, partial(perform, work), work.hear_writes_out),
        )
    work.run = without_held(work.run, outcomes)


def _status(outcomes: Sequence[Outcome], ending: Status | None) -> Status:
    seen = {outcome.status for outcome in outcomes}
    if "unknown_outcome" in seen:
        return Status.UNKNOWN_OUTCOME
    if ending:
        return ending
    if "failed" in seen:
        return Status.PARTIAL if seen & {"ok", "not_found"} else Status.FAILED
    if "declined" in seen:
        return Status.DECLINED
    return Status.NEEDS_INPUT if "needs_input" in seen else Status.DONE


def _is_unfinished(run: Run, known: Registry) -> bool:
    """The supervisor stopped short, or an open-ended skill did. In any other output, `unfinished` is just data."""
    said = {outcome.step_id: outcome for outcome in run.counted if outcome.output.get("unfinished") is True}
    if any(outcome.fallback and "answer" in outcome.output for outcome in said.values()):
        return True  # a loop stood in, and the plan does not name its skill
    offers = (known.find(step) for step in run.plan.steps if step.step_id in said)
    return bool(run.supervision and run.supervision.unfinished) or any(o and o.skill.open_ended for o in offers)

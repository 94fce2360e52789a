"""Takes a run as far as it can go without a person: to its end, or to its next wait."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from agent_reach.answers import outcomes as answers
from agent_reach.answers.layout import inline
from agent_reach.answers.replies import say
from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import ancestry, dependencies
from agent_reach.contracts.result import Outcome, Status
from agent_reach.contracts.run import Run, Wait
from agent_reach.contracts.values import digest
from agent_reach.execution import approval
from agent_reach.execution.calls import Call
from agent_reach.execution.compensation import unwind
from agent_reach.execution.journal import MemoryJournal
from agent_reach.execution.pins import can_run, pinned, pins_of
from agent_reach.execution.privacy import tainted
from agent_reach.execution.scheduler import schedule
from agent_reach.execution.steps import outcome_of, perform, prepared, trace_step
from agent_reach.execution.work import Work
from agent_reach.gateway.permissions import denial
from agent_reach.registry.registry import Registry


def workflow_id(run: Run) -> str:
    return f"{run.run_id}/{run.leg}"


def workflow_ids(run: Run) -> list[str]:
    return [f"{run.run_id}/{leg}" for leg in range(1, run.leg + 1)] if run.cleared else []


def without_held(run: Run, ended: Mapping[int, Outcome]) -> Run:
    """Steps after a write whose outcome is unknown, or after one that needs a sign-in, have not ended: they wait."""
    lost = {step_id for step_id, outcome in ended.items() if outcome.status == "unknown_outcome" or outcome.sign_in}
    ancestors = ancestry(run.plan) if lost else {}
    return run.with_outcomes({n: outcome for n, outcome in ended.items() if not ancestors.get(n, set()) & lost})


async def advance(work: Work, *, stored: bool) -> None:
    """Leaves `work.run` as it is to be saved. With `stored`, the run is journalled whatever its steps are."""
    run = work.run
    # A process that lacks an agent still gives an account of the run, from the skills as they were.
    known = work.registry if not run.revision or can_run(run, work.registry) else pinned(run)
    skills = [known.offer_for(step).skill for step in run.plan.steps]
    if not run.cleared and any(skill.effect == "write" for skill in skills) and _is_denied(work, known):
        work.run = concluded(work.run, known, ())[0]
        return
    if stored and not run.revision and approval.gated(run.plan, known, run.approval):
        work.run = run.but(pins=pins_of(run.plan, known))
        await work.save()  # its caller is waiting for that, and the reads before an approval may be slow
    if not work.cancelled.is_set() and known is work.registry and await _needs_approval(work):
        return
    if not run.cleared and any(outcome.sign_in for outcome in work.run.result.outcomes):
        pass  # a read that the approval rests on could not be made, so nothing is cleared to run
    elif stored or run.revision or any(skill.effect == "write" or skill.durable for skill in skills):
        await _journalled(work, repin=known is work.registry)
    else:
        await _in_memory(work, run.plan.steps)
    seen = {outcome.status for outcome in work.run.result.outcomes}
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


def concluded(run: Run, known: Registry, inbox: Sequence[str]) -> tuple[Run, dict[int, str]]:
    outcomes = run.result.outcomes
    status = _status(outcomes, run.ending)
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


def _is_denied(work: Work, known: Registry) -> bool:
    """A plan that writes is not begun if its user may not finish it."""
    run, ended = work.run, {}
    for step in run.plan.steps:
        if why := denial(known.offer_for(step), run.user):
            message = say(run.language, why[0], **why[1])
            ended[step.step_id] = Outcome(step_id=step.step_id, skill=step.skill, status="declined", message=message)
            trace_step(work, step, ended[step.step_id])
    work.run = run.with_outcomes(ended) if ended else run
    return bool(ended)


async def _in_memory(work: Work, steps: Sequence[Step]) -> None:
    work.run = work.run.with_outcomes(await schedule(steps, work.run.ended, MemoryJournal(), partial(perform, work)))


async def _journalled(work: Work, *, repin: bool) -> None:
    run = work.run
    pins = pins_of(run.plan, work.registry) if repin and not run.cleared else run.pins
    work.run = run.but(pins=pins, cleared=True, underway=True, leg=max(run.leg, 1))
    if work.run != run:
        await work.save()
    async with work.engine() as workflows:
        steps, ended = work.run.plan.steps, work.run.ended
        outcomes = await workflows.run(
            workflow_id(work.run), lambda journal: schedule(steps, ended, journal, partial(perform, work))
        )
    work.run = without_held(work.run, outcomes)


async def _needs_approval(work: Work) -> bool:
    """Run the reads that the gated steps rest on, afresh, and compare what would now be sent with what was approved."""
    run, registry = work.run, work.registry
    gates = approval.gated(run.plan, registry, run.approval)
    if not gates:
        return False
    if not run.cleared:
        # Only a read is made again: another step, such as a draft, might never give the same output twice.
        once = {step.step_id for step in run.plan.steps if registry.offer_for(step).skill.effect is None} - gates
        work.run = run.with_outcomes(
            {n: outcome for n, outcome in run.ended.items() if n in once and outcome.status == "ok"}
        )
        await _in_memory(work, approval.preparatory(run.plan, gates))
        await _rule_out(work, [step for step in run.plan.steps if step.step_id in gates])
    run = work.run
    possible = approval.still_possible(run.plan, gates, run.ended)
    steps = [step for step in run.plan.steps if step.step_id in possible]
    consent = run.consent
    if not steps or work.cancelled.is_set():
        return False
    as_approved = consent and approval.bindings(run, steps, registry).items() <= consent.bindings.items()
    if consent and as_approved and not approval.lacking(run, steps, registry, consent.by):
        return False
    default_ttl_s = work.services.settings.limits.approval_ttl_s
    ttl_s = min(registry.offer_for(step).skill.approval_ttl_s or default_ttl_s for step in steps)
    work.trace.emit("approval_requested", {"steps": sorted(possible), "changed": consent is not None})
    context = await work.conversation.snapshot()
    still_may = consent and not approval.lacking(run, steps, registry, consent.by)
    work.run = run.but(
        status=Status.NEEDS_APPROVAL,
        final_answer="\n".join([answers.proposal(run, registry), *await _slots_in_use(work, steps)]),
        proposal=digest(approval.bindings(run, steps, registry))[:12],
        warned=[consent.by.id if consent.by else ""] if consent and still_may else None,
        context=context if context.turns else None,
        waits_for="approval",
        expires_at=datetime.now(UTC) + timedelta(seconds=ttl_s),
        pins=pins_of(run.plan, registry),
        consent=None,
    )
    return True


async def _slots_in_use(work: Work, steps: Sequence[Step]) -> list[str]:
    """A write with no schema has no arguments to show, and its handler may act on these instead."""
    offers = [offer for offer in map(work.registry.offer_for, steps) if offer.skill.input_schema is None]
    views = [await work.conversation.view(agent_id) for agent_id in {offer.agent_id for offer in offers}]
    language = work.run.language
    return [
        say(language, "from_context", values=inline(view["slots"], None, language)) for view in views if view["slots"]
    ]


async def _rule_out(work: Work, steps: Sequence[Step]) -> None:
    """Nobody is asked to approve a step that its `when`, its precondition or `unique_by` already forbids."""
    ended = work.run.ended
    for step in steps:
        if (needs := dependencies(step)) <= ended.keys():
            call = await prepared(work, step, {need: ended[need] for need in needs})
            if isinstance(call, Call):
                objection = None if step.for_each else await call.objection()
                if objection is None:
                    continue
                call = outcome_of(step, call, objection)
            call = ended[step.step_id] = tainted(call, step, ended)
            trace_step(work, step, call)
    if any(outcome.status in ("failed", "declined") for outcome in ended.values()):
        for step in steps:
            if step.step_id not in ended and work.registry.offer_for(step).skill.compensate:
                message = say(work.run.language, "doomed")
                ended[step.step_id] = Outcome(step_id=step.step_id, skill=step.skill, status="skipped", message=message)
    work.run = work.run.with_outcomes(ended)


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

"""The checks before a run's first write: the user's permissions, the rules, and the approval."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from agent_reach.answers import outcomes as answers
from agent_reach.answers.layout import inline
from agent_reach.answers.replies import say
from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import awaited
from agent_reach.contracts.result import Outcome, Status
from agent_reach.contracts.values import digest
from agent_reach.execution import approval
from agent_reach.execution.calls import Call
from agent_reach.execution.growth import is_paused
from agent_reach.execution.pins import pins_of
from agent_reach.execution.privacy import tainted
from agent_reach.execution.steps import in_memory, outcome_of, prepared, trace_step
from agent_reach.execution.work import Work
from agent_reach.gateway.permissions import denial
from agent_reach.registry.registry import Registry


def is_denied(work: Work, known: Registry) -> bool:
    """A plan that writes is not begun if its user may not finish it."""
    run, ended = work.run, {}
    for step in run.plan.steps:
        if why := denial(known.offer_for(step), run.user):
            message = say(run.language, why[0], **why[1])
            ended[step.step_id] = Outcome(step_id=step.step_id, skill=step.skill, status="declined", message=message)
            trace_step(work, step, ended[step.step_id])
    work.run = run.with_outcomes({n: o for n, o in run.ended.items() if n in run.fixed} | ended) if ended else run
    return bool(ended)


async def needs_approval(work: Work) -> bool:
    """Run the reads that the gated steps rest on, afresh, and compare what would now be sent with what was approved.

    Also true if one of those reads has paused, since the plan is then about to change.
    """
    run, registry = work.run, work.registry
    gates = approval.gated(run, registry)
    if not gates:
        return False
    if not run.cleared:
        # Only a read is made again: another step, such as a draft, might never give the same output twice.
        skills = {step.step_id: registry.offer_for(step).skill for step in run.plan.steps}
        once = {n for n, skill in skills.items() if skill.effect is None or skill.open_ended} - gates
        first = approval.preparatory(run.plan, gates)
        again = {step.step_id for step in first if skills[step.step_id].effect == "read"} - once
        stays = {n for n, o in run.ended.items() if n in run.fixed and not (n in again and o.status == "ok")}
        work.run = run.with_outcomes(
            {n: o for n, o in run.ended.items() if n in stays or (n in once and o.status == "ok")}
        )
        await in_memory(work, first)
        if is_paused(work.run):
            return True
        await _rule_out(work, [step for step in run.plan.steps if step.step_id in gates])
    run = work.run
    possible = approval.still_possible(run.plan, gates, run.ended)
    steps = [step for step in run.plan.steps if step.step_id in possible]
    consent = run.consent
    if not steps or work.cancelled.is_set():
        return False
    bindings = approval.bindings(run, steps, registry)
    still_may = consent and not approval.lacking(run, steps, registry, consent.by)
    if consent and still_may and bindings.items() <= consent.bindings.items():
        return False
    default_ttl_s = work.services.settings.limits.approval_ttl_s
    ttl_s = min(registry.offer_for(step).skill.approval_ttl_s or default_ttl_s for step in steps)
    work.trace.emit("approval_requested", {"steps": sorted(possible), "changed": consent is not None})
    context = await work.conversation.snapshot()
    work.run = run.but(
        status=Status.NEEDS_APPROVAL,
        final_answer="\n".join(
            [answers.proposal(run, registry, approval.due(run, registry)), *await _slots_in_use(work, steps)]
        ),
        proposal=digest(bindings)[:12],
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
        if (needs := awaited(step)) <= ended.keys():
            call = await prepared(work, step, {need: ended[need] for need in needs})
            if isinstance(call, Call):
                objection = None if step.for_each else await call.objection()
                if objection is None:
                    continue
                call = outcome_of(step, call, objection)
            call = ended[step.step_id] = tainted(call, step, ended)
            trace_step(work, step, call)
    if any(o.status in ("failed", "declined") and o.step_id not in work.run.fixed for o in ended.values()):
        for step in steps:
            if step.step_id not in ended and work.registry.offer_for(step).skill.compensate:
                message = say(work.run.language, "doomed")
                ended[step.step_id] = Outcome(step_id=step.step_id, skill=step.skill, status="skipped", message=message)
    work.run = work.run.with_outcomes(ended)

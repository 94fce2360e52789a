"""Calls each agent: its healthcheck, and then its reads, with no routing, retry or fallback."""

import asyncio
from collections.abc import Sequence
from functools import partial

from agent_reach.contracts.agent import AgentNode, Offer
from agent_reach.contracts.case import Finding
from agent_reach.contracts.plan import Plan
from agent_reach.doctor.rehearsal import Rehearsal
from agent_reach.doctor.samples import Samples
from agent_reach.errors import PlanError
from agent_reach.learning.chains import named
from agent_reach.masking import Masker, marked
from agent_reach.registry.registry import Registry

_READS_OF_AN_AGENT = 8
_NAMED = 3
_ANSWERS = {
    "ok": "answered",
    "not_found": "answered, and found nothing",
    "needs_input": "answered with a question",
    "declined": "answered by declining",
}
_OUR_OWN_DOING = {
    "no model is configured": "it asks the model, which the doctor lends to no read. Try it with `reach ask`.",
    "another process is searching": "another process, such as your server, has the embedded index. Ask that one.",
}

_finding = partial(Finding, check="reads")


async def healthchecks(agents: Sequence[AgentNode], rehearsal: Rehearsal) -> list[Finding]:
    runtime, well = rehearsal.center.runtime, partial(Finding, level="ok", check="health")
    await runtime.health.ready()
    if not (checked := [agent.agent_id for agent in agents if agent.healthcheck]):
        return [
            well(skills=[], message="No agent has a `healthcheck`. With one, it gets no requests while it is down.")
        ]
    passed = [
        well(skills=[name], message="its healthcheck passes.") for name in checked if name not in runtime.policy.down
    ]
    return [*runtime.health.failing(), *passed]


async def sent(registry: Registry, samples: Samples, rehearsal: Rehearsal) -> tuple[list[Finding], list[Offer]]:
    """Also gives the reads that answered."""
    findings, chosen = [], dict[Offer, Plan]()
    for agent in registry.agents:
        if agent.agent_id in rehearsal.center.runtime.policy.down:
            message = "no read was sent, since its healthcheck fails."
            findings.append(_finding(level="note", skills=[agent.agent_id], message=message))
            continue
        reads = [offer for offer in registry.offers_of(agent.agent_id) if offer.skill.effect == "read"]
        plans = {offer: plan for offer in reads if (plan := samples.plan(offer))}
        closed = [offer for offer in plans if not offer.skill.open_ended]
        straight_first = sorted(closed or plans, key=lambda offer: len(plans[offer].steps))
        chosen |= {offer: plans[offer] for offer in straight_first[:_READS_OF_AN_AGENT]}
        untried = [offer for offer in reads if offer not in plans]
        if routed := [offer for offer in untried if offer.skill.routed]:
            untried = routed  # the others are only their tools
        if not plans or any(not offer.skill.open_ended for offer in routed):
            findings.append(_untried(agent.agent_id, untried, samples, has_others=bool(plans)))
    results = await asyncio.gather(*(_send(offer, plan, rehearsal) for offer, plan in chosen.items()))
    return [*findings, *results], [offer for offer, found in zip(chosen, results, strict=True) if found.level == "ok"]


def _untried(agent_id: str, reads: Sequence[Offer], samples: Samples, *, has_others: bool) -> Finding:
    lacks = {offer: samples.lacking(offer) for offer in reads[:_NAMED] if not samples.obstacle(offer)}
    reasons = [
        f"{offer.name} {samples.obstacle(offer) or 'has no value for ' + ', '.join(map(repr, lacks[offer]))}"
        for offer in reads[:_NAMED]
    ]
    reasons += [f"and {len(reads) - _NAMED} more"] if len(reads) > _NAMED else []
    if not reads:
        message = "it has no read, so nothing was sent. Declare `effect: read` on a skill that changes nothing."
    else:
        remedy = "Add an example with `args`, a default or known values." if lacks else "Try it with `reach ask`."
        message = f"{'not every read' if has_others else 'no read'} could be tried: {'; '.join(reasons)}. {remedy}"
    return _finding(level="note", skills=[agent_id], message=message)


async def _send(offer: Offer, plan: Plan, rehearsal: Rehearsal) -> Finding:
    finding = partial(_finding, skills=[named(offer)])
    try:
        result = await rehearsal.center.run(plan)
    except PlanError as error:
        return finding(level="warning", message=f"it could not be sent. Correct its schema or its examples. {error}")
    if refused := rehearsal.refused.get(result.trace_id):
        message = (
            f"it calls {refused[0]}, which is not declared a read, and the doctor did not run that. "
            "If that changes something, declare this skill a write too; if not, give it `effect: read`."
        )
        return finding(level="warning", message=message)
    outcomes = {outcome.step_id: outcome for outcome in result.outcomes}
    own = outcomes.get(len(plan.steps))
    if own is None or own.status == "skipped":
        suppliers = " and ".join(step.skill for step in plan.steps[:-1]) or "its precondition"
        return finding(
            level="note", message=f"it was not sent, since {suppliers} gave it nothing. Add an example with `args`."
        )
    if own.sign_in:
        return finding(level="note", message="it acts as its user, and the doctor has none. Try it while signed in.")
    if answer := _ANSWERS.get(own.status):
        return finding(level="ok", message=f"{answer}.", data={"status": own.status})
    if why := next((why for words, why in _OUR_OWN_DOING.items() if words in own.message), None):
        return finding(level="note", message=why)
    # A target's error may repeat what it was sent, and a known value may be a person's name.
    cause = Masker(known=dict(marked(own.arguments, None, "argument")), shortest=2)(own.message)
    is_slow = "timed out" in cause
    remedy = (
        "Check that its target runs; `timeout_ms` gives it longer." if is_slow else "Correct the skill, or its target."
    )
    return finding(level="problem", message=f"it failed: {cause.removeprefix(f'{offer.name}: ').rstrip('.')}. {remedy}")

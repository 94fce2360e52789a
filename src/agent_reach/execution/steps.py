"""One step, from its references to its traced outcome."""

import asyncio
import time
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.plan import Origin, Step
from agent_reach.contracts.references import UnresolvedError, dependencies, origin_of
from agent_reach.contracts.result import Outcome, StepStatus
from agent_reach.execution.arguments import NoRowsError, arguments_of, is_due, results_for
from agent_reach.execution.calls import CANCELLED, Call, WithheldError, key_of
from agent_reach.execution.journal import MemoryJournal
from agent_reach.execution.privacy import abridged, outcome_as_stored, tainted, without_marked
from agent_reach.execution.scheduler import schedule
from agent_reach.execution.work import Work

_DEFAULT = Origin(kind="default")


async def in_memory(work: Work, steps: Sequence[Step]) -> None:
    work.run = work.run.with_outcomes(await schedule(steps, work.run.ended, MemoryJournal(), partial(perform, work)))


async def perform(work: Work, step: Step, earlier: Mapping[int, Outcome]) -> Outcome:
    work.claim_task(step.step_id)
    started = time.monotonic()
    call = await prepared(work, step, earlier)
    outcome = call if isinstance(call, Outcome) else await _attempt(step, call, started)
    outcome = tainted(outcome, step, earlier)
    trace_step(work, step, outcome)
    return outcome


async def prepared(work: Work, step: Step, earlier: Mapping[int, Outcome]) -> Call | Outcome:
    """The step's call, or its outcome where there is none to make."""
    if blockers := sorted(n for n, outcome in earlier.items() if outcome.status != "ok" and _stops(outcome, step)):
        return _without_call(step, "skipped", f"step {blockers[0]} gave no output")
    offer, key = work.registry.find(step), key_of(work.run.run_id, step.step_id)
    if offer is None or work.cancelled.is_set():
        sent = await work.patiently(partial(work.services.effects.earlier, key))
        if offer is None:
            message = f"agent {step.agent_id} did not register this skill in time"
            return _without_call(step, "unknown_outcome" if sent else "failed", message)
        if not sent:
            return _without_call(step, "skipped", CANCELLED)
    try:
        if not is_due(step, earlier):
            return _without_call(step, "skipped", f"{step.when} does not hold")
        results = results_for(step, work.run.plan, earlier, resumes=step.step_id in work.run.memos)
        return Call(work, step.step_id, offer, arguments_of(step, offer.skill, earlier), key, results=results)
    except NoRowsError:
        return _without_call(step, "not_found", "")
    except (UnresolvedError, ValueError) as error:
        return _without_call(step, "failed", str(error))


def outcome_of(step: Step, call: Call, reply: Reply, duration_ms: float = 0) -> Outcome:
    return Outcome(
        step_id=step.step_id,
        skill=step.skill,
        status=reply.status,
        arguments=call.arguments,
        output=reply.output,
        message=reply.message,
        choices=reply.choices,
        fallback=reply.fallback,
        ended_at=call.ended_at or time.time(),
        duration_ms=duration_ms,
        wrote=call.offer.writes and reply.took_effect,
        stale_s=reply.stale_s,
        pause=reply.pause,
        files=call.work.files.pop(step.step_id, []),
        sign_in=reply.fault == "sign_in",
        transient=not call.offer.skill.keep and bool(reply.output or reply.choices or reply.status == "ok"),
    )


def trace_step(work: Work, step: Step, outcome: Outcome) -> None:
    offer, outcome = work.registry.find(step), outcome_as_stored(outcome)
    if offer and offer.has_marks:
        outcome = without_marked(outcome, offer)
    unplanned = {name: Origin(kind="user") for name in offer.skill.from_user} if offer else {}
    origins = {n: origin_of(step, n) if n in step.params else unplanned.get(n, _DEFAULT) for n in outcome.arguments}
    data: dict[str, Any] = {
        "skill": step.skill,
        "agent_id": outcome.fallback or step.agent_id,
        "status": outcome.status,
        "arguments": outcome.arguments,
        "origins": {name: origin.__dict__ for name, origin in origins.items()},
        "output": abridged(outcome.output, work.services.settings.limits.sql_rows),
        "message": outcome.message,
        "duration_ms": outcome.duration_ms,
    }
    data |= {"choices": outcome.choices} if outcome.choices else {}
    data |= {"files": [dict(file) for file in outcome.files]} if outcome.files else {}
    work.trace.emit("step", data, step_id=step.step_id)


def _stops(outcome: Outcome, step: Step) -> bool:
    """A step that only comes after another runs whatever became of it, once that is known."""
    is_open = outcome.status in ("unknown_outcome", "paused") or outcome.sign_in
    return is_open or outcome.step_id not in step.after or outcome.step_id in dependencies(step)


async def _attempt(step: Step, call: Call, started: float) -> Outcome:
    making = _map(call, step.for_each) if step.for_each else call.make()
    try:
        interruptible = call.work.run.revision and not call.is_guarded
        reply = await (_unless(call.work.cancelled, making) if interruptible else making)
    except WithheldError:
        call.work.cancelled.set()
        return _without_call(step, "skipped", CANCELLED)
    if step.pick and step.pick in reply.choices and not call.offer.writes:
        reply = Reply.ok(step.pick)
    return outcome_of(step, call, reply, round((time.monotonic() - started) * 1000, 2))


async def _map(call: Call, name: str) -> Reply:
    items, limit = call.arguments.get(name), call.work.services.settings.limits.max_map_items
    if not isinstance(items, list):
        return Reply.failed(f"for_each: {name} is not a list")
    if len(items) > limit:
        return Reply.failed(f"{len(items)} items are more than the {limit} that one step may go through")
    calls = [
        replace(call, arguments=call.arguments | {name: item}, key=f"{call.key}-call-{number}")
        for number, item in enumerate(items)
    ]
    replies = await asyncio.gather(*(one.make() for one in calls))
    if trouble := next((reply for reply in replies if reply.status not in ("ok", "not_found")), None):
        return trouble
    return Reply.ok({"items": [reply.output for reply in replies]}).model_copy(
        update={"stale_s": max((reply.stale_s for reply in replies if reply.stale_s), default=None)}
    )


async def _unless(cancelled: asyncio.Event, reading: Awaitable[Reply]) -> Reply:
    """A read is dropped when its run is cancelled. A write never is: its outcome must be learned."""
    read, stop = asyncio.ensure_future(reading), asyncio.ensure_future(cancelled.wait())
    try:
        await asyncio.wait((read, stop), return_when=asyncio.FIRST_COMPLETED)
        if not read.done():
            raise WithheldError
        return read.result()
    finally:
        read.cancel()
        stop.cancel()


def _without_call(step: Step, status: StepStatus, message: str) -> Outcome:
    return Outcome(step_id=step.step_id, skill=step.skill, status=status, message=message, ended_at=time.time())

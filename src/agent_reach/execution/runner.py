"""A run's life: begun, perhaps held for a person, finished, and recorded."""

import asyncio
import time
from collections.abc import Coroutine, Mapping, Sequence
from typing import Any

from agent_reach.answers import outcomes as answers
from agent_reach.answers.replies import say
from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.result import Outcome, Result, Status
from agent_reach.contracts.run import Run
from agent_reach.contracts.settings import Approval, Limits
from agent_reach.contracts.user import User
from agent_reach.dispatch.dispatcher import Dispatcher
from agent_reach.errors import RunError
from agent_reach.events import Trace
from agent_reach.execution import approval
from agent_reach.execution.journal import MemoryJournal
from agent_reach.execution.scheduler import schedule
from agent_reach.execution.steps import StepRunner
from agent_reach.planning.validation import validate
from agent_reach.registry.registry import Registry
from agent_reach.store.runs import RunStore


class Runner:
    def __init__(self, store: RunStore, mode: Approval, limits: Limits) -> None:
        self._store = store
        self._mode = mode
        self._limits = limits
        self._dispatcher = Dispatcher()
        self._active: dict[str, asyncio.Task[Result]] = {}

    async def conclude(self, run: Run, trace: Trace, status: Status, answer: str, **fields: Any) -> Result:
        """Record a new run that ends before any step."""
        return await self._record(_with(run, status=status, final_answer=answer, **fields), trace, replaces=None)

    async def begin(self, run: Run, plan: Plan, registry: Registry, trace: Trace) -> Result:
        """Run the validated plan of a new run, as far as it may go unasked."""
        return await self._own(run, self._begin(_with(run, plan=plan), registry, trace))

    async def approve(
        self, run_id: str, registry: Registry, by: User | None, edits: Mapping[Any, Any] | None
    ) -> Result:
        run, seq = await self._store.get(run_id)
        if active := self._active.get(run.result.run_id):
            if edits:
                raise RunError(f"Run {run.result.run_id} is already running, so it can no longer be edited.")
            return await asyncio.shield(active)
        _require_waiting(run)
        plan = _plan_of(run)
        if edits:
            plan = approval.edited(plan, edits, _ended(run), by.id if by else "")
        plan = validate(plan, registry, self._limits)
        trace = Trace(run.result.run_id, run.result.trace_id, first_seq=seq)
        changes = {str(key): value for key, value in (edits or {}).items()}
        trace.emit("decision", {"decision": "approved", "by": by and by.id, "edits": changes})
        return await self._own(run, self._approved(_with(run, plan=plan), registry, trace))

    async def reopen(self, run: Run, trace: Trace) -> Run:
        """Claim an ambiguous run for the choice that a person has made."""
        run = _with(run, status=Status.RUNNING, candidates=[])
        await self._save(run, trace, replaces=Status.AMBIGUOUS)
        return run

    async def reject(self, run_id: str, by: User | None, reason: str | None) -> Result:
        run, seq = await self._store.get(run_id)
        _require_waiting(run)
        trace = Trace(run.result.run_id, run.result.trace_id, first_seq=seq)
        trace.emit("decision", {"decision": "rejected", "by": by and by.id, "reason": reason})
        answer = say(run.language, "rejected_because" if reason else "rejected", reason=reason)
        rejected = _with(run, status=Status.REJECTED, final_answer=answer)
        return await self._record(rejected, trace, replaces=Status.NEEDS_APPROVAL)

    async def result(self, run_id: str) -> Result:
        run, _ = await self._store.get(run_id)
        if run.result.status is not Status.RUNNING:
            return run.result
        if active := self._active.get(run.result.run_id):
            return await asyncio.shield(active)
        return (await self._store.get(run_id))[0].result  # it may have ended while it was being read

    async def close(self) -> None:
        self._dispatcher.close()
        await asyncio.gather(*self._active.values(), return_exceptions=True)

    async def _own(self, run: Run, work: Coroutine[Any, Any, Result]) -> Result:
        """A caller who stops waiting must not cut a run off between a write and its record."""
        run_id = run.result.run_id
        task = self._active[run_id] = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._active.pop(run_id))
        return await asyncio.shield(task)

    async def _begin(self, run: Run, registry: Registry, trace: Trace) -> Result:
        plan = _plan_of(run)
        if gates := approval.gated(plan, registry, self._mode):
            run = await self._perform(run, approval.preparatory(plan, gates), registry, trace)
            if waiting := approval.still_possible(plan, gates, _ended(run)):
                trace.emit("approval_requested", {"steps": sorted(waiting)})
                answer = answers.proposal(run, registry)
                return await self.conclude(run, trace, Status.NEEDS_APPROVAL, answer)
        elif any(registry.offer_for(step).writes for step in plan.steps):
            await self._store.save(run, trace.drain())  # no write is sent before its run is on disk
            return await self._finish(run, registry, trace, replaces=Status.RUNNING)
        return await self._finish(run, registry, trace, replaces=None)

    async def _approved(self, run: Run, registry: Registry, trace: Trace) -> Result:
        run = _with(run, status=Status.RUNNING, final_answer=say(run.language, "running"))
        await self._save(run, trace, replaces=Status.NEEDS_APPROVAL)
        return await self._finish(run, registry, trace, replaces=Status.RUNNING)

    async def _finish(self, run: Run, registry: Registry, trace: Trace, *, replaces: Status | None) -> Result:
        run = await self._perform(run, _plan_of(run).steps, registry, trace)
        answer, faults = answers.final_answer(run, registry)
        for step_id, fault in faults.items():
            trace.emit("warning", {"message": fault}, step_id=step_id)
        finished = _with(run, status=_status(run.result.outcomes), final_answer=answer)
        return await self._record(finished, trace, replaces=replaces)

    async def _perform(self, run: Run, steps: Sequence[Step], registry: Registry, trace: Trace) -> Run:
        runner = StepRunner(
            run, registry, self._dispatcher, trace, self._limits, time.monotonic() + self._limits.run_deadline_s
        )
        ended = await schedule(steps, _ended(run), MemoryJournal(), runner.perform)
        outcomes = [ended[step.step_id] for step in _plan_of(run).steps if step.step_id in ended]
        return _with(run, outcomes=outcomes, outputs={o.step_id: o.output for o in outcomes if o.status == "ok"})

    async def _record(self, run: Run, trace: Trace, *, replaces: Status | None) -> Result:
        trace.emit("result", {"status": run.result.status.value, "answer": run.result.final_answer})
        await self._save(run, trace, replaces=replaces)
        return run.result

    async def _save(self, run: Run, trace: Trace, *, replaces: Status | None) -> None:
        if replaces is None:
            await self._store.save(run, trace.drain())
        elif not await self._store.advance(run, trace.drain(), expected=replaces):
            raise RunError(f"Run {run.result.run_id} has just been decided by someone else.")


def _with(run: Run, **fields: Any) -> Run:
    return run.model_copy(update={"result": run.result.model_copy(update=fields)})


def _plan_of(run: Run) -> Plan:
    assert run.result.plan is not None
    return run.result.plan


def _ended(run: Run) -> dict[int, Outcome]:
    return {outcome.step_id: outcome for outcome in run.result.outcomes}


def _require_waiting(run: Run) -> None:
    if run.result.status is not Status.NEEDS_APPROVAL:
        raise RunError(f"Run {run.result.run_id} is not waiting for approval: its status is {run.result.status}.")


def _status(outcomes: Sequence[Outcome]) -> Status:
    seen = {outcome.status for outcome in outcomes}
    if "unknown_outcome" in seen:
        return Status.UNKNOWN_OUTCOME
    if "failed" in seen:
        return Status.PARTIAL if seen & {"ok", "not_found"} else Status.FAILED
    return Status.NEEDS_INPUT if "needs_input" in seen else Status.DONE

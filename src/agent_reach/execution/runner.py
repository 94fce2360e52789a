"""The runs that this process is working on, and waiting for one to end."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from agent_reach.answers.replies import say
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Background, Run
from agent_reach.dispatch.transport import any_away
from agent_reach.errors import RunError, StoreError
from agent_reach.events import Trace
from agent_reach.execution.budget import Budget
from agent_reach.execution.leg import advance, workflow_ids
from agent_reach.execution.owners import Owners
from agent_reach.execution.pins import can_run, pinned
from agent_reach.execution.recovery import take_over
from agent_reach.execution.work import Services, Work
from agent_reach.registry.registry import Registry
from agent_reach.store.runs import QUEUED, Held, ResubmittedError, SupersededError

_GLANCE_S = (0.05, 0.25)
"""At a run that another process holds: at first, and once it has taken a while."""
_STALL_S = (8, 30)
"""A run that makes no call for as long as its deadline, kept within these bounds, is waiting for its journal."""
_CLOSING_GRACE_S = 3
_UNKEPT_S = 60
"""For how long an answer that is not kept waits in memory for the caller who follows its run."""
_log = logging.getLogger("agent_reach")


class Runner:
    def __init__(self, services: Services, owners: Owners) -> None:
        self.services = services
        self._owners = owners
        self._recovers = services.recovers
        self._active: dict[str, tuple[Work, asyncio.Task[None]]] = {}
        self._chores: set[asyncio.Task[None]] = set()
        self._orphaned_since: dict[str, float] = {}
        self._unkept: dict[str, Result] = {}
        self._closing = False
        self.is_draining = False
        """It takes on no run that it is not asked for."""
        self.enqueue: Callable[[Work], Coroutine[Any, Any, None]] | None = None
        """Set where servers share a queue."""

    async def conclude(self, run: Run, trace: Trace, status: Status, answer: str, **fields: Any) -> Result:
        """Record a run that ends, or waits, before any step."""
        wanted = "answer" if status in self.services.settings.inbox else None
        waits_for = "choice" if status is Status.AMBIGUOUS else wanted
        work = self._work(run.but(status=status, final_answer=answer, waits_for=waits_for, **fields), trace)
        try:
            return await self._watch(work, self._aside(self._record(work))) or work.run.result
        except ResubmittedError as resubmitted:
            return await self._first(run, resubmitted.first, background=False)

    async def begin(self, run: Run, registry: Registry, trace: Trace, *, background: Background = False) -> Result:
        """Run a validated plan, as far as it may go unasked."""
        run = run.but(approval=self.services.settings.approval, background=bool(background))
        work = self._work(run, trace, registry)
        work.is_followed = background == "here"
        try:
            if background is True and self.enqueue and not run.signed_in:  # a user's token stays in this process
                return await self._watch(work, self._aside(self.enqueue(work))) or work.run.result
            task = self._start(work, advance(work, stored=run.background or run.key is not None))
            if background:
                stored = asyncio.ensure_future(work.stored.wait())
                while not (task.done() or stored.done() or work.fault):
                    await asyncio.wait((task, stored), timeout=0.25, return_when="FIRST_COMPLETED")
                stored.cancel()
                if work.stored.is_set() and not task.done():
                    return work.run.result
            if stalled := await self._watch(work, task):
                return stalled
            is_elsewhere = work.run.result.status is Status.RUNNING and not self._closing
            return await self.result(run.run_id) if is_elsewhere else work.run.result
        except ResubmittedError as resubmitted:
            return await self._first(run, resubmitted.first, background=run.background)

    async def result(self, run_id: str, *, wait_for_agents: bool = True) -> Result:
        """The result once the run ends or needs a person, or as it stands when nobody is there to run it."""
        gives_up, glance_s = None, _GLANCE_S[0]
        while True:
            held = await self.services.runs.get(run_id)
            run = held.run
            if run.result.status is not Status.RUNNING:
                return run.result
            await self.adopt(held)
            if active := self._active.get(run.run_id):
                if stalled := await self._watch(*active):
                    return stalled
                if active[0].run.has_unkept_output:
                    return active[0].run.result  # the store has it without the outputs that are not kept
                continue
            gives_up = gives_up or time.monotonic() + self._deadline_s(run) + 1
            if not (wait_for_agents and self._recovers) and not await self._owners.is_alive(held.owner):
                return run.but(final_answer=say(run.language, "stored_for_later", run=run.run_id[:8])).result
            if time.monotonic() > gives_up:
                return run.result
            await asyncio.sleep(glance_s)
            glance_s = min(glance_s * 1.1, _GLANCE_S[1])
            if self._closing:
                return run.result

    def with_unkept(self, result: Result) -> Result:
        """For the caller who began the run `here`: its stored result, with what the store may not hold."""
        whole = self._unkept.get(result.run_id)
        if whole is None or (whole.status, whole.proposal) != (result.status, result.proposal):
            return result
        return result.model_copy(
            update={name: getattr(whole, name) for name in ("final_answer", "outputs", "outcomes")}
        )

    async def may_adopt(self, run_id: str, owner: str | None) -> bool:
        """A run stays with its owner for as long as that lives, whoever decides on it."""
        return self._is_free(run_id) and (owner == self._owners.me or not await self._owners.is_alive(owner))

    async def adopt(self, held: Held) -> None:
        """Go on with a stored run if it is ours or its owner is dead."""
        if held.run.result.status is Status.RUNNING and await self.may_adopt(held.run.run_id, held.owner):
            self._go_on(held)

    async def take(self, held: Held) -> bool:
        """Work on a queued run, until it ends or needs a person. False if it cannot be begun here now."""
        if held.run.result.status is not Status.RUNNING or held.owner != QUEUED:
            return True
        if not self.is_draining:
            self._go_on(held)
        if active := self._active.get(held.run.run_id):
            await asyncio.wait((active[1],))
        return active is not None

    def has_agents_for(self, run: Run) -> bool:
        registry = self.services.registry()
        agents = (registry.agent(registry.offer_for(step).agent_id) for step in run.plan.steps)
        return can_run(run, registry) and not any_away(agents)

    def _is_free(self, run_id: str) -> bool:
        return run_id not in self._active and not self._closing

    def _go_on(self, held: Held) -> None:
        """Once its agents are here, or its time is up."""
        run = held.run
        if not self._is_free(run.run_id):
            return None
        if run.result.plan is None:  # it is being planned again after a choice, or was when its process died
            return None if held.owner == self._owners.me else self._chore(self._interrupted(run))
        if not self.has_agents_for(run):
            since = self._orphaned_since.setdefault(run.run_id, time.monotonic())
            if not self._recovers or time.monotonic() - since < self._deadline_s(run):
                return None
        self._orphaned_since.pop(run.run_id, None)
        work = self._work(run, Trace.of(run))
        if held.cancelling or run.ending:
            work.cancelled.set()
        self._start(work, self._resume(work, crashed=held.owner not in (None, QUEUED, self._owners.me)))
        return None

    def interrupt(self, run_id: str) -> None:
        if active := self._active.get(run_id):
            active[0].cancelled.set()

    @property
    def under_way(self) -> int:
        return len(self._active)

    @property
    def in_background(self) -> int:
        return sum(work.run.background for work, _ in self._active.values())

    async def close(self) -> None:
        """Stored runs are left for the next start, after a moment for writes in flight. The others fail."""
        self._closing = True
        for work, _ in self._active.values():
            work.closing = True
        gives_up = time.monotonic() + _CLOSING_GRACE_S
        while any(work.writing for work, _ in self._active.values()) and time.monotonic() < gives_up:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        tasks = [task for _, task in self._active.values()]
        if stored := [task for work, task in self._active.values() if work.run.underway]:
            for task in stored:
                task.cancel()
            await asyncio.wait(stored)
            await asyncio.sleep(0.05)  # the cancellation crosses to the journal's thread and back to the steps
        self.services.dispatcher.close()
        if pending := [*tasks, *self._chores]:
            for task in (await asyncio.wait(pending, timeout=_CLOSING_GRACE_S))[1]:
                task.cancel()
        if stored:
            with suppress(StoreError, TimeoutError):
                await asyncio.wait_for(self.services.runs.release(self._owners.me), 2 * _CLOSING_GRACE_S)

    def _work(self, run: Run, trace: Trace, registry: Registry | None = None) -> Work:
        services, registry = self.services, registry or self.services.registry()
        budget = Budget(self._deadline_s(run, registry), run.worked_s)
        return Work(services, run, trace, registry, services.conversation_of(run), budget)

    def _deadline_s(self, run: Run, registry: Registry | None = None) -> float:
        known = pinned(run) if registry is None else registry
        offers = (known.find(step) for step in (run.result.plan.steps if run.result.plan else ()))
        own = sum(offer.skill.own_deadline_s or 0 for offer in offers if offer)
        return self.services.settings.limits.run_deadline_s + own

    def _start(self, work: Work, leg: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """A task of its own: a caller who stops waiting must not cut a run off between a write and its record."""

        async def whole() -> None:
            work.claim_task()
            reporting = asyncio.create_task(work.keep_reporting()) if work.run.background else None
            try:
                await leg
                if reporting:
                    reporting.cancel()
                await self._record(work)
            except SupersededError:
                with suppress(StoreError):
                    work.run = (await self.services.runs.get(work.run.run_id)).run
            except StoreError as error:  # before its first save, so nothing has been sent
                answer = say(work.run.language, "not_stored", reason=error)
                work.run = work.run.but(status=Status.FAILED, final_answer=answer, recorded=False)
            finally:
                del self._active[work.run.run_id]
                if reporting:
                    reporting.cancel()

        task = asyncio.create_task(whole())
        self._active[work.run.run_id] = work, task
        return task

    async def _resume(self, work: Work, *, crashed: bool) -> None:
        if await take_over(work, crashed=crashed):
            await advance(work, stored=True)

    async def _interrupted(self, run: Run) -> None:
        answer = say(run.language, "interrupted")
        await self.conclude(run, Trace.of(run), Status.FAILED, answer)

    async def _record(self, work: Work) -> None:
        run = work.run = work.run.but(
            underway=False, final_answer="\n".join([work.run.result.final_answer, *work.run.notes])
        )
        work.trace.note_result(run)
        if work.is_followed and run.has_unkept_output:  # before the save, which is what tells its follower
            self._unkept[run.run_id] = run.result
            asyncio.get_running_loop().call_later(_UNKEPT_S, self._unkept.pop, run.run_id, None)
        try:
            await work.save()
        except StoreError as error:
            if run.waits_for:
                raise
            _log.warning("Run %s was answered, but could not be recorded: %s", run.run_id, error)
            work.run = run.but(recorded=False)
        if legs := workflow_ids(run):
            self._chore(self._with_engine(lambda workflows: workflows.delete(legs)))
        elif run.waits_for == "approval" and self._recovers and self.services.engine.is_free:
            # Launched now, so that the approval does not wait for it.
            self._chore(self._with_engine(lambda _: asyncio.sleep(0)))

    async def _with_engine(self, call: Callable[[Any], Awaitable[None]]) -> None:
        async with self.services.engine.use() as workflows:
            await call(workflows)

    def _chore(self, chore: Coroutine[Any, Any, None]) -> None:
        async def quietly() -> None:
            with suppress(StoreError, SupersededError):
                await chore

        self._aside(quietly())

    def _aside(self, chore: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task

    async def _watch(self, work: Work, task: "asyncio.Task[None]") -> Result | None:
        """Wait for the leg to end. If it stalls instead, give the result that says so."""
        stall_s = min(max(self.services.settings.limits.run_deadline_s, _STALL_S[0]), _STALL_S[1])
        while (
            not task.done()
            and not work.fault
            and not (work.run.revision and work.budget.idle_s > (_STALL_S[1] if work.launching else stall_s))
        ):
            await asyncio.wait((task,), timeout=0.25)
        if task.done() and not task.cancelled():
            return task.result()
        reason = "the center was closed" if task.done() else work.fault or "its journal is not answering"
        answer = say(work.run.language, "stalled", run=work.run.run_id, reason=reason)
        return work.run.but(status=Status.STALLED, final_answer=answer).result

    async def _first(self, run: Run, first: Run, *, background: bool) -> Result:
        if not _is_repeat(run, first):
            raise RunError(
                f"That key was used for a different request or context, in run {first.run_id}. Use a new key."
            )
        return first.result if background else await self.result(first.run_id)


def _is_repeat(run: Run, first: Run) -> bool:
    """Of a run that has been erased, the context is no longer known."""
    in_its_context = first.result.context_id in ("", run.result.context_id) or (
        first.opens_context and run.opens_context
    )
    return first.fingerprint == run.fingerprint and in_its_context

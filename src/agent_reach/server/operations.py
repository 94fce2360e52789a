"""What one caller may do with runs. Every face goes through here, so that none has a way round a rule."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from agent_reach.center.intake import checked
from agent_reach.contracts.event import Event
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Run
from agent_reach.contracts.token import ADMIN, APPROVER, USER
from agent_reach.contracts.user import User
from agent_reach.errors import NoSuchRunError, NotAllowedError
from agent_reach.planning.validation import parse
from agent_reach.server.access import Principal
from agent_reach.server.door import Door

_DECIDED = (Status.REJECTED, Status.EXPIRED)


@dataclass(frozen=True)
class Operations:
    """Each raises a `ReachError`; `refusals.status_of` gives its HTTP status."""

    door: Door
    principal: Principal

    def __post_init__(self) -> None:
        self.principal.require(USER)

    @property
    def user(self) -> User:
        return self.principal.user

    async def ask(
        self, text: str, context_id: str | None = None, *, key: str | None = None, background: bool = False
    ) -> Result:
        """Only a run in the `background` can be followed while it goes."""
        checked(text, self.door.runtime.desk.settings.limits)
        with self.door.admitted():
            return await self.door.center.route(text, context_id, self.user, idempotency_key=key, background=background)

    async def run(
        self,
        plan: Mapping[str, Any],
        context_id: str | None = None,
        *,
        key: str | None = None,
        background: bool = False,
    ) -> Result:
        """A skill that is not routed is its agent's own, and only an admin's plan may name it."""
        parsed, registry = parse(plan), self.door.runtime.runner.services.registry()
        for step in () if self.principal.has(ADMIN) else parsed.steps:
            if any(not (offer.skill.routed or offer.skill.open_ended) for offer in registry.named(step.skill)):
                raise NotAllowedError(f"{step.skill} is for its own agent's use. Only an admin's plan may name it.")
        with self.door.admitted():
            return await self.door.center.run(parsed, context_id, self.user, idempotency_key=key, background=background)

    async def record(self, run_id: str) -> Run:
        """Their own; for an approver, also one that has needed a person. Any other is not there."""
        try:
            run = (await self.door.runtime.runs.get(run_id)).run
        except NoSuchRunError:
            run = None
        if run and run.run_id == run_id:
            waited = run.waits_for not in (None, "choice") or run.consent or run.result.status in _DECIDED
            if self.owns(run) or self.principal.has(ADMIN) or (waited and self.principal.has(APPROVER)):
                return run
        raise NoSuchRunError(f"There is no run {run_id[:64]!r} that {self.user.id} may see.")

    def owns(self, run: Run) -> bool:
        return run.user is not None and run.user.id == self.user.id

    async def result(self, run_id: str, wait_s: float | None = 0) -> Result:
        """As it stands after that long, unless it ends or needs a person sooner. `None` waits for that."""
        run = await self.record(run_id)
        if run.result.status is not Status.RUNNING or wait_s == 0:
            return run.result
        try:
            return await asyncio.wait_for(self.door.center.result(run_id), wait_s)
        except TimeoutError:
            return (await self.door.runtime.runs.get(run_id)).run.result

    async def follow(self, run: Run, after: int = -1) -> AsyncGenerator[Event | dict[str, Any]]:
        """Of a run that `record` gave: its events and, for its owner, the pieces of a model's answer."""
        async with aclosing(self.door.runtime.runner.services.feed.follow(run.run_id, after)) as items:
            async for item in items:
                if isinstance(item, Event) or self.owns(run):
                    yield item

    async def approve(
        self, run_id: str, edits: Mapping[Any, Any] | None = None, reason: str | None = None, seen: str | None = None
    ) -> Result:
        await self._deciding(run_id)
        with self.door.admitted():
            return await self.door.center.approve(run_id, self.user, edits, reason, seen=seen)

    async def reject(self, run_id: str, reason: str | None = None) -> Result:
        await self._deciding(run_id)
        return await self.door.center.reject(run_id, self.user, reason)

    async def settle(self, run_id: str, step_id: int | None, **settlement: Any) -> Result:
        await self._deciding(run_id)
        with self.door.admitted():
            return await self.door.center.settle(run_id, step_id, by=self.user, **settlement)

    async def answer(self, run_id: str, text: str) -> Result:
        await self._deciding(run_id)
        return await self.door.center.answer(run_id, text, self.user)

    async def cancel(self, run_id: str, reason: str | None = None) -> Result:
        run = await self.record(run_id)
        if run.waits_for in ("unknown_outcome", "failed_undo"):  # that would take it out of the approvers' sight
            self.principal.require(APPROVER)
        return await self.door.center.cancel(run_id, self.user, reason)

    async def resume(self, run_id: str) -> Result:
        if (await self.record(run_id)).waits_for == "crashes":
            self.principal.require(APPROVER)
        with self.door.admitted():
            return await self.door.center.resume(run_id, self.user)

    async def choose(self, run_id: str, choice: int | str) -> Result:
        await self.record(run_id)
        with self.door.admitted():
            return await self.door.center.choose(run_id, choice, self.user)

    async def _deciding(self, run_id: str) -> None:
        self.principal.require(APPROVER)
        await self.record(run_id)

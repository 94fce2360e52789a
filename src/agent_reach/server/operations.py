"""What one caller may do with runs. Every face goes through here, so that none has a way round a rule."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

from agent_reach.center.intake import checked
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.event import Event
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Background, Run
from agent_reach.contracts.token import ADMIN, APPROVER, USER
from agent_reach.contracts.user import User
from agent_reach.errors import NoSuchRunError, NotAllowedError, StoreError
from agent_reach.gateway.permissions import denial
from agent_reach.server.access import Principal
from agent_reach.server.door import Door
from agent_reach.server.plans import vetted_plan

_DECIDED = (Status.REJECTED, Status.EXPIRED)
_FOR_APPROVERS = ("unknown_outcome", "failed_undo", "dead_letter", "review")
"""Cancelling one of these takes it out of the approvers' sight."""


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
        self, text: str, context_id: str | None = None, *, key: str | None = None, background: Background = False
    ) -> Result:
        """Only a run in the `background` can be followed while it goes."""
        checked(text, self.door.center.settings.limits)
        how: dict[str, Any] = {"idempotency_key": key, "background": background, "learn": self.principal.has(ADMIN)}
        return self._kept(await self.door.admit(lambda: self.door.center.route(text, context_id, self.user, **how)))

    async def run(
        self,
        plan: Mapping[str, Any],
        context_id: str | None = None,
        *,
        key: str | None = None,
        background: Background = False,
    ) -> Result:
        vetted = vetted_plan(plan, self.principal, self.door.runtime.services)
        how: dict[str, Any] = {"idempotency_key": key, "background": background}
        return self._kept(await self.door.admit(lambda: self.door.center.run(vetted, context_id, self.user, **how)))

    def _kept(self, result: Result) -> Result:
        """A run that the store missed is to be asked for again, unless one of its steps may have had an effect."""
        if result.recorded:
            return result
        named = self.door.runtime.registry.named
        if any(offer.skill.effect != "read" for outcome in result.outcomes for offer in named(outcome.skill)):
            return result
        raise StoreError("The store does not answer, so the request was not recorded, and changed nothing. Try again.")

    async def record(self, run_id: str) -> Run:
        """One that they may not see is not there."""
        with suppress(NoSuchRunError):
            run = (await self.door.runtime.runs.get(run_id)).run
            if run.run_id == run_id and (self.may_see(run) or await self._was_a_review(run_id)):
                return run
        raise NoSuchRunError(f"There is no run {run_id[:64]!r} that {self.user.id} may see.")

    def may_see(self, run: Run) -> bool:
        """Their own; for an approver, also one that has needed a person such as they."""
        waited = run.awaits_decision or run.consent is not None or run.result.status in _DECIDED
        return self.owns(run) or self.principal.has(ADMIN) or (waited and self._oversees(run))

    async def _was_a_review(self, run_id: str) -> bool:
        if self.door.checks is None or not self.principal.has(APPROVER):
            return False
        return (await self.door.checks.store.get(run_id)).review_run_id == run_id

    def may_ask_for(self, offer: Offer) -> bool:
        return bool(offer.skill.routed or offer.skill.open_ended) and not denial(offer, self.user)

    def may_decide(self, run: Run) -> bool:
        if run.waits_for == "review" and self.owns(run) and not self.door.center.settings.self_approval:
            return False
        return self.principal.has(APPROVER) and self.door.runtime.decisions.may_decide(run, self.user)

    def _oversees(self, run: Run) -> bool:
        """Whether they are an approver who meets the rules of its skills."""
        by_them = run.consent is not None and run.consent.by is not None and run.consent.by.id == self.user.id
        return self.principal.has(APPROVER) and (by_them or self.door.runtime.decisions.meets_rules(run, self.user))

    def owns(self, run: Run) -> bool:
        return run.user is not None and run.user.id == self.user.id

    async def awaited(self, run_id: str, wait_s: float) -> Run:
        """As it stands after that long, unless it ends or needs a person sooner."""
        run, result = await self.record(run_id), None
        if run.result.status is not Status.RUNNING or not wait_s:
            return run
        with suppress(TimeoutError):
            result = await asyncio.wait_for(self.door.center.result(run_id), wait_s)
        run = (await self.door.runtime.runs.get(run_id)).run
        return run.model_copy(update={"result": result}) if result else run

    async def ended(self, submitted: Result) -> Result:
        """Of a run that this very call has submitted, once it ends or needs a person."""
        is_running = submitted.status is Status.RUNNING
        result = await self.door.center.result(submitted.run_id) if is_running else submitted
        return self.door.runtime.runner.with_unkept(result)

    async def follow(self, run: Run, after: int = -1) -> AsyncGenerator[Event | dict[str, Any]]:
        """Of a run that `record` gave: its events and, for its owner, the pieces of a model's answer."""
        async with aclosing(self.door.runtime.services.feed.follow(run.run_id, after)) as items:
            async for item in items:
                if isinstance(item, Event) or self.owns(run):
                    yield item

    async def approve(
        self, run_id: str, edits: Mapping[Any, Any] | None = None, reason: str | None = None, seen: str | None = None
    ) -> Result:
        await self._deciding(run_id)
        return await self.door.admit(lambda: self.door.center.approve(run_id, self.user, edits, reason, seen=seen))

    async def reject(self, run_id: str, reason: str | None = None) -> Result:
        await self._deciding(run_id)
        return await self.door.center.reject(run_id, self.user, reason)

    async def settle(self, run_id: str, step_id: int | None, **settlement: Any) -> Result:
        await self._deciding(run_id)
        return await self.door.admit(lambda: self.door.center.settle(run_id, step_id, by=self.user, **settlement))

    async def answer(self, run_id: str, text: str) -> Result:
        await self._deciding(run_id)
        return await self.door.center.answer(run_id, text, self.user)

    async def cancel(self, run_id: str, reason: str | None = None) -> Result:
        run = await self.record(run_id)
        if run.waits_for in _FOR_APPROVERS:
            self.principal.require(APPROVER)
            if not self.may_decide(run):
                raise NotAllowedError(f"{self.user.id} may not decide on run {run_id}.")
        return await self.door.center.cancel(run_id, self.user, reason)

    async def resume(self, run_id: str) -> Result:
        if (await self.record(run_id)).waits_for in ("crashes", "restored"):
            self.principal.require(APPROVER)
        return await self.door.admit(lambda: self.door.center.resume(run_id, self.user))

    async def choose(self, run_id: str, choice: int | str) -> Result:
        """Only an admin's choice is taught, since it changes everyone's routes."""
        if not self.owns(await self.record(run_id)):
            self.principal.require(ADMIN)
        return await self.door.admit(
            lambda: self.door.center.choose(run_id, choice, self.user, learn=self.principal.has(ADMIN))
        )

    async def _deciding(self, run_id: str) -> None:
        self.principal.require(APPROVER)
        await self.record(run_id)

"""The one way that a call is made: queued, paced, cut off at its time-out, and retried."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.scope import Emit
from agent_reach.contracts.settings import PolicySettings, RetryPolicy
from agent_reach.contracts.skill import Skill
from agent_reach.errors import StoreError
from agent_reach.policy.allowances import Paces, RetryBudget
from agent_reach.policy.breaker import Breaker
from agent_reach.policy.retries import pause_before_retry, verdict
from agent_reach.policy.vitals import Tally, Vitals
from agent_reach.redis.breakers import Breakers
from agent_reach.redis.link import Link, calling

Attempt = Callable[[float], Awaitable[Reply]]
"""Makes the call once, given the seconds that it has. Its faults are replies, not exceptions."""

_CLOSED = "the center was closed"
_KEEPS_FAILING = "it keeps failing, and was not called"
"""With no cause: that was another user's call."""
_PAUSED_S = 1
"""A timer that is this late shows that the process was not running."""
_GRACE_S = 1


@dataclass(frozen=True)
class Target:
    agent_id: str
    skill: Skill
    timeout_s: float
    deadline: float
    """On the monotonic clock, for all attempts together."""
    emit: Emit
    rate_limit: float | None = None
    retry: RetryPolicy | None = None
    is_healthcheck: bool = False


class _Lane:
    """Each skill has its own, since one tool of an agent may be down while the others work."""

    def __init__(self, settings: PolicySettings) -> None:
        self.breaker = Breaker(settings)
        self.places = asyncio.Semaphore(settings.max_in_flight)
        self.calls = 0
        self.tally = Tally()


class Policy:
    def __init__(self, settings: PolicySettings, link: Link | None = None) -> None:
        self.settings, self.link = settings, link
        self._breakers = Breakers(link, settings) if link else None
        self._lanes: dict[str, dict[str, _Lane]] = defaultdict(lambda: defaultdict(lambda: _Lane(settings)))
        self._budgets: dict[str, RetryBudget] = defaultdict(RetryBudget)
        self._paces = Paces("agent")
        self._waits: set[asyncio.Future[None]] = set()
        self.down: dict[str, str] = {}
        self.closed = False

    async def apply(self, target: Target, attempt: Attempt) -> Reply:
        lane, budget = self._lanes[target.agent_id][target.skill.name], self._budgets[target.agent_id]
        budget.earn()
        replies = [await self._queued(target, lane, attempt)]
        if replies[0].status == "ok":
            return replies[0]
        retry = target.retry or self.settings
        while (pause_s := pause_before_retry(replies, target.skill, retry, random.random())) is not None:
            now = monotonic()
            if now + pause_s >= target.deadline or lane.breaker.is_open or not budget.spend(now):
                break
            target.emit(
                "retry", {"attempt": len(replies) + 1, "after_s": round(pause_s, 3), "why": replies[-1].message}
            )
            await self._wait(pause_s)
            replies.append(await self._queued(target, lane, attempt))
        return verdict(replies, writes=target.skill.effect == "write")

    def admits(self, agent_id: str, skill: str) -> bool:
        return agent_id not in self.down and not self._lanes[agent_id][skill].breaker.refuses(monotonic())

    def vitals(self, agent_id: str, skill: str) -> Vitals:
        lane = self._lanes.get(agent_id, {}).get(skill)
        return lane.tally.vitals(breaker_open=lane.breaker.is_open) if lane else Vitals()

    def report(self, agent_id: str, cause: str | None) -> None:
        """What an agent's healthcheck found: why it failed, or `None`."""
        if cause:
            self.down[agent_id] = cause
        elif self.down.pop(agent_id, None):
            self.forget(agent_id)

    def forget(self, agent_id: str) -> None:
        """An agent that registers anew starts with a clean record."""
        self._lanes.pop(agent_id, None)
        self.down.pop(agent_id, None)
        if self._breakers:
            self._breakers.forget(agent_id)

    def close(self) -> None:
        """Give up on every call in flight."""
        self.closed = True
        for wait in self._waits:
            _wake(wait)

    async def _queued(self, target: Target, lane: _Lane, attempt: Attempt) -> Reply:
        """Our own refusals are not retried: that would add to the load that caused them."""
        if self._breakers:
            with suppress(StoreError):  # then this server goes by what it has seen itself
                failures, wait_s = await self._breakers.look(target.agent_id, target.skill.name)
                lane.breaker.adopt(failures, monotonic() + wait_s)
        if refusal := self._refusal(target, lane):
            return refusal
        if lane.calls >= self.settings.max_in_flight + self.settings.max_queued:
            return Reply.failed(f"it is overloaded: {self.settings.max_queued} calls are already waiting")
        lane.calls += 1
        try:
            if not await _place(lane.places, target.deadline):
                return Reply.failed("it is overloaded: the deadline passed while the call waited its turn")
            try:
                return await self._pace(target, lane) or await self._once(target, lane, attempt)
            finally:
                lane.places.release()
        finally:
            lane.calls -= 1

    async def _pace(self, target: Target, lane: _Lane) -> Reply | None:
        if target.rate_limit and not self._refusal(target, lane):
            left_s = target.deadline - monotonic()
            wait_s = await self._paces.reserve(target.agent_id, 1 / target.rate_limit, left_s, self.link)
            if wait_s > left_s:
                return Reply.failed(f"its rate limit of {target.rate_limit:.3g} calls a second leaves no turn in time")
            await self._wait(wait_s)
        if self._breakers and lane.breaker.is_open and not (target.is_healthcheck or self._refusal(target, lane)):
            with suppress(StoreError):
                longest_s = min(target.timeout_s, target.deadline - monotonic())
                is_ours = await self._breakers.claim(target.agent_id, target.skill.name, longest_s)
                return None if is_ours else Reply.failed(_KEEPS_FAILING)
        return self._refusal(target, lane)

    def _refusal(self, target: Target, lane: _Lane) -> Reply | None:
        now = monotonic()
        if self.closed:
            return Reply.failed(f"{_CLOSED} before this step began")
        if now >= target.deadline:
            return Reply.failed("the run's deadline passed before this step began")
        if target.is_healthcheck:
            return None
        if cause := self.down.get(target.agent_id):
            return Reply.failed(f"its agent's healthcheck fails, and it was not called ({cause})")
        if lane.breaker.refuses(now):
            return Reply.failed(_KEEPS_FAILING)
        return None

    async def _once(self, target: Target, lane: _Lane, attempt: Attempt) -> Reply:
        breaker, started = lane.breaker, monotonic()
        timeout_s, probe = min(target.timeout_s, target.deadline - started), breaker.begin()
        calling.set(self.link)
        # Not `asyncio.timeout`: that waits for the call to accept its cancellation, and it may never.
        call = asyncio.ensure_future(attempt(timeout_s))
        try:
            await self._wait(timeout_s, call)
            if not call.done() and monotonic() - started > timeout_s + _PAUSED_S:
                await self._wait(_GRACE_S, call)  # the reply may have come in time, and be waiting in its socket
        except asyncio.CancelledError:
            breaker.abandon(probe=probe)
            raise
        finally:
            ended = not call.cancel()
        if ended:
            reply = Reply.unknown("the handler was cancelled") if call.cancelled() else call.result()
        else:
            await asyncio.sleep(0)  # lets the call see its cancellation, so that a transaction is not committed late
            cause = _CLOSED if self.closed else f"timed out after {timeout_s:.3g} s"
            reply = Reply(status="unknown_outcome", message=cause, fault=None if self.closed else "timeout")
        was_open, failed = breaker.is_open, reply.status in ("failed", "unknown_outcome") and reply.fault != "request"
        breaker.end(now := monotonic(), failed=failed, probe=probe)
        if self._breakers:
            self._breakers.note(target.agent_id, target.skill.name, failed=failed, probe=probe)
        lane.tally.note(now - started, failed=failed)
        if breaker.is_open != was_open:
            state = "open" if breaker.is_open else "closed"
            target.emit("breaker", {"agent_id": target.agent_id, "skill": target.skill.name, "state": state})
        return reply

    async def _wait(self, seconds: float, call: "asyncio.Future[Reply] | None" = None) -> None:
        """Until the time is up, the call ends or the center closes."""
        loop = asyncio.get_running_loop()
        wait: asyncio.Future[None] = loop.create_future()
        timer = loop.call_later(0 if self.closed else seconds, _wake, wait)
        if call:
            call.add_done_callback(lambda _: _wake(wait))
        self._waits.add(wait)
        try:
            await wait
        finally:
            self._waits.discard(wait)
            timer.cancel()


async def _place(places: asyncio.Semaphore, deadline: float) -> bool:
    if not places.locked():
        return await places.acquire()
    try:
        async with asyncio.timeout(deadline - monotonic()):
            return await places.acquire()
    except TimeoutError:
        return False


def _wake(wait: "asyncio.Future[None]") -> None:
    if not wait.done():
        wait.set_result(None)

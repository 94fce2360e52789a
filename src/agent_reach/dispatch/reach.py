"""`context["reach"]`: what a handler may ask of the runtime while it serves a call."""

import asyncio
import copy
from collections.abc import Coroutine, Mapping
from datetime import UTC, datetime
from functools import cached_property
from time import monotonic
from typing import Any, TypeVar

from agent_reach.contracts.envelope import Envelope, Hop, Reply
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.scope import Scope
from agent_reach.contracts.values import as_json
from agent_reach.errors import CallError

T = TypeVar("T")


class Reach:
    """A plain handler runs on a thread, and may use it there: `asyncio.run(context["reach"].call(...))`."""

    def __init__(self, envelope: Envelope, scope: Scope, slots: Mapping[str, Any], timeout_s: float) -> None:
        self._seen = copy.deepcopy(dict(slots)) if slots else {}
        self._envelope = envelope
        self._scope = scope
        self._loop = asyncio.get_running_loop()
        self._deadline = monotonic() + timeout_s
        self._ended = False

    @cached_property
    def _attempt(self) -> str:
        return new_id()

    async def call(self, skill: str, payload: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The output of another skill. Raises `CallError` if it gives none."""
        hop = Hop(agent_id=self._envelope.target_agent_id, time=datetime.now(UTC), status="calling")
        left = {"message_id": self._attempt, "ttl": self._deadline - monotonic(), "hops": [*self._envelope.hops, hop]}
        reply: Reply = await self._there(
            self._scope.call(self._envelope.model_copy(update=left), skill, dict(payload or {}))
        )
        if reply.status != "ok":
            raise CallError(f"{skill}: {reply.message or reply.status}", reply)
        return reply.output

    async def remember(self, slots: Mapping[str, Any]) -> None:
        """Keep values in this agent's part of the context. `None` removes one."""
        await self._there(self._remember(as_json(dict(slots))))

    async def history(self) -> list[dict[str, Any]]:
        """The turns of the context that this agent may see, oldest first."""
        return await self._there(self._scope.conversation.history(self._envelope.target_agent_id))

    def end(self) -> None:
        self._ended = True

    async def _remember(self, slots: dict[str, Any]) -> None:
        agent_id = self._envelope.target_agent_id
        if displaced := await self._scope.conversation.remember(agent_id, slots, self._seen):
            self._scope.emit("context_conflict", {"agent_id": agent_id, "displaced": displaced})
        self._seen |= slots

    async def _there(self, work: Coroutine[Any, Any, T]) -> T:
        if self._ended:  # a thread that outlived its time-out must not act for a run that has moved on
            work.close()
            raise CallError("the call that this handler was serving has ended", Reply.failed("it came too late"))
        if asyncio.get_running_loop() is self._loop:
            return await work
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

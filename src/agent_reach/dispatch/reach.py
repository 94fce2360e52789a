"""`context["reach"]`: what a handler may ask of the runtime while it serves a call."""

import asyncio
import copy
from collections.abc import Coroutine, Mapping
from datetime import UTC, datetime
from functools import cached_property
from time import monotonic
from typing import Any, TypeVar

from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.envelope import Envelope, Hop, Reply
from agent_reach.contracts.file import File
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.scope import Facilities, Scope
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.values import as_json
from agent_reach.errors import CallError

T = TypeVar("T")

_HANDLERS_EVENTS = ("thought", "action", "observation", "note", "warning")
_TIME_TO_ANSWER_S = 5
"""Kept from the model, so that a handler can still give its model-free answer when the model is slow."""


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

    @cached_property
    def model(self) -> Counsel:
        """For an `async` handler only."""
        return self._facilities.counsel(self._deadline - min(_TIME_TO_ANSWER_S, (self._deadline - monotonic()) / 10))

    @property
    def request(self) -> str:
        """The person's own words. `user_input` may be a task that the planner wrote."""
        return self._facilities.request

    @property
    def _facilities(self) -> Facilities:
        if self._scope.facilities is None:
            raise CallError("a healthcheck is part of no run", Reply.failed("it is a healthcheck"))
        return self._scope.facilities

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

    def skills(self, *, own: bool = False) -> list[Skill]:
        """What the user can ask for here; with `own`, all that this agent offers them, routed or not."""
        agent_id, offers = self._envelope.target_agent_id, self._facilities.offers()
        return [offer.skill for offer in offers if (offer.agent_id == agent_id if own else offer.skill.routed)]

    def trace(self, kind: str, data: Mapping[str, Any]) -> None:
        """Add an event to the run's trace, which masks it."""
        if kind not in _HANDLERS_EVENTS:
            raise ValueError(f"a handler may trace {', '.join(_HANDLERS_EVENTS)}; not {kind!r}")
        self._scope.emit(kind, as_json(dict(data)))

    async def attach(self, name: str, content: bytes, media_type: str) -> File:
        """Keep a file with the run. It is then among the result's `files`."""
        return await self._there(self._facilities.attach(name, content, media_type))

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

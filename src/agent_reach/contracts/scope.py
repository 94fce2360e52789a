"""What a call to an agent may reach in its run. These are the calls upward from dispatch."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.context import Context
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.file import File

Emit = Callable[[str, dict[str, Any]], None]
"""Adds an event to the step's trace."""


class Conversation(Protocol):
    """The context that a run belongs to, as each agent may see it."""

    async def view(self, agent_id: str) -> dict[str, Any]:
        """`slots` and `history`, for the handler's context."""

    async def snapshot(self) -> Context: ...

    def marked(self) -> dict[str, str]:
        """Its sensitive values, once it has been read."""

    async def standing(self, agent_id: str) -> object:
        """The filters and remembered values, on which a handler's reply may depend."""

    async def remember(self, agent_id: str, slots: Mapping[str, Any], seen: Mapping[str, Any]) -> dict[str, Any]:
        """Merge what has changed since `seen`. Gives the values of a rival writer that had to yield."""

    async def history(self, agent_id: str) -> list[dict[str, Any]]: ...


class Facilities(Protocol):
    """What else a step's handler may use."""

    @property
    def request(self) -> str: ...

    def counsel(self, deadline: float) -> Counsel: ...

    def offers(self) -> Sequence[Offer]:
        """Those that the run's user may use."""

    async def attach(self, name: str, content: bytes, media_type: str) -> File: ...


@dataclass(frozen=True)
class Scope:
    emit: Emit
    call: Callable[[Envelope, str, dict[str, Any]], Coroutine[Any, Any, Reply]]
    """A handler's nested call, given the envelope that it is serving, with the `ttl` that is left."""
    conversation: Conversation
    facilities: Facilities | None = None

    @classmethod
    def outside_runs(cls, conversation: Conversation) -> Self:
        """For a healthcheck or a notice, which has no trace and no facilities."""
        return cls(lambda *_: None, _no_call, conversation)


async def _no_call(_envelope: Envelope, _skill: str, _payload: dict[str, Any]) -> Reply:
    return Reply.failed("a healthcheck is part of no run, and cannot call another skill")

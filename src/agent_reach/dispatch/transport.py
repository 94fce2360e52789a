"""The seam between dispatch and whatever carries calls to an agent in another process."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import Call, Request, Traced


class UnsentError(Exception):
    """No part of the call has left this process."""


class CutOffError(Exception):
    """The call may have arrived, and its reply will not."""


class Host(Protocol):
    """What a node may ask of the run while it serves a call."""

    async def answer(self, request: Request) -> Reply: ...

    def trace(self, event: Traced) -> None: ...


class Transport(Protocol):
    """To the replicas of one agent. It decides nothing about sending again."""

    @property
    def is_connected(self) -> bool: ...

    async def connected(self, within_s: float) -> bool:
        """Waits, if a replica is expected back."""

    async def send(self, call: Call, host: Host) -> Reply:
        """Once, to one replica. Raises `UnsentError` or `CutOffError`. Cancelling this cancels the call."""


@dataclass(frozen=True, eq=False)
class Remote:
    """The handler of an agent in another process. Dispatch sends its calls through `transport`."""

    transport: Transport

    def __call__(self, context: dict[str, Any], payload: dict[str, Any]) -> Reply:
        return Reply.failed("a remote agent is called through the center")


def any_away(agents: Iterable[AgentNode]) -> bool:
    return any(isinstance(one.handler, Remote) and not one.handler.transport.is_connected for one in agents)

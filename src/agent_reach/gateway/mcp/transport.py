"""What the two ways of reaching a server have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import monotonic
from typing import TYPE_CHECKING, Protocol, TypeAlias

from agent_reach.contracts.envelope import Reply

if TYPE_CHECKING:
    from mcp.shared._stream_protocols import ReadStream, WriteStream
    from mcp.shared.message import SessionMessage

_PATIENCE_S = 60

Streams: TypeAlias = "tuple[ReadStream[SessionMessage | Exception], WriteStream[SessionMessage]]"
Ended = Callable[[Reply], None]
"""Told that the connection is over, with the reply for the calls that were under way."""


class Transport(Protocol):
    @property
    def label(self) -> str:
        """Names the server in messages, so it holds no argument, path or query."""

    def open(self, ended: Ended) -> AbstractAsyncContextManager[Streams]: ...

    def secrets(self) -> Iterable[str]:
        """Texts that no message may hold."""

    def keys(self) -> Iterable[str]:
        """Those of them that are surely not data, and so are cut from outputs too."""

    def definition(self) -> object: ...


@dataclass
class Exchange:
    """The SDK reduces what HTTP said of a request to a bare error, so the transport notes it here."""

    by: float = field(default_factory=lambda: monotonic() + _PATIENCE_S)
    """On the monotonic clock: when to stop waiting for a token or a connection."""
    fault: Reply | None = None


EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")
"""The SDK sends each request in the context of the task that made it."""


def oversized(most_bytes: int) -> Reply:
    return Reply.unknown(f"a reply is over {most_bytes} bytes; ask for less, or raise limits.http_reply_bytes")

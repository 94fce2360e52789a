"""A server at a URL, spoken to over streamable HTTP."""

from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from agent_reach.gateway.http.authorizers import Authorizer
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.gateway.mcp.transport import Ended, Streams
from agent_reach.threads import detached

_SECRETS_KEPT = 16


@dataclass(frozen=True)
class Remote:
    endpoint: Endpoint
    authorizer: Authorizer
    ca: Path | None
    most_bytes: int
    _sent: deque[str] = field(default_factory=lambda: deque(maxlen=_SECRETS_KEPT), repr=False)

    @property
    def label(self) -> str:
        return self.endpoint.origin

    def secrets(self) -> Iterable[str]:
        return *self._sent, *self.endpoint.keys

    def keys(self) -> Iterable[str]:
        return self._sent

    def definition(self) -> object:
        return self.endpoint

    @asynccontextmanager
    async def open(self, ended: Ended) -> AsyncIterator[Streams]:
        from mcp.client.streamable_http import streamable_http_client

        from agent_reach.gateway.mcp.http_client import NotingClient

        async with (
            await detached(lambda: NotingClient(self.authorizer, self.ca, self.most_bytes, self._sent)) as client,
            streamable_http_client(
                self.endpoint.url({}, {}),
                http_client=client,
                max_sse_event_size=self.most_bytes,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

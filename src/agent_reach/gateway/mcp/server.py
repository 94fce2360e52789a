"""A server that an agent's tools share: connected at need, and again after it has gone."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.mcp.connection import Connection
from agent_reach.gateway.mcp.transport import EXCHANGE, Exchange, Transport
from agent_reach.gateway.redaction import presentable
from agent_reach.gateway.tool import ToolError

if TYPE_CHECKING:
    from mcp.types import Tool

_LEAST_PATIENCE_S = 5


class Server:
    def __init__(self, transport: Transport, start_timeout_s: float) -> None:
        self.transport = transport
        self._start_timeout_s = start_timeout_s
        self._connection: Connection | None = None
        self._probe: asyncio.Task[None] | None = None
        self._lives: set[asyncio.Task[None]] = set()

    async def tools(self) -> list[Tool]:
        """Raises `ToolError`."""
        return (await self.connected()).tools

    async def connected(self, timeout_s: float | None = None) -> Connection:
        """Raises `ToolError`. Giving up the wait leaves the server starting, for the next call."""
        if self._connection is None or self._connection.ended.done():
            self._connection = Connection(self.transport, self._start_timeout_s, after=list(self._lives))
            self._lives.add(self._connection.task)
            self._connection.task.add_done_callback(self._lives.discard)
        connection = self._connection
        outcomes: list[asyncio.Future[Any]] = [connection.client, connection.ended]
        await asyncio.wait(outcomes, timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
        if connection.client.done() and not connection.ended.done():
            return connection
        cause = connection.ended.result().message if connection.ended.done() else "it is still starting"
        cause = presentable(cause, self.transport.secrets())
        raise ToolError(f"cannot reach the MCP server {self.transport.label}: {cause}", fault="unsent")

    def suspect(self, connection: Connection, timeout_s: float) -> None:
        """A call was given up. If the server now answers nothing at all, it is replaced."""
        if not connection.ended.done() and (self._probe is None or self._probe.done()):
            self._probe = asyncio.create_task(_probe(connection, max(timeout_s, _LEAST_PATIENCE_S)))

    async def close(self) -> None:
        if self._probe:
            self._probe.cancel()
        if self._connection:
            self._connection.end(Reply.unknown("the center was closed"))
        if self._lives:
            await asyncio.wait(self._lives)


async def _probe(connection: Connection, patience_s: float) -> None:
    EXCHANGE.set(Exchange())
    try:
        async with asyncio.timeout(patience_s):
            await connection.client.result().list_tools()  # newer versions of the protocol have no ping
    except TimeoutError:
        connection.end(Reply(status="unknown_outcome", message="the server stopped answering", fault="passing"))
    except Exception:  # an error is an answer, and the next call will meet it
        return

"""One call of an MCP tool, and what each of its faults means."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.mcp.connection import Connection, cause_of
from agent_reach.gateway.mcp.results import reply_of
from agent_reach.gateway.mcp.server import Server
from agent_reach.gateway.mcp.transport import EXCHANGE, Exchange
from agent_reach.gateway.redaction import redacted
from agent_reach.gateway.tool import PATIENCE, Call, Connector

_KEY = "agent-reach/idempotency-key"
_FORGOTTEN = Reply(status="failed", message="the server has forgotten the session", fault="unsent")


@dataclass(frozen=True)
class McpConnector(Connector):
    server: Server
    name: str

    def secrets(self) -> Iterable[str]:
        return self.server.transport.secrets()

    def definition(self) -> object:
        return self.name, self.server.transport.definition()

    async def send(self, call: Call) -> Reply:
        by = monotonic() + call.timeout_s * PATIENCE
        reply = await self._send(call, by)
        # Sessions expire while idle. The request was turned away unread, and the protocol says to start another.
        reply = await self._send(call, by) if reply is _FORGOTTEN else reply
        return redacted(reply, self.server.transport.keys()) if reply.status == "ok" else reply

    async def _send(self, call: Call, by: float) -> Reply:
        connection = await self.server.connected(by - monotonic())
        from mcp.types import CallToolResult

        meta: Any = {_KEY: call.idempotency_key} if call.writes and call.idempotency_key else {}
        if call.traceparent:
            meta["traceparent"] = call.traceparent
        EXCHANGE.set(exchange := Exchange(by))
        try:
            # The session's method, since the client's sends some calls again.
            result = await connection.client.result().session.call_tool(
                self.name, call.arguments, meta=meta or None, allow_input_required=True
            )
        except asyncio.CancelledError:
            self.server.suspect(connection, call.timeout_s)
            raise
        except Exception as error:
            return _fault(error, exchange, connection)
        if not isinstance(result, CallToolResult):
            return Reply.refused("the tool asks for further input, which is not supported")
        return reply_of(result)


def _fault(error: Exception, exchange: Exchange, connection: Connection) -> Reply:
    from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
    from mcp.types import HEADER_MISMATCH, INVALID_PARAMS, METHOD_NOT_FOUND

    code = error.code if isinstance(error, MCPError) else None
    if isinstance(error, SessionNotFoundError):
        connection.end(Reply(status="unknown_outcome", message=_FORGOTTEN.message, fault="passing"))
        return _FORGOTTEN
    if code in (INVALID_PARAMS, METHOD_NOT_FOUND, HEADER_MISMATCH):
        return Reply.refused(f"the server refused the call: {cause_of(error)}")
    if exchange.fault:
        return exchange.fault
    if connection.ended.done():
        return connection.ended.result()
    if isinstance(error, ConnectionClosedError):
        return Reply(status="unknown_outcome", message=f"the exchange broke off ({cause_of(error)})", fault="passing")
    return Reply.unknown(f"the server failed: {cause_of(error)}")

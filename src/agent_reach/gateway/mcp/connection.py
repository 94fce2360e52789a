"""One life of the connection to a server."""

from __future__ import annotations

import asyncio
from contextlib import nullcontext
from importlib import import_module
from typing import TYPE_CHECKING

from pydantic import ValidationError

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.model import problems
from agent_reach.gateway.mcp.transport import EXCHANGE, Exchange, Streams, Transport
from agent_reach.gateway.tool import ToolError
from agent_reach.threads import detached

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import Tool

_MOST_PAGES = 1000
_MOST_TOOLS = 10_000


class Connection:
    """A task of its own holds the SDK's client, which must be entered and left in one task, and outlives each call."""

    def __init__(self, transport: Transport, start_timeout_s: float, after: list[asyncio.Task[None]]) -> None:
        loop = asyncio.get_running_loop()
        self.client: asyncio.Future[Client] = loop.create_future()
        self.ended: asyncio.Future[Reply] = loop.create_future()
        self.tools: list[Tool] = []
        self.task = asyncio.create_task(self._hold(transport, start_timeout_s, after))

    def end(self, reply: Reply) -> None:
        """`reply` is for the calls under way. The task is done once the child, if any, has gone."""
        if not self.ended.done():
            self.ended.set_result(reply)

    def _end_unless_ready(self, reply: Reply) -> None:
        if not self.client.done():
            self.end(reply)

    async def _hold(self, transport: Transport, start_timeout_s: float, after: list[asyncio.Task[None]]) -> None:
        EXCHANGE.set(exchange := Exchange())
        try:
            if after:  # two children at once could fight over a file or a port
                await asyncio.wait(after)
            await detached(lambda: import_module("mcp"))
            if self.ended.done():
                return
            late = Reply.failed(
                f"it did not list its tools within {start_timeout_s:.3g} s; "
                "check that it is an MCP server, or raise `start_timeout_ms`"
            )
            asyncio.get_running_loop().call_later(start_timeout_s, self._end_unless_ready, late)
            async with transport.open(self.end) as streams:
                session = asyncio.create_task(self._converse(streams, exchange))
                try:
                    await asyncio.wait([self.ended])
                finally:
                    if not self.client.done():
                        session.cancel()
                    await asyncio.wait([session])
        except Exception as error:
            self.end(Reply.unknown(cause_of(error)))
        finally:
            self.end(Reply.unknown("the connection was closed"))

    async def _converse(self, streams: Streams, exchange: Exchange) -> None:
        from mcp import Client

        try:
            async with Client(nullcontext(streams), cache=None, validate_tool_results=False) as client:
                self.tools = await _listed(client)
                self.client.set_result(client)
                await asyncio.wait([self.ended])
        except Exception as error:
            self.end(exchange.fault or Reply.unknown(cause_of(error)))


async def _listed(client: Client) -> list[Tool]:
    tools: list[Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
        if len(tools) > _MOST_TOOLS:
            break
    raise ToolError(f"its list of tools goes on past {_MOST_PAGES} pages or {_MOST_TOOLS} tools")


def cause_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ValidationError):  # its text shortens the input, and so could hold half of a secret
        return f"its reply is not valid MCP ({problems(error)[0]})"
    return str(error).partition("\n")[0] or type(error).__name__

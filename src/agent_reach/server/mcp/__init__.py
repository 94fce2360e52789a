"""An MCP server that offers the skills."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from importlib import import_module
from secrets import token_bytes

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from agent_reach.contracts.token import USER
from agent_reach.server.door import Door, Part
from agent_reach.server.faces import face
from agent_reach.server.gate import principal_of
from agent_reach.store.keys import key_for
from agent_reach.threads import detached


def part(door: Door) -> Part:
    endpoint = _Endpoint(door)
    return Part([face("/mcp", endpoint, "GET", "POST", "DELETE")], endpoint.lifespan)


class _Endpoint:
    """The SDK is slow to import, so it starts with the first request, in a task that outlives that request."""

    def __init__(self, door: Door) -> None:
        self._door = door
        self._hosting: tuple[asyncio.Task[None], asyncio.Future[ASGIApp]] | None = None
        self._key = b""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        principal_of(HTTPConnection(scope)).require(USER)
        if self._hosting is None:
            ready: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()
            self._hosting = asyncio.create_task(self._host(ready), context=Context()), ready
        host, ready = self._hosting
        if not ready.done():
            await asyncio.wait((host, ready), return_when=asyncio.FIRST_COMPLETED)
        if host.done():
            host.result()
        await ready.result()(scope, receive, send)

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        is_shared = self._door.center.settings.shares_store
        self._key = await key_for(self._door.runtime.database, "mcp forms") if is_shared else token_bytes(32)
        try:
            yield
        finally:
            if hosting := self._hosting:
                self._hosting = None
                hosting[0].cancel()
                with suppress(asyncio.CancelledError):
                    await hosting[0]

    async def _host(self, ready: "asyncio.Future[ASGIApp]") -> None:
        module = await detached(lambda: import_module(f"{__name__}.host"))
        await module.Host(self._door, self._key).serve(ready.set_result)

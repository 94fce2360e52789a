"""A route that speaks another protocol. It is no part of the OpenAPI document."""

import asyncio
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent_reach.server.door import Door
from agent_reach.server.gate import principal_of

_RECHECK_S = 2


def face(door: Door, path: str, app: ASGIApp, *methods: str) -> Route:
    return Route(path, _Held(door, app), methods=list(methods), include_in_schema=False)


@dataclass(frozen=True)
class _Held:
    """Tells a stream that its listener has gone once the token is revoked: the SDKs' streams all heed that."""

    door: Door
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        principal = principal_of(HTTPConnection(scope))

        async def while_held() -> Message:
            next_one = asyncio.ensure_future(receive())
            try:
                while not (await asyncio.wait([next_one], timeout=_RECHECK_S))[0]:
                    if not await self.door.access.holds(principal):
                        return {"type": "http.disconnect"}
                return next_one.result()
            finally:
                next_one.cancel()

        await self.app(scope, while_held, send)

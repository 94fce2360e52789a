"""An A2A server, with its card."""

from importlib import import_module
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import request_response

from agent_reach.server.door import Door, Part
from agent_reach.server.faces import face
from agent_reach.server.gate import principal_of
from agent_reach.server.operations import Operations
from agent_reach.threads import detached

if TYPE_CHECKING:
    from agent_reach.server.a2a.handler import Handler


def part(door: Door) -> Part:
    endpoint = _Endpoint(door)
    return Part(
        [
            face("/.well-known/agent-card.json", request_response(endpoint.respond), "GET"),
            face("/a2a", request_response(endpoint.respond), "POST"),
        ]
    )


class _Endpoint:
    """The SDK is slow to import, so that waits for the first request."""

    def __init__(self, door: Door) -> None:
        self._door = door
        self._handler: Handler | None = None

    async def respond(self, request: Request) -> Response:
        ops = Operations(self._door, principal_of(request))
        if self._handler is None:
            module = await detached(lambda: import_module(f"{__name__}.handler"))
            self._handler = self._handler or module.Handler()
        return await self._handler.respond(request, ops)

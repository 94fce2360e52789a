"""Servers that share a store relay calls to each other's nodes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket

from agent_reach.server.door import Door, Part
from agent_reach.server.gate import principal_of
from agent_reach.server.peers.frames import PATH
from agent_reach.server.peers.relay import Relay
from agent_reach.server.refusals import RefusalError, response_to


def part(door: Door) -> Part:
    if not door.center.settings.shares_store:
        return Part()
    relay = Relay(door)

    async def dialled(socket: WebSocket) -> None:
        if not door.access.is_peer(principal_of(socket)):
            return await socket.send_denial_response(response_to(RefusalError(403, "This is for other servers.")))
        await socket.accept()
        return await relay.serve(socket)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        from agent_reach.server.peers.directory import Directory

        try:
            async with Directory(door, relay).kept():
                yield
        finally:
            relay.close()

    return Part([WebSocketRoute(PATH, dialled)], lifespan)

"""Remote nodes: agents in other processes, which dial in by WebSocket."""

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket

from agent_reach.contracts.token import NODE
from agent_reach.server.door import Door, Part
from agent_reach.server.gate import principal_of
from agent_reach.server.nodes.fleet import Fleet
from agent_reach.server.nodes.session import Session
from agent_reach.server.refusals import RefusalError, response_to


def part(door: Door) -> Part:
    fleet = door.fleet = Fleet(door)

    async def dialled(socket: WebSocket) -> None:
        principal = principal_of(socket)
        try:
            principal.require(NODE)
        except RefusalError as error:
            return await socket.send_denial_response(response_to(error))
        return await Session(door, fleet, socket, principal).run()

    return Part([WebSocketRoute("/v1/nodes", dialled)], fleet.lifespan)

"""Remote nodes that are reached through RabbitMQ."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent_reach import extras
from agent_reach.center.api import ReachCenter
from agent_reach.errors import ConfigError
from agent_reach.server.door import Door, Part
from agent_reach.server.nodes.fleet import Fleet


def part(door: Door) -> Part:
    if (settings := door.settings.broker) is None:
        return Part()
    extras.require("rabbitmq", "server.broker")
    from agent_reach.server.broker.station import Station

    return Part(lifespan=Station(door, settings).lifespan)


@asynccontextmanager
async def attached(center: ReachCenter, url: str | None = None, prefix: str = "reach") -> AsyncIterator[dict[str, int]]:
    """Lets a started center call the broker's nodes, with no server. Without `url`, it takes `server.broker`.

    It gives the number of replicas of each agent, which is kept up to date. Those that are up answer within moments.
    """
    settings = center.server_settings
    if url:
        settings = settings.model_validate({**dict(settings), "broker": {"url": url, "prefix": prefix}})
    door = Door(center, settings)
    door.fleet = Fleet(door)
    if (lifespan := part(door).lifespan) is None:
        raise ConfigError("Give RabbitMQ's address, or set server.broker.url.")
    async with door.fleet.lifespan(), lifespan():
        yield door.replicas

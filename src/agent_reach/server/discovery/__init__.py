"""Registers this server in Consul, where `server.consul` is set."""

from contextlib import AbstractAsyncContextManager
from urllib.parse import urlsplit

from agent_reach.contracts.values import digest
from agent_reach.discovery import Member
from agent_reach.discovery.presence import present
from agent_reach.errors import ConfigError
from agent_reach.server.door import Door, Part


def part(door: Door) -> Part:
    if (settings := door.settings.consul) is None:
        return Part()

    def registered() -> AbstractAsyncContextManager[None]:
        from agent_reach.discovery.consul import Consul

        url = _own_url(door)
        # The id follows from the address, so a server that was killed replaces its own entry.
        member = Member(id=f"{settings.service}-{digest(url)[:12]}", url=url)
        return present(Consul(settings), member, settings.check_s)

    return Part(lifespan=registered)


def _own_url(door: Door) -> str:
    url = (door.settings.advertise_url or door.url or "").rstrip("/")
    try:
        parts = urlsplit(url)
        if parts.hostname not in (None, "0.0.0.0", "::") and parts.port != 0 and not parts.username:
            return url
    except ValueError:
        pass
    raise ConfigError("server.consul needs this server's own address. Set server.advertise_url to http://HOST:PORT.")

"""An agent, served to a server."""

import asyncio
import logging
import re
from collections.abc import Sequence
from contextlib import nullcontext

from pydantic import ValidationError

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.cluster import ConsulSettings
from agent_reach.contracts.frames import Manifest
from agent_reach.contracts.model import problems
from agent_reach.discovery.static import Static
from agent_reach.errors import ConfigError
from agent_reach.node.calls import Calls
from agent_reach.node.dialler import Dialler, socket_url
from agent_reach.node.listed import Listed
from agent_reach.threads import detached
from agent_reach.wire import Format

_log = logging.getLogger("agent_reach")


class Node:
    """Handlers run on the caller's loop. The connection has its own thread, so that they cannot stop a heartbeat."""

    def __init__(
        self,
        agent: AgentNode,
        url: str | Sequence[str],
        token: str,
        *,
        format: Format = "json",  # noqa: A002
        consul: str | ConsulSettings | dict[str, object] | None = None,
    ) -> None:
        """`url` is a server, or several to try in turn. Those that `consul` lists come first."""
        urls = [url] if isinstance(url, str) else list(url)
        if not urls and consul is None:
            raise ConfigError("Give a server's address, or Consul's.")
        for one in urls:
            socket_url(one)
        self._listed = None if consul is None else Listed(agent.agent_id, consul, urls)
        discovery = self._listed.discovery if self._listed else Static(urls)
        self._calls = Calls(agent.handler)
        self._dialler = Dialler(discovery, checked_token(token, agent), manifest_of(agent), self._calls, format)

    async def run(self) -> None:
        """Until `stop`. Raises `ConfigError` if the server refuses the token or the manifest."""
        self._calls.open()
        async with self._listed.during(self._dialler.is_connected) if self._listed else nullcontext():
            try:
                await detached(lambda: asyncio.run(self._dialler.run()))
            finally:
                self._dialler.stop(within_s=0)
                self._calls.close()

    def stop(self, within_s: float = 25) -> None:
        """Take no new call, and give those under way this long to end."""
        self._dialler.stop(within_s)

    def update(self, agent: AgentNode) -> None:
        """Serve a changed agent of the same id, on the same connection."""
        manifest = manifest_of(agent)
        self._calls.use(agent.handler)
        self._dialler.announce(manifest)


def checked_token(token: str, agent: AgentNode) -> str:
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise ConfigError(f"Give a token. `reach token issue {agent.agent_id} --role node` makes one.")
    return token


def manifest_of(agent: AgentNode) -> Manifest:
    if agent.healthcheck:
        _log.warning("The healthcheck of %s is not used: a node's heartbeats stand for it.", agent.agent_id)
    try:
        return Manifest(**{name: getattr(agent, name) for name in Manifest.model_fields})
    except ValidationError as error:
        raise ConfigError(f"agent {agent.agent_id!r}, {'; '.join(problems(error))}") from None

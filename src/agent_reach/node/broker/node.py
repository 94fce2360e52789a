"""An agent, served through RabbitMQ."""

import asyncio

from pydantic import ValidationError

from agent_reach import extras
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.cluster import BrokerSettings
from agent_reach.contracts.model import problems
from agent_reach.errors import ConfigError
from agent_reach.node.calls import Calls
from agent_reach.node.node import checked_token, manifest_of
from agent_reach.threads import detached

_MOST_PREFETCH = 65_535


class BrokerNode:
    """Handlers run on the caller's loop. The connection has its own thread, so that they cannot stop a heartbeat."""

    def __init__(self, agent: AgentNode, url: str, token: str, *, prefetch: int = 16, prefix: str = "reach") -> None:
        """`prefetch` is how many calls it works on at once. `prefix` is the servers' `server.broker.prefix`."""
        extras.require("rabbitmq", "A node on RabbitMQ")
        from agent_reach.node.broker.worker import Worker

        try:
            settings = BrokerSettings.model_validate({"url": url, "prefix": prefix})
        except ValidationError as error:
            raise ConfigError(f"RabbitMQ's {'; '.join(problems(error))}") from None
        token = checked_token(token, agent)
        if not 1 <= prefetch <= _MOST_PREFETCH:
            raise ConfigError(f"prefetch is from 1 to {_MOST_PREFETCH:,}.")
        self._calls = Calls(agent.handler)
        self._worker = Worker(settings, token, manifest_of(agent), self._calls, prefetch)

    @property
    def is_connected(self) -> bool:
        """A server has welcomed it, and it takes calls."""
        return self._worker.is_serving

    async def run(self) -> None:
        """Until `stop`. Raises `ConfigError` if RabbitMQ is down at the start, or a server refuses the node."""
        self._calls.open()
        try:
            await detached(lambda: asyncio.run(self._worker.run()))
        finally:
            self._worker.stop(within_s=0)
            self._calls.close()

    def stop(self, within_s: float = 25) -> None:
        """Take no new call, and give those under way this long to end."""
        self._worker.stop(within_s)

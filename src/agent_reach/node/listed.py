"""A node's entry in Consul, whatever carries its calls."""

from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager

from pydantic import ValidationError

from agent_reach.contracts.cluster import ConsulSettings
from agent_reach.contracts.model import problems
from agent_reach.contracts.plan import new_id
from agent_reach.discovery import Member
from agent_reach.discovery.presence import present
from agent_reach.errors import ConfigError


class Listed:
    def __init__(
        self, agent_id: str, consul: str | ConsulSettings | dict[str, object], static: Iterable[str] = ()
    ) -> None:
        from agent_reach.discovery.consul import Consul

        try:
            self._settings = ConsulSettings.model_validate({"url": consul} if isinstance(consul, str) else consul)
        except ValidationError as error:
            raise ConfigError(f"Consul, {'; '.join(problems(error))}") from None
        self.discovery = Consul(self._settings, static)
        self._member = Member(id=f"{self._settings.service}-node-{new_id()}", agent_id=agent_id)

    def during(self, is_connected: Callable[[], bool]) -> AbstractAsyncContextManager[None]:
        return present(self.discovery, self._member, self._settings.check_s, is_connected)

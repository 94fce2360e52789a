"""How servers and nodes make themselves known, and how a node finds a server."""

from typing import Protocol

from agent_reach.contracts.model import Model


class Member(Model):
    """A server has a `url`, and a node an `agent_id`."""

    id: str
    url: str | None = None
    agent_id: str | None = None


class Discovery(Protocol):
    """Each method may block, and none raises for an outage."""

    def register(self, member: Member, is_well: bool = True) -> None:
        """To be repeated, as a node's sign of life and in case the registry has forgotten."""

    def deregister(self, member: Member) -> None: ...

    def servers(self) -> list[str]:
        """The addresses to try, in order, each once."""

    def close(self) -> None: ...

"""Keeps the registry in step with the nodes that are connected."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from time import monotonic

from pydantic import ValidationError

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.frames import Manifest
from agent_reach.contracts.model import problems
from agent_reach.dispatch.transport import Remote
from agent_reach.errors import ConfigError, StoreError
from agent_reach.registry.registry import Registry
from agent_reach.server.door import Door
from agent_reach.server.nodes.reading import BreachError
from agent_reach.server.nodes.replicas import Replica, Replicas

_log = logging.getLogger("agent_reach")


class _Member:
    """Kept after its agent's removal, so that the calls of an earlier run reach a node that comes back."""

    def __init__(self, reconnect_s: float) -> None:
        self.replicas = Replicas(reconnect_s)
        self.handler = Remote(self.replicas)
        self.registered: Manifest | None = None
        self.removal: asyncio.Task[None] | None = None

    def agent(self, manifest: Manifest) -> AgentNode:
        return AgentNode(**dict(manifest), handler=self.handler)


class Fleet:
    def __init__(self, door: Door) -> None:
        self._door, self._settings = door, door.settings.nodes
        self._members: dict[str, _Member] = {}
        self._issued: set[str] = set()
        self._issued_until = 0.0
        self.changed = asyncio.Event()
        """Set when a node joins or leaves this very server."""

    @property
    def replicas(self) -> dict[str, Replicas]:
        return {agent_id: member.replicas for agent_id, member in self._members.items()}

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        """The center may outlive the server."""
        try:
            yield
        finally:
            members, self._members = self._members, {}
            for agent_id, member in members.items():
                if member.removal:
                    member.removal.cancel()
                await self._remove(agent_id, member)

    async def join(self, replica: Replica, instead_of: Replica | None = None) -> None:
        """Raises `BreachError`, with nothing changed."""
        manifest, agent_id = replica.manifest, replica.manifest.agent_id
        member = self._members.setdefault(agent_id, _Member(self._settings.reconnect_s))
        if self._holder(agent_id) not in (None, member.handler):
            raise BreachError("forbidden", f"The project has an agent {agent_id!r} of its own. Use another id.")
        if manifest != member.registered:
            _check(member, manifest)
        if member.removal:
            member.removal.cancel()
        if not member.replicas.is_connected:
            self._door.runtime.policy.forget(agent_id)  # the failures while it was away have opened its breakers
        member.replicas.add(replica)
        if instead_of:
            member.replicas.remove(instead_of)
        if replica.via == "socket":
            self.changed.set()
        await self._follow(agent_id, member)
        _log.info("A node of %s has joined, with version %r of its manifest.", agent_id, manifest.version)

    async def leave(self, replica: Replica, *, for_good: bool = False) -> None:
        agent_id = replica.manifest.agent_id
        if (member := self._members.get(agent_id)) is None:
            return
        member.replicas.remove(replica)
        if replica.via == "socket":
            self.changed.set()
        await self._follow(agent_id, member)
        if not member.replicas.is_connected:
            if member.removal:  # of two that left together; a node that joins can call off only one removal
                member.removal.cancel()
            after_s = 0 if for_good else self._settings.forget_s
            member.removal = asyncio.create_task(self._remove(agent_id, member, after_s))
        _log.info("A node of %s has left; %d remain.", agent_id, len(member.replicas))

    async def was_issued(self, token_id: str) -> bool:
        """As of a heartbeat ago. One query serves every idle node; one for each was most of their cost."""
        if monotonic() >= self._issued_until:
            self._issued_until = monotonic() + self._settings.heartbeat_s
            with suppress(StoreError):
                self._issued = {token.token_id for token in await self._door.access.tokens.issued()}
        return token_id in self._issued

    async def _follow(self, agent_id: str, member: _Member) -> None:
        """The registry is left alone unless the manifest has changed, since a new one is fitted anew."""
        holder, manifest = self._holder(agent_id), member.replicas.manifest
        if holder not in (None, member.handler):  # the project has registered an agent over it
            self._door.replicas.pop(agent_id, None)
            return
        self._door.replicas[agent_id] = len(member.replicas)
        if manifest and (holder is None or manifest != member.registered):
            member.registered = manifest
            await self._door.center.register(member.agent(manifest))

    async def _remove(self, agent_id: str, member: _Member, after_s: float = 0) -> None:
        await asyncio.sleep(after_s)
        self._door.replicas.pop(agent_id, None)
        if self._holder(agent_id) is member.handler:
            await self._door.center.unregister(agent_id)

    def _holder(self, agent_id: str) -> object:
        return next((agent.handler for agent in self._door.center.agents if agent.agent_id == agent_id), None)


def _check(member: _Member, manifest: Manifest) -> None:
    try:
        Registry().with_agent(member.agent(manifest))
    except ValidationError as error:
        raise BreachError("bad_manifest", "; ".join(problems(error))) from None
    except ConfigError as error:
        raise BreachError("bad_manifest", str(error)) from None
    except (RecursionError, SyntaxError):
        raise BreachError("bad_manifest", "A template or condition is nested too deeply to compile.") from None

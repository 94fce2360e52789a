"""The nodes of one agent, as the transport of its calls."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Protocol

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import Call, Manifest
from agent_reach.dispatch.transport import Host, UnsentError


class Way(Protocol):
    """To one node: its own WebSocket, another server's, or the broker."""

    @property
    def load(self) -> int:
        """The calls in flight."""

    async def exchange(self, call: Call, host: Host) -> Reply:
        """As `Transport.send`."""


@dataclass(frozen=True, eq=False)
class Replica:
    link: Way
    manifest: Manifest
    is_allowed: Callable[[], Awaitable[bool]]
    """Whether its token still holds. If not, it has left by the time that this returns."""


class Replicas:
    """While their manifests differ, as in a rolling update, those with the one that came last get the calls."""

    def __init__(self, reconnect_s: float) -> None:
        self._reconnect_s = reconnect_s
        self._groups: list[list[Replica]] = []
        self._connected = asyncio.Event()
        self._expected_until = 0.0

    def __len__(self) -> int:
        return sum(map(len, self._groups))

    @property
    def manifest(self) -> Manifest | None:
        return self._groups[-1][0].manifest if self._groups else None

    @property
    def is_connected(self) -> bool:
        return bool(self._groups)

    def add(self, replica: Replica) -> None:
        if group := next((group for group in self._groups if group[0].manifest == replica.manifest), None):
            group.append(replica)
        else:
            self._groups.append([replica])
        self._connected.set()

    def remove(self, replica: Replica) -> None:
        groups = ([other for other in group if other is not replica] for group in self._groups)
        self._groups = [group for group in groups if group]
        if not self._groups:
            self._connected.clear()
            self._expected_until = monotonic() + self._reconnect_s

    async def connected(self, within_s: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(within_s, self._expected_until - monotonic())):
                while not self._groups:
                    await self._connected.wait()
        return self.is_connected

    async def send(self, call: Call, host: Host) -> Reply:
        replica = self._next()
        if not (await replica.is_allowed() and self._groups and replica in self._groups[-1]):
            raise UnsentError
        return await replica.link.exchange(call, host)

    def _next(self) -> Replica:
        """The least busy, and of those the one that has waited longest."""
        if not self._groups:
            raise UnsentError
        group = self._groups[-1]
        replica = min(group, key=lambda one: one.link.load)
        group.remove(replica)
        group.append(replica)
        return replica

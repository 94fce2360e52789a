"""The nodes of one agent, as the transport of its calls."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Literal, Protocol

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
    via: Literal["socket", "peer", "broker"] = "socket"
    """Only one on a `socket` of this server's is offered to the others, so a call is relayed at most once."""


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

    @property
    def own(self) -> list[Replica]:
        """Of those that are connected to this very server, the ones with the latest manifest."""
        groups = ([one for one in group if one.via == "socket"] for group in reversed(self._groups))
        return next(filter(None, groups), [])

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
        return await self._send(lambda: self._groups[-1] if self._groups else [], call, host)

    async def send_here(self, call: Call, host: Host) -> Reply:
        """For another server."""
        return await self._send(lambda: self.own, call, host)

    async def _send(self, eligible: Callable[[], list[Replica]], call: Call, host: Host) -> Reply:
        replica = self._next(eligible())
        if not (await replica.is_allowed() and replica in eligible()):
            raise UnsentError
        return await replica.link.exchange(call, host)

    def _next(self, eligible: list[Replica]) -> Replica:
        """One that needs no relay, if any; of those the least busy, and then the one that has waited longest."""
        if not eligible:
            raise UnsentError
        replica = min(eligible, key=lambda one: (one.via == "peer", one.link.load))
        group = next(group for group in self._groups if replica in group)
        group.remove(replica)
        group.append(replica)
        return replica

"""A replica in the fleet for each node that the store lists at another server, and that server says is there."""

import asyncio
import logging
from dataclasses import dataclass

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import Call, Manifest
from agent_reach.dispatch.transport import Host, UnsentError
from agent_reach.server.nodes.fleet import Fleet
from agent_reach.server.nodes.reading import BreachError
from agent_reach.server.nodes.replicas import Replica
from agent_reach.server.peers.peer import Peer

Where = tuple[Peer, str]
"""A server, and the digest of a manifest."""

_log = logging.getLogger("agent_reach")


@dataclass
class _Relayed:
    peer: Peer
    digest: str
    load: int = 0

    async def exchange(self, call: Call, host: Host) -> Reply:
        if not (line := self.peer.line) or self.digest not in line.present:
            await asyncio.sleep(0.01)  # it is about to leave the fleet, and dispatch tries again at once
            raise UnsentError
        self.load += 1
        try:
            return await line.exchange(self.digest, call, host)
        finally:
            self.load -= 1


class StandIns:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._expected: dict[Where, Manifest] = {}
        self._joined: dict[Where, list[Replica]] = {}
        self._refused: set[Where] = set()
        self._turn = asyncio.Lock()
        self.changed = asyncio.Event()

    def expect(self, manifests: dict[Where, Manifest]) -> None:
        """Oldest first, since the manifest that joins last gets the calls."""
        self._expected = manifests
        self._refused &= manifests.keys()
        self.changed.set()

    async def follow(self) -> None:
        while True:
            await self.changed.wait()
            self.changed.clear()
            await self.settle()

    async def settle(self) -> None:
        """Joining comes first, so that an agent whose node has moved is not away in between."""
        async with self._turn:
            for where, manifest in self._expected.items():
                await self._join(where, manifest)
            for where, joined in list(self._joined.items()):
                while len(joined) > self._wanted(where):
                    await self._fleet.leave(joined.pop())
                if not joined:
                    del self._joined[where]

    async def _join(self, where: Where, manifest: Manifest) -> None:
        joined = self._joined.setdefault(where, [])
        try:
            while len(joined) < self._wanted(where):
                await self._fleet.join(replica := Replica(_Relayed(*where), manifest, _is_allowed, via="peer"))
                joined.append(replica)
        except BreachError as error:
            self._refused.add(where)
            _log.warning("Another server's node of %s is not used here: %s", manifest.agent_id, error)

    def _wanted(self, where: Where) -> int:
        peer, digest = where
        is_usable = where in self._expected and where not in self._refused
        return peer.line.present.get(digest, 0) if is_usable and peer.line else 0


async def _is_allowed() -> bool:
    """The server that holds the node checks its token at each call."""
    return True

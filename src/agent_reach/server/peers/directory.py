"""Tells the store which nodes are connected here, and joins those of the other servers to the fleet."""

import asyncio
import ipaddress
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from pydantic import ValidationError

from agent_reach.contracts.frames import Manifest
from agent_reach.errors import StoreError
from agent_reach.server.door import Door
from agent_reach.server.peers.peer import Peer
from agent_reach.server.peers.relay import Relay
from agent_reach.server.peers.stand_ins import StandIns
from agent_reach.store.peers import Address, Holding, PeerStore
from agent_reach.threads import detached

_POLL_S = 1
_WAIT_S = 2
_log = logging.getLogger("agent_reach")


class Directory:
    """While the store is away, what it last said stands, and calls go on."""

    def __init__(self, door: Door, relay: Relay) -> None:
        self._door, self._relay, self._store = door, relay, PeerStore(door.runtime.database)
        self._stand_ins = StandIns(door.fleet)
        self._address: Address | None = None
        self._peers: dict[Address, Peer] = {}
        self._manifests: dict[str, Manifest | None] = {}
        self._published: set[tuple[str, str]] = set()

    @asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        door = self._door
        if url := door.settings.advertise_url or (door.url and await detached(lambda: _reachable(door.url or ""))):
            self._address = Address(door.runtime.services.owner, url.rstrip("/"), door.access.peer_secret)
        else:
            _log.warning("Other servers cannot reach this one's nodes. Set `server.advertise_url`.")
        tasks = [asyncio.create_task(self._stand_ins.follow())]
        try:
            await self._look()
            with suppress(TimeoutError):  # so that its first request finds the agents that the others have
                async with asyncio.timeout(_WAIT_S):
                    await asyncio.gather(*(peer.tried.wait() for peer in self._peers.values()))
            await self._stand_ins.settle()
            tasks.append(asyncio.create_task(self._keep_looking()))
            yield
        finally:
            for task in (tasks := [*tasks, *(peer.task for peer in self._peers.values())]):
                task.cancel()
            await asyncio.wait(tasks, timeout=_WAIT_S)
            if self._address and self._published:
                with suppress(StoreError, TimeoutError):
                    await asyncio.wait_for(self._store.publish(self._address, {}), _WAIT_S)

    async def _keep_looking(self) -> None:
        changed = self._door.fleet.changed
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _POLL_S)
            changed.clear()
            try:
                await self._look()
            except StoreError as error:
                _log.debug("The other servers' nodes could not be looked up this time: %s", error)

    async def _look(self) -> None:
        holdings = await self._store.holdings()
        others = [one for one in holdings if one.address != self._address]
        await self._learn({one.digest for one in others})
        self._dial(others)
        # Compared with the store, and not with what was last published: a backup may have been restored.
        stored = {(one.agent_id, one.digest) for one in holdings if one.address == self._address}
        offered = {(agent_id, one.digest): one.text for agent_id, one in self._relay.offered().items()}
        if self._address and offered.keys() != stored:
            await self._store.publish(self._address, offered)
        self._published = set(offered)

    async def _learn(self, digests: set[str]) -> None:
        """The server that took a manifest has vetted it."""
        self._manifests = {digest: known for digest, known in self._manifests.items() if digest in digests}
        if new := digests - self._manifests.keys():
            for digest, text in (await self._store.manifests(new)).items():
                try:
                    self._manifests[digest] = await asyncio.to_thread(Manifest.model_validate_json, text)
                except ValidationError:
                    self._manifests[digest] = None
                    _log.warning("Another server has a node whose manifest this one cannot read. Upgrade this one.")

    def _dial(self, holdings: list[Holding]) -> None:
        addresses = {one.address for one in holdings}
        for address in addresses - self._peers.keys():
            self._peers[address] = Peer(self._door, address, self._stand_ins.changed.set)
        for address in self._peers.keys() - addresses:
            # Its lease may only have run out while the store was away, so calls in flight are not cut off.
            if not ((line := self._peers[address].line) and line.load):
                self._peers.pop(address).task.cancel()
        known = ((one, self._manifests.get(one.digest)) for one in holdings)
        self._stand_ins.expect({(self._peers[one.address], one.digest): found for one, found in known if found})


def _reachable(url: str) -> str:
    """A server that listens on every address is reached at the one that its host's name has."""
    parts = urlsplit(url)
    with suppress(ValueError, OSError):
        if ipaddress.ip_address(parts.hostname or "").is_unspecified:
            return f"{parts.scheme}://{socket.gethostbyname(socket.gethostname())}:{parts.port}"
    return url

"""The nodes behind the broker, as one server knows them while one connection lasts."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import monotonic

from cachetools import TTLCache

from agent_reach.amqp import names
from agent_reach.contracts import frames
from agent_reach.contracts.frames import Manifest, ServerFrame
from agent_reach.server.access import Principal
from agent_reach.server.broker.keyring import Letter
from agent_reach.server.door import Door
from agent_reach.server.nodes.reading import REVOKED, BreachError, check_values, unpacked
from agent_reach.server.nodes.replicas import Replica, Way
from agent_reach.server.nodes.vetting import vetted
from agent_reach.wire.v1.broker_pb2 import STAGE_GREETING, STAGE_SERVING

Node = tuple[str, str]
"""Its agent's id, and its own."""

_MOST_DEAD, _DEAD_S = 100_000, 3600
_log = logging.getLogger("agent_reach")


@dataclass
class _Entry:
    sender: Principal
    manifest: Manifest
    group: str
    heard_at: float = 0
    replica: Replica | None = None
    has_left: bool = False


class Roster:
    def __init__(
        self,
        door: Door,
        way_to: Callable[[str, Manifest], Way],
        tell: Callable[[str, ServerFrame], None],
        on_departure: Callable[[str], None],
    ) -> None:
        self._door, self._settings = door, door.settings.nodes
        self._way_to, self._tell, self._on_departure = way_to, tell, on_departure
        self._entries: dict[Node, _Entry] = {}
        self._dead: TTLCache[Node, bool] = TTLCache(_MOST_DEAD, _DEAD_S)
        """True if for certain. One that was only silent may speak again."""

    def is_dead(self, node: Node) -> bool:
        return node in self._dead

    def serves(self, group: str) -> bool:
        return any(entry.replica and entry.group == group for entry in self._entries.values())

    async def take(self, letter: Letter) -> None:
        """A presence or a will."""
        if letter.note.HasField("will"):
            await self._bury(letter.node, for_certain=True)
        elif not self._dead.get(letter.node):
            try:
                await self._hear(letter)
            except BreachError as error:
                await self.expel(letter.node, error)

    async def expel(self, node: Node, breach: BreachError) -> None:
        _log.warning("A node of %s was refused: %s", node[0], breach)
        self._tell(node[1], frames.Refusal(code=breach.code, message=str(breach)))
        await self._bury(node, for_certain=False, for_good=str(breach) == REVOKED)

    async def keep_watch(self) -> None:
        """For a node that hangs with its connection open."""
        beat_s = self._settings.heartbeat_s
        while True:
            await asyncio.sleep(beat_s / 2)
            for node, entry in list(self._entries.items()):
                if monotonic() - entry.heard_at > beat_s * frames.SILENT_BEATS:
                    await self._bury(node, for_certain=False)

    async def clear(self) -> None:
        for node in list(self._entries):
            await self._bury(node, for_certain=False)

    async def _hear(self, letter: Letter) -> None:
        node, stage = letter.node, letter.note.presence.stage
        if await self._door.access.is_revoked(letter.sender):
            raise BreachError("forbidden", REVOKED)
        entry = self._entries.get(node) or await self._vetted(letter)
        self._entries[node], entry.heard_at = entry, monotonic()
        self._dead.pop(node, None)
        if stage == STAGE_GREETING:
            self._tell(node[1], self._settings.welcome())
        elif stage != STAGE_SERVING:
            await self._leave(entry)
            self._on_departure(node[0])
        elif not (entry.replica or entry.has_left):
            way, is_allowed = self._way_to(entry.group, entry.manifest), partial(self._is_allowed, node, letter.sender)
            entry.replica = Replica(way, entry.manifest, is_allowed, via="broker")
            await self._door.fleet.join(entry.replica)

    async def _vetted(self, letter: Letter) -> _Entry:
        presence = letter.note.presence
        data = unpacked(presence.hello, self._settings.frame_bytes)
        if not data or data["type"] != "hello" or not names.is_id(presence.group, 12):
            raise BreachError("bad_frame", "A presence holds a `hello`, and a group of 12 hex digits.")
        check_values(data, self._door.settings.limits.nesting)
        registry = self._door.runtime.registry
        manifest = await asyncio.to_thread(vetted, data, letter.agent_id, self._settings, registry)
        return _Entry(letter.sender, manifest, names.group(letter.agent_id, presence.group))

    async def _is_allowed(self, node: Node, sender: Principal) -> bool:
        if is_revoked := await self._door.access.is_revoked(sender):
            await self.expel(node, BreachError("forbidden", REVOKED))
        return not is_revoked

    async def _bury(self, node: Node, *, for_certain: bool, for_good: bool = False) -> None:
        self._dead[node] = for_certain or self._dead.get(node, False)
        if entry := self._entries.pop(node, None):
            await self._leave(entry, for_good=for_good)
        self._on_departure(node[0])

    async def _leave(self, entry: _Entry, *, for_good: bool = False) -> None:
        replica, entry.replica, entry.has_left = entry.replica, None, True
        if replica:
            await self._door.fleet.leave(replica, for_good=for_good)

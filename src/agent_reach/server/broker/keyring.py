"""Whose note it is."""

from dataclasses import dataclass

from cachetools import LRUCache

from agent_reach.amqp import names
from agent_reach.amqp.notes import KEY_ID_DIGITS, verified
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import NodeFrame, Replied
from agent_reach.contracts.token import NODE
from agent_reach.server.access import Principal
from agent_reach.server.door import Door
from agent_reach.server.nodes.reading import BreachError, check_values, typed, unpacked
from agent_reach.wire import WireError
from agent_reach.wire.codec import parse
from agent_reach.wire.v1.broker_pb2 import Note, Signed

_MOST_KNOWN = 10_000


@dataclass(frozen=True)
class Letter:
    sender: Principal
    note: Note

    @property
    def agent_id(self) -> str:
        return self.sender.user.id

    @property
    def node(self) -> tuple[str, str]:
        """With its agent, since a node chooses its own id."""
        return self.agent_id, self.note.node_id


class Keyring:
    def __init__(self, door: Door) -> None:
        self._door = door
        self._known: LRUCache[str, Principal] = LRUCache(_MOST_KNOWN)

    async def opened(self, body: bytes) -> Letter:
        """Raises `BreachError` or `StoreError`. Its token may have been revoked since it was first seen."""
        try:
            message = parse(Signed, body)
        except WireError as error:
            raise BreachError(error.code, str(error)) from None
        sender = self._known.get(message.key_id) or await self._find(message.key_id)
        if sender is None or (note := verified(message, sender.digest)) is None:
            raise BreachError("forbidden", "Give a valid token. `reach token issue AGENT --role node` makes one.")
        if not sender.has(NODE):
            raise BreachError("forbidden", f"This takes the role {NODE}, which {sender.user.id} does not have.")
        if not names.is_id(note.node_id):
            raise BreachError("bad_frame", "A node_id is 32 hex digits.")
        self._known[message.key_id] = sender
        return Letter(sender, note)

    def frame_in(self, letter: Letter) -> NodeFrame | None:
        """Within the limits of a WebSocket's frames. A reply that cannot be used ends only its own call."""
        data, settings = None, self._door.settings
        try:
            if data := unpacked(letter.note.frame, settings.nodes.frame_bytes):
                check_values(data, settings.limits.nesting)
            return typed(data) if data and data["type"] not in ("hello", "manifest") else None
        except BreachError as error:
            message_id = data["message_id"] if data and data["type"] == "reply" else error.reply_to
            if not message_id:
                raise
            return Replied(message_id=message_id[:200], reply=Reply.unknown(f"its reply cannot be used: {error}"))

    async def _find(self, key_id: str) -> Principal | None:
        found = await self._door.access.tokens.find_by_start(key_id) if names.is_id(key_id, KEY_ID_DIGITS) else None
        return found and Principal(found[0].user, *found)

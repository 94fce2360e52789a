"""One connection of a server's: what comes in on it, and the calls that go out."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from uuid import uuid4

from agent_reach.amqp import names
from agent_reach.amqp.connection import Connection, Incoming, Tasks, acknowledge, reject
from agent_reach.amqp.notes import signed_verdict, to_node
from agent_reach.contracts import frames
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import Call, Manifest, ServerFrame
from agent_reach.dispatch.transport import Host, UnsentError
from agent_reach.errors import StoreError
from agent_reach.server.broker.dead_letters import DeadLetters
from agent_reach.server.broker.keyring import Keyring, Letter
from agent_reach.server.broker.roster import Roster
from agent_reach.server.broker.sending import Post, Sending
from agent_reach.server.door import Door
from agent_reach.server.nodes.link import ENDED, unforged
from agent_reach.server.nodes.reading import REVOKED, BreachError
from agent_reach.store.claims import ClaimStore, Ruling
from agent_reach.wire.codec import encode
from agent_reach.wire.v1.broker_pb2 import Verdict

_PREFETCH = 32
_STORE_PAUSE_S = 1
_log = logging.getLogger("agent_reach")


class Switchboard:
    def __init__(
        self, door: Door, connection: Connection, keyring: Keyring, claims: ClaimStore, withdrawals: Tasks
    ) -> None:
        self._connection, self._keyring, self._claims, self._tasks = connection, keyring, claims, Tasks()
        self._roster = Roster(door, lambda *to: _Group(self, *to), self._tell, self._stir)
        self._post = Post(uuid4().hex, connection, self._roster, claims, withdrawals, door.settings.nodes.frame_bytes)
        self._access, self._dead_letters = door.access, DeadLetters(door)
        self.sendings: dict[str, Sending] = {}
        self._inbound: asyncio.Queue[Incoming] = asyncio.Queue()
        self._news: asyncio.Queue[Letter] = asyncio.Queue()
        """Presences and wills. They have their own turn, since vetting a manifest must not hold up replies."""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        connection, start, own = self._connection, self._tasks.start, names.server(self._post.server_id)
        try:
            for work in (self._read(), self._read_news(), self._roster.keep_watch()):
                start(work).add_done_callback(lambda _: connection.lost.set())
            queue = await connection.queue(own, names.TO_SERVERS, own, names.PRESENCE, exclusive=True)
            await connection.consume(queue, self._inbound.put_nowait, None)
            await connection.consume(connection.claims, lambda message: start(self._keep(message)), _PREFETCH)
            await connection.consume(connection.dead, lambda message: start(self._dead_letters.take(message)), 1)
            await connection.publish(names.TO_NODES, names.EVERY_NODE, to_node(encode(frames.Describe())))
            yield
        finally:
            connection.lost.set()
            await self._tasks.close()
            await self._roster.clear()
            for sending in self.sendings.values():
                sending.stir()

    async def send(self, group: str, manifest: Manifest, call: Call, host: Host) -> Reply:
        envelope = call.envelope
        if self._connection.lost.is_set():
            await asyncio.sleep(0.01)  # its replicas are about to leave
            raise UnsentError
        if not (skill := next((one for one in manifest.skills if one.name == envelope.skill), None)):
            return Reply.refused(f"{manifest.agent_id} has withdrawn this skill")
        sending = self.sendings[envelope.message_id] = Sending(self._post, group, skill, call)
        try:
            return await sending.exchange(host)
        finally:
            del self.sendings[envelope.message_id]

    async def _read(self) -> None:
        """In order, so that a node's reply comes after its trace events, and before its will."""
        while True:
            try:
                letter = await self._opened(await self._inbound.get())
            except StoreError:  # of a node that is not known yet, which will speak again
                continue
            if letter is None:
                continue
            kind = letter.note.WhichOneof("type")
            if kind in ("presence", "will"):
                self._news.put_nowait(letter)
            elif kind == "claim":
                self._tasks.start(self._rule(letter, is_stored=False))
            elif kind == "frame":
                try:
                    await self._pass_on(letter)
                except BreachError as error:
                    self._tasks.start(self._roster.expel(letter.node, error))

    async def _read_news(self) -> None:
        while True:
            await self._roster.take(await self._news.get())

    async def _opened(self, message: Incoming) -> Letter | None:
        try:
            return await self._keyring.opened(message.body)
        except BreachError as error:
            if message.reply_to and names.is_id(message.reply_to):
                _log.warning("A node was refused: %s", error)
                self._tell(message.reply_to, frames.Refusal(code=error.code, message=str(error)))
            return None

    async def _pass_on(self, letter: Letter) -> None:
        frame = self._keyring.frame_in(letter)
        if not isinstance(frame, frames.Replied | frames.Request | frames.Traced):
            return
        sending = self._sending(letter, frame.message_id)
        if isinstance(frame, frames.Replied):
            if sending:
                sending.settle(frame.reply)
        elif sending and not self._roster.is_dead(letter.node):
            await sending.serve(letter.note.node_id, frame)
        elif not isinstance(frame, frames.Traced):
            self._tell(letter.note.node_id, frames.Response(request_id=frame.request_id, reply=ENDED))

    async def _keep(self, message: Incoming) -> None:
        """A claim on a write, or its reply. Any server takes these, whichever made the call."""
        try:
            letter = await self._opened(message)
            if letter and letter.note.HasField("claim"):
                await self._rule(letter, is_stored=True)
            elif letter and letter.note.HasField("frame"):
                with suppress(BreachError):
                    if isinstance(frame := self._keyring.frame_in(letter), frames.Replied):
                        await self._claims.answer(frame.message_id, letter.agent_id, unforged(frame.reply))
        except StoreError:
            await asyncio.sleep(_STORE_PAUSE_S)
            return await reject(message, requeue=True)
        return await acknowledge(message)

    async def _rule(self, letter: Letter, *, is_stored: bool) -> None:
        claim, node_id = letter.note.claim, letter.note.node_id
        if await self._access.is_revoked(letter.sender):
            return await self._roster.expel(letter.node, BreachError("forbidden", REVOKED))
        if self._roster.is_dead(letter.node) or not (names.is_id(claim.ticket) and names.is_id(claim.digest, 64)):
            return None
        if not claim.message_id.isprintable():
            ruling = Ruling()
        elif is_stored:
            ruling = await self._claims.claim(claim.message_id, letter.agent_id, node_id, claim.ticket, claim.digest)
        else:
            sending = self._sending(letter, claim.message_id)
            ruling = sending.claim(node_id, claim.ticket, claim.digest) if sending else Ruling()
        stored = encode(frames.Replied(message_id=claim.message_id, reply=ruling.reply)) if ruling.reply else b""
        verdict = Verdict(claim=claim, left_s=ruling.left_s, caller=ruling.caller, stored=stored)
        return self._write(node_id, signed_verdict(verdict, letter.sender.digest))

    def _sending(self, letter: Letter, message_id: str) -> Sending | None:
        sending = self.sendings.get(message_id)
        return sending if sending and sending.agent_id == letter.agent_id else None

    def _tell(self, node_id: str, frame: ServerFrame) -> None:
        self._write(node_id, to_node(encode(frame)))

    def _write(self, node_id: str, body: bytes) -> None:
        self._tasks.start(self._connection.publish(names.TO_NODES, names.node(node_id), body))

    def _stir(self, agent_id: str) -> None:
        for sending in self.sendings.values():
            if sending.agent_id == agent_id:
                sending.stir()


@dataclass
class _Group:
    """The way to a replica is the queue that it shares. RabbitMQ says which of them gets a call."""

    switchboard: Switchboard
    name: str
    manifest: Manifest
    load: int = 0

    async def exchange(self, call: Call, host: Host) -> Reply:
        self.load += 1
        try:
            return await self.switchboard.send(self.name, self.manifest, call, host)
        finally:
            self.load -= 1

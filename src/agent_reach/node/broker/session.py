"""One connection of a node's: its queues, its presence and its will."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from itertools import count
from time import monotonic
from typing import Any
from uuid import uuid4

from aiormq.exceptions import ChannelPreconditionFailed, ConnectionCommandInvalid

from agent_reach.amqp import names
from agent_reach.amqp.connection import Connection, Incoming, Tasks, acknowledge, faults
from agent_reach.amqp.notes import fingerprint, signed, verified_verdict
from agent_reach.contracts import frames
from agent_reach.contracts.frames import Manifest
from agent_reach.errors import ConfigError
from agent_reach.node.line import Line
from agent_reach.wire import WireError
from agent_reach.wire.codec import encode, parse, server_frame
from agent_reach.wire.v1 import broker_pb2 as pb

_ASK_AGAIN_S = 2
_GREETINGS_BEFORE_WARNING = 3
_UNUSED_MS = 86_400_000
"""After which RabbitMQ deletes the queue of a manifest that no node serves any more."""
_WILL_UNUSED_MS = 60_000
_log = logging.getLogger("agent_reach")


class Session:
    def __init__(self, connection: Connection, key: str, manifest: Manifest, cancel: Callable[[str], None]) -> None:
        self.connection, self._key, self._manifest, self._cancel = connection, key, manifest, cancel
        self.lines: set[Line] = set()
        self.tasks = Tasks()
        self.refusal: frames.Refusal | None = None
        self.welcome: frames.Welcome | None = None
        self.stage = pb.STAGE_GREETING
        self._id = uuid4().hex
        self._hello = encode(frames.Hello(protocol_version=frames.PROTOCOL_VERSION, manifest=manifest))
        self._digest = sha256(manifest.model_dump_json().encode()).hexdigest()[:12]
        self._welcomed = asyncio.Event()
        self._verdicts: dict[str, asyncio.Future[pb.Verdict]] = {}
        self._will: Incoming | None = None
        self._consumers: list[tuple[Any, str]] = []
        self._own: tuple[Any, Any] | None = None

    async def serve(self, take: Callable[[Incoming], object], prefetch: int) -> None:
        """Until it is cancelled. It takes no call before a server has vetted it."""
        connection, own = self.connection, names.node(self._id)
        keys = own, names.agent(self._manifest.agent_id), names.EVERY_NODE
        await connection.consume(await connection.queue(own, names.TO_NODES, *keys, exclusive=True), self._hear, None)
        await self._open_will()
        for greetings in count(1):
            await self._announce()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._welcomed.wait(), _ASK_AGAIN_S)
                break
            if greetings == _GREETINGS_BEFORE_WARNING:
                _log.warning("No server has answered yet. Is one connected to this broker, with the same prefix?")
        await self._consume(take, prefetch)
        self.stage = pb.STAGE_SERVING
        _log.info("Serving %s through RabbitMQ.", self._manifest.agent_id)
        while self.welcome:
            await self._announce()
            await asyncio.sleep(self.welcome.heartbeat_s)
            await self._renew_will()

    async def leave(self) -> None:
        self.stage = pb.STAGE_LEAVING
        with faults():
            if self._own:
                await self._own[0].unbind(self._own[1], "1")
            for queue, tag in self._consumers:
                await queue.cancel(tag)
        await self._announce()

    async def claim(self, message_id: str, body: bytes, address: str) -> pb.Verdict | None:
        """`None` if there is nobody at that address. It asks until it is answered, or the connection is lost."""
        ticket, digest = uuid4().hex, fingerprint(body)
        verdict = self._verdicts[ticket] = asyncio.Future[pb.Verdict]()
        try:
            while not verdict.done():
                claim = pb.Claim(message_id=message_id, ticket=ticket, asked_at=monotonic(), digest=digest)
                if not await self.send(address, pb.Note(claim=claim), expires_s=_ASK_AGAIN_S * 5):
                    return None
                await asyncio.wait([verdict], timeout=_ASK_AGAIN_S)
            return verdict.result()
        finally:
            del self._verdicts[ticket]

    async def send(self, address: str, note: pb.Note, **how: Any) -> bool:
        return await self.connection.publish(names.TO_SERVERS, address, self._signed(note), reply_to=self._id, **how)

    def _signed(self, note: pb.Note) -> bytes:
        note.node_id = self._id
        return signed(note, self._key)

    async def _announce(self) -> None:
        presence = pb.Presence(stage=self.stage, hello=self._hello, group=self._digest)
        await self.send(names.PRESENCE, pb.Note(presence=presence))

    async def _consume(self, take: Callable[[Incoming], object], prefetch: int) -> None:
        connection, group = self.connection, names.group(self._manifest.agent_id, self._digest)
        dead: dict[str, Any] = {"x-dead-letter-exchange": connection.named(names.DEAD)}
        lasting = dead | {"x-expires": _UNUSED_MS}
        queues = [await connection.queue(f"{names.CALLS}.{group}", names.CALLS, group, durable=True, arguments=lasting)]
        if any(skill.shard_by for skill in self._manifest.skills):
            try:
                ring = await connection.channel.declare_exchange(
                    connection.named(f"shards.{group}"),
                    "x-consistent-hash",
                    auto_delete=True,
                    arguments={"hash-header": names.SHARD_HEADER},
                )
            except (ConnectionCommandInvalid, ChannelPreconditionFailed):
                message = "shard_by needs a plugin: run `rabbitmq-plugins enable rabbitmq_consistent_hash_exchange`."
                raise ConfigError(message) from None
            # Exclusive, so that RabbitMQ itself takes a dead replica off the ring. A binding's key is its weight.
            own = await connection.queue(f"shard.{self._id}", f"shards.{group}", "1", exclusive=True, arguments=dead)
            await ring.bind(connection.named(names.CALLS), names.keyed(group))
            self._own = own, ring
            queues.append(own)
        for queue in queues:
            self._consumers.append((queue, await connection.consume(queue, take, prefetch)))

    async def _open_will(self) -> None:
        """An expired message, held unacknowledged. Once it is let go, it is dead-lettered to the servers."""
        arguments = {
            "x-message-ttl": 0,
            "x-expires": _WILL_UNUSED_MS,
            "x-dead-letter-exchange": self.connection.named(names.TO_SERVERS),
            "x-dead-letter-routing-key": names.PRESENCE,
        }
        name = names.will(self._id)
        queue = await self.connection.queue(name, names.TO_NODES, name, durable=True, arguments=arguments)
        await self.connection.consume(queue, self._hold, 100)  # one that found no room would be read at once
        await self._renew_will()

    async def _renew_will(self) -> None:
        """RabbitMQ closes a channel that holds one message for too long."""
        await self.connection.publish(names.TO_NODES, names.will(self._id), self._signed(pb.Note(will=pb.Will())))

    def _hold(self, will: Incoming) -> None:
        earlier, self._will = self._will, will
        if earlier:
            self.tasks.start(acknowledge(earlier))

    def _hear(self, message: Incoming) -> None:
        try:
            told = parse(pb.ToNode, message.body)
            frame = server_frame(told.frame) if told.HasField("frame") else None
        except WireError as error:
            return _log.warning("A message from a server was not understood: %s", error)
        if verdict := verified_verdict(told, self._key):
            if (awaited := self._verdicts.get(verdict.claim.ticket)) and not awaited.done():
                awaited.set_result(verdict)
        elif isinstance(frame, frames.Response):
            for line in self.lines:
                line.settle(frame)
        elif isinstance(frame, frames.Cancel):
            self._cancel(frame.message_id)
        elif isinstance(frame, frames.Describe):
            self.tasks.start(self._announce())
        elif isinstance(frame, frames.Welcome):
            self.welcome = frame
            self._welcomed.set()
        elif isinstance(frame, frames.Refusal):
            self.refusal = frame
            self.connection.lost.set()
        return None

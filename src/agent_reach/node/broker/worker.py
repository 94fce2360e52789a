"""Keeps a node connected to RabbitMQ, and takes each call through its claim, its work and its acknowledgement."""

import asyncio
import logging
import random
from contextlib import suppress
from functools import partial
from time import monotonic

from cachetools import TTLCache

from agent_reach.amqp import names
from agent_reach.amqp.connection import Connection, Incoming, Tasks, acknowledge, connected, reject, unreachable
from agent_reach.contracts.cluster import BrokerSettings, shown
from agent_reach.contracts.frames import Call, Cancel, Manifest
from agent_reach.contracts.token import digest_of
from agent_reach.errors import ConfigError
from agent_reach.node.broker.session import Session
from agent_reach.node.calls import KEPT_S, Calls
from agent_reach.node.dialler import pause_before_dialling
from agent_reach.node.line import Line
from agent_reach.wire import WireError
from agent_reach.wire.codec import encode, server_frame
from agent_reach.wire.v1.broker_pb2 import STAGE_SERVING, Note
from agent_reach.wire.v1.frames_pb2 import NodeFrame

_STEADY_S = 5
_MOST_FAILURES = 3
"""That lengthen the pause. Every server drops every node when RabbitMQ restarts, so they should be back soon."""
_MOST_CANCELLED = 10_000
_GLANCE_S = 0.1
_log = logging.getLogger("agent_reach")


class Worker:
    """`stop` may be called from any thread."""

    def __init__(self, settings: BrokerSettings, token: str, manifest: Manifest, calls: Calls, prefetch: int) -> None:
        self._url, self._prefix = settings.url.get_secret_value().strip(), settings.prefix
        self._key, self._manifest, self._calls, self._prefetch = digest_of(token), manifest, calls, prefetch
        self._reads = {skill.name for skill in manifest.skills if skill.effect == "read"}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._session: Session | None = None
        self._places = asyncio.Semaphore(prefetch)
        """The prefetch is for each queue and each connection; this is for them all."""
        self._work, self._own = Tasks(), Tasks()
        self._begun: dict[str, tuple[Line, asyncio.Event]] = {}
        self._cancelled: TTLCache[str, bool] = TTLCache(_MOST_CANCELLED, KEPT_S)
        self._is_stopping = False

    @property
    def is_serving(self) -> bool:
        return (session := self._session) is not None and session.stage == STAGE_SERVING

    async def run(self) -> None:
        self._dialling = asyncio.create_task(self._keep_connected())
        self._loop = asyncio.get_running_loop()
        with suppress(asyncio.CancelledError):
            if not self._is_stopping:
                await self._dialling

    def stop(self, within_s: float) -> None:
        self._is_stopping = True
        if self._loop:
            with suppress(RuntimeError):  # it has ended
                self._loop.call_soon_threadsafe(lambda: self._own.start(self._leave(within_s)))

    async def _leave(self, within_s: float) -> None:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(within_s):
                    with suppress(ConnectionError):
                        if self._session:
                            await self._session.leave()
                    while self._work.running:
                        await asyncio.wait(self._work.running)
        finally:
            self._dialling.cancel()

    async def _keep_connected(self) -> None:
        failures, has_connected = 0, False
        while True:
            began, why = monotonic(), "the connection was closed"
            try:
                async with connected(self._url, self._prefix) as connection:
                    has_connected = True
                    await self._use(connection)
            except ConnectionError as error:
                if not has_connected:
                    raise ConfigError(unreachable(self._url, error)) from None
                why = str(error)
            failures = 0 if monotonic() - began > _STEADY_S else min(failures + 1, _MOST_FAILURES)
            pause_s = pause_before_dialling(failures, random.random())
            _log.warning(
                "Not connected to RabbitMQ at %s (%s). Trying again in %.1f s.", shown(self._url), why, pause_s
            )
            await asyncio.sleep(pause_s)

    async def _use(self, connection: Connection) -> None:
        session = self._session = Session(connection, self._key, self._manifest, self._cancel)
        ends: list[asyncio.Task[object]] = [asyncio.create_task(connection.lost.wait())]
        if not self._is_stopping:  # else it is here only to hand its replies in
            ends.append(asyncio.create_task(session.serve(partial(self._take, session), self._prefetch)))
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._session = None
            for line in session.lines:
                line.cut()
            for task in ends:
                task.cancel()
            outcomes = await asyncio.gather(*ends, return_exceptions=True)
            await session.tasks.close()
        if refusal := session.refusal:
            if refusal.code in ("forbidden", "bad_manifest"):
                raise ConfigError(f"A server refused this node: {refusal.message}")
            raise ConnectionError(refusal.message)
        if error := next((one for one in outcomes if isinstance(one, Exception)), None):
            raise error

    def _take(self, session: Session, message: Incoming) -> None:
        self._work.start(self._handle(session, message))

    def _cancel(self, message_id: str) -> None:
        """It may overtake the verdict on its call."""
        self._cancelled[message_id] = True
        if begun := self._begun.get(message_id):
            self._calls.take(Cancel(message_id=message_id), begun[0])

    async def _handle(self, session: Session, message: Incoming) -> None:
        try:
            call = server_frame(message.body)
        except WireError:
            call = None
        if not isinstance(call, Call) or not message.reply_to or not names.is_id(message.reply_to):
            return await reject(message, requeue=False)
        message_id, is_read = call.envelope.message_id, call.envelope.skill in self._reads
        async with self._places:
            if self._is_stopping:
                return await reject(message, requeue=True)
            judge = names.server(message.reply_to) if is_read else names.CLAIMS
            verdict = await session.claim(message_id, message.body, judge)
            if verdict and verdict.stored:
                await self._hand_in(names.server(verdict.caller), verdict.stored)
            elif verdict and verdict.left_s > 0:
                while begun := self._begun.get(message_id):  # on a connection that was lost; its reply will be kept
                    await begun[1].wait()
                left_s = 0 if message_id in self._cancelled else verdict.claim.asked_at + verdict.left_s - monotonic()
                caller = names.server(verdict.caller)
                reply = await self._run(session, call.model_copy(update={"timeout_s": left_s}), caller)
                await self._hand_in(caller, reply)
                if not is_read:
                    await self._hand_in(names.CLAIMS, reply, durable=True)
        return await acknowledge(message)

    async def _run(self, session: Session, call: Call, caller: str) -> bytes:
        """The reply. What the handler asks meanwhile goes to the caller, in order."""
        assert session.welcome
        outbound: asyncio.Queue[bytes] = asyncio.Queue()
        line = Line(outbound.put_nowait, session.welcome.frame_bytes, encode)
        message_id = call.envelope.message_id
        session.lines.add(line)
        self._begun[message_id] = line, asyncio.Event()
        try:
            self._calls.take(call, line)
            while not NodeFrame.FromString(frame := await outbound.get()).HasField("reply"):
                with suppress(ConnectionError):
                    if await session.send(caller, Note(frame=frame)):
                        continue
                line.cut()
            return frame
        finally:
            session.lines.discard(line)
            self._begun.pop(message_id)[1].set()

    async def _hand_in(self, address: str, reply: bytes, *, durable: bool = False) -> None:
        """On whichever connection there is, since the work has been done."""
        while True:
            with suppress(ConnectionError):
                if self._session:
                    await self._session.send(address, Note(frame=reply), durable=durable)
                    return
            await asyncio.sleep(_GLANCE_S)

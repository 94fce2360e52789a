"""Hands other servers' calls to the nodes that are connected to this one."""

import asyncio
import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import Call, Manifest, Replied, Request, Response, Traced, reader
from agent_reach.contracts.plan import new_id
from agent_reach.dispatch.transport import CutOffError, UnsentError
from agent_reach.errors import StoreError
from agent_reach.server.door import Door
from agent_reach.server.peers.frames import FromCaller, FromHolder, Lost, Present, Roll

_GONE = Reply.failed("the connection to the server that made this call was lost")
_log = logging.getLogger("agent_reach")


@dataclass(frozen=True)
class Offered:
    manifest: Manifest
    text: str
    digest: str


class _Caller:
    """Another server's connection, as the host of its calls. One queue keeps a call's events before its reply."""

    def __init__(self) -> None:
        self.outbox: asyncio.Queue[FromHolder] = asyncio.Queue()
        self.calls: dict[str, asyncio.Task[None]] = {}
        self._asked: dict[str, asyncio.Future[Reply]] = {}
        self.is_gone = False

    async def answer(self, request: Request) -> Reply:
        if self.is_gone:
            return _GONE
        request_id = new_id()  # two nodes may number theirs alike
        self._asked[request_id] = asyncio.get_running_loop().create_future()
        self.tell(request.model_copy(update={"request_id": request_id}))
        try:
            return await self._asked[request_id]
        finally:
            del self._asked[request_id]

    def trace(self, event: Traced) -> None:
        self.tell(event)

    def tell(self, frame: FromHolder) -> None:
        if not self.is_gone:
            self.outbox.put_nowait(frame)

    def hear(self, request_id: str, reply: Reply) -> None:
        if (asked := self._asked.get(request_id)) and not asked.done():
            asked.set_result(reply)

    def leave(self) -> None:
        """Its calls go on, as they do when a node loses its server: a write is not stopped halfway."""
        self.is_gone = True
        for request_id in self._asked:
            self.hear(request_id, _GONE)


class Relay:
    def __init__(self, door: Door) -> None:
        self._door = door
        self._offered: dict[str, Offered] = {}
        self._calls: dict[asyncio.Task[None], str] = {}

    def offered(self) -> dict[str, Offered]:
        """For each agent that has a node here."""
        known, self._offered = self._offered, {}
        for agent_id, replicas in self._door.fleet.replicas.items():
            if own := replicas.own:
                manifest, before = own[0].manifest, known.get(agent_id)
                is_same = before and (before.manifest is manifest or before.manifest == manifest)
                self._offered[agent_id] = before if before and is_same else _offered(manifest)
        return self._offered

    async def serve(self, socket: WebSocket) -> None:
        caller = _Caller()
        writing = asyncio.create_task(_write(socket, caller))
        try:
            with suppress(WebSocketDisconnect, TimeoutError):
                while True:
                    async with asyncio.timeout(self._door.center.settings.cluster.takeover_s):
                        text = await socket.receive_text()
                    self._take(caller, reader(FromCaller).validate_json(text))
        except ValidationError:
            _log.warning("Another server sent a frame that this one cannot read. Upgrade whichever is older.")
        finally:
            caller.leave()
            writing.cancel()

    def close(self) -> None:
        for task in self._calls:
            task.cancel()

    @property
    def _is_open(self) -> bool:
        """While it drains, only for as long as its own runs keep it up anyway."""
        return self._door.state == "serving" or (self._door.state == "draining" and self._door.load > 0)

    def _take(self, caller: _Caller, frame: FromCaller) -> None:
        if isinstance(frame, Roll):
            offered, replicas = self.offered() if self._is_open else {}, self._door.fleet.replicas
            caller.tell(Present(replicas={one.digest: len(replicas[name].own) for name, one in offered.items()}))
        elif isinstance(frame, Response):
            caller.hear(frame.request_id, frame.reply)
        elif isinstance(frame, Call):
            self._start(caller, frame)
        elif task := caller.calls.get(frame.message_id):
            task.cancel()

    def _start(self, caller: _Caller, call: Call) -> None:
        message_id = call.envelope.message_id

        def ended(task: "asyncio.Task[None]") -> None:
            del self._calls[task]
            self._door.relayed = len(self._calls)
            if caller.calls.get(message_id) is task:
                del caller.calls[message_id]

        earlier = [task for task, other in self._calls.items() if other == message_id]
        task = caller.calls[message_id] = asyncio.create_task(self._hand_on(caller, call, earlier))
        self._calls[task] = message_id
        self._door.relayed = len(self._calls)
        task.add_done_callback(ended)

    async def _hand_on(self, caller: _Caller, call: Call, earlier: list["asyncio.Task[None]"]) -> None:
        """`earlier` is this very call, from a connection that was lost. A node's link holds an id only once."""
        message_id = call.envelope.message_id
        try:
            # The caller cancels it in time. This is for a caller that has died.
            async with asyncio.timeout(call.timeout_s + self._door.center.settings.cluster.takeover_s):
                if earlier:
                    await asyncio.wait(earlier)
                replicas = self._door.fleet.replicas.get(call.envelope.target_agent_id)
                if replicas is None or not self._is_open:
                    raise UnsentError
                reply = await replicas.send_here(call, caller)
        except UnsentError:
            caller.tell(Lost(message_id=message_id, was_sent=False))
        except (CutOffError, TimeoutError):
            caller.tell(Lost(message_id=message_id, was_sent=True))
        else:
            caller.tell(Replied(message_id=message_id, reply=reply))
            if caller.is_gone:
                await self._keep(call, reply)

    async def _keep(self, call: Call, reply: Reply) -> None:
        """The reply to a write whose server has died, so that whoever settles it need not guess."""
        services, envelope = self._door.runtime.services, call.envelope
        offers = services.registry().named(envelope.skill)
        if any(offer.writes for offer in offers if offer.agent_id == envelope.target_agent_id):
            with suppress(StoreError):
                await services.effects.answer_late(envelope.idempotency_key, reply)


def _offered(manifest: Manifest) -> Offered:
    text = manifest.model_dump_json(exclude_unset=True)
    return Offered(manifest, text, hashlib.sha256(text.encode()).hexdigest())


async def _write(socket: WebSocket, caller: _Caller) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # the reader learns of it too
        while True:
            await socket.send_text((await caller.outbox.get()).model_dump_json())

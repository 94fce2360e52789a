"""The calls in flight on one node's connection."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from starlette.types import Message
from starlette.websockets import WebSocketDisconnect

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import (
    Call,
    Cancel,
    Encode,
    Request,
    Response,
    ServerFrame,
    Traced,
    as_text,
    is_larger,
)
from agent_reach.dispatch.transport import CutOffError, Host
from agent_reach.server.nodes.reading import BreachError

_MOST_REQUESTS = 1000
"""Of one call, trace events included."""
ENDED = Reply.failed("the call that this handler was serving has ended")


def unforged(reply: Reply) -> Reply:
    """Without what only dispatch may say of a reply."""
    is_forged = reply.fallback is not None or reply.stale_s is not None
    return reply.model_copy(update={"fallback": None, "stale_s": None}) if is_forged else reply


class Socket(Protocol):
    async def send(self, message: Message, /) -> None:
        """As in ASGI: the frame is under `text` or `bytes`."""


@dataclass
class _Pending:
    host: Host
    reply: "asyncio.Future[Reply | None]"
    requests: int = 0
    answering: list["asyncio.Task[None]"] = field(default_factory=list)


class Link:
    def __init__(self, socket: Socket, frame_bytes: int, encode: Encode = as_text) -> None:
        self._socket, self._frame_bytes, self._encode = socket, frame_bytes, encode
        self._pending: dict[str, _Pending] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_cut = False

    @property
    def load(self) -> int:
        return len(self._pending)

    async def tell(self, frame: ServerFrame) -> None:
        await self._write(self._encode(frame))

    async def exchange(self, call: Call, host: Host) -> Reply:
        try:
            encoded = self._encode(call)
        except ValueError as error:
            return Reply.refused(f"the call is not JSON, and was not sent: {error}")
        if is_larger(encoded, self._frame_bytes):
            message = f"the call is larger than the {self._frame_bytes:,} bytes that a node takes, and was not sent"
            return Reply.refused(message)
        message_id = call.envelope.message_id
        pending = self._pending[message_id] = _Pending(host, asyncio.get_running_loop().create_future())
        try:
            await self._write(encoded)
            reply = await pending.reply
        except asyncio.CancelledError:
            if not self._is_cut:
                self._start(self.tell(Cancel(message_id=message_id)))
            raise
        finally:
            del self._pending[message_id]
            for task in pending.answering:
                task.cancel()
        if reply is None:
            raise CutOffError(f"the connection to {call.envelope.target_agent_id} was lost during the call")
        return reply

    def settle(self, message_id: str, reply: Reply) -> None:
        """A reply that comes late, twice, or for another connection's call is dropped."""
        if (pending := self._pending.get(message_id)) and not pending.reply.done():
            pending.reply.set_result(unforged(reply))

    async def serve(self, request: Request | Traced) -> None:
        pending = self._pending.get(request.message_id)
        if pending is None or pending.reply.done():
            if not isinstance(request, Traced):
                await self.tell(Response(request_id=request.request_id, reply=ENDED))
            return
        pending.requests += 1
        if pending.requests > _MOST_REQUESTS:
            raise BreachError("over_limit", f"A call may make {_MOST_REQUESTS:,} requests and trace events.")
        if isinstance(request, Traced):
            pending.host.trace(request)
        else:
            pending.answering.append(self._start(self._answer(pending.host, request)))

    def cut(self) -> None:
        self._is_cut = True
        for pending in self._pending.values():
            if not pending.reply.done():
                pending.reply.set_result(None)
        for task in self._tasks:
            task.cancel()

    async def _answer(self, host: Host, request: Request) -> None:
        reply = await host.answer(request)
        try:
            encoded = self._encode(Response(request_id=request.request_id, reply=reply))
            if not is_larger(encoded, self._frame_bytes):
                return await self._write(encoded)
            reply = Reply.failed(f"its output is larger than the {self._frame_bytes:,} bytes that a node takes")
        except ValueError as error:
            reply = Reply.failed(f"its output cannot be sent: {error}")
        return await self.tell(Response(request_id=request.request_id, reply=reply))

    async def _write(self, encoded: str | bytes) -> None:
        """The reader learns of a closed connection too, and ends the calls."""
        with suppress(WebSocketDisconnect, RuntimeError):  # the latter once either side has begun to close
            await self._socket.send(
                {"type": "websocket.send", "text" if isinstance(encoded, str) else "bytes": encoded}
            )

    def _start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

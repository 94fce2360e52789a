"""One connection, as the handlers' threads may use it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import Encode, NodeFrame, Request, Response, is_larger

_LOST = "the connection to the server was lost"


class Line:
    """Made on the connection's loop. `send` is called there, and must not wait."""

    def __init__(self, send: Callable[[Any], object], frame_bytes: int, encode: Encode) -> None:
        self.frame_bytes, self.encode = frame_bytes, encode
        self._send, self._loop = send, asyncio.get_running_loop()
        self._waiting: dict[str, Future[Reply | None]] = {}
        self._lock = threading.Lock()
        self._is_cut = False

    def write(self, encoded: str | bytes) -> None:
        """Without waiting. On a closed connection it is dropped."""
        with suppress(RuntimeError):  # the node has stopped
            self._loop.call_soon_threadsafe(self._send, encoded)

    def tell(self, frame: NodeFrame) -> None:
        if is_larger(encoded := self.encode(frame), self.frame_bytes):
            raise ValueError(f"this is larger than the {self.frame_bytes:,} bytes that the server takes")
        self.write(encoded)

    async def ask(self, request: Request) -> Reply:
        """Raises `ConnectionError`, which tells the server that the call may be worth making again."""
        response: Future[Reply | None] = Future()
        with self._lock:
            if self._is_cut:
                raise ConnectionError(_LOST)
            self._waiting[request.request_id] = response
        try:
            self.tell(request)
            reply = await asyncio.wrap_future(response)
        finally:
            with self._lock:
                del self._waiting[request.request_id]
        if reply is None:
            raise ConnectionError(_LOST)
        return reply

    def settle(self, response: Response) -> None:
        with suppress(KeyError, InvalidStateError):  # its handler has been cancelled
            self._waiting[response.request_id].set_result(response.reply)

    def cut(self) -> None:
        with self._lock:
            self._is_cut, waiting = True, list(self._waiting.values())
        for response in waiting:
            with suppress(InvalidStateError):
                response.set_result(None)

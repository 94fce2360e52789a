"""One connection, as the handlers' threads may use it."""

import asyncio
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from websockets.asyncio.client import ClientConnection
from websockets.asyncio.connection import broadcast

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import NodeFrame, Request, Response, Welcome, is_larger

_LOST = "the connection to the server was lost"


class Line:
    def __init__(self, socket: ClientConnection, welcome: Welcome) -> None:
        self.frame_bytes = welcome.frame_bytes
        self._socket, self._loop = socket, asyncio.get_running_loop()
        self._waiting: dict[str, Future[Reply | None]] = {}
        self._lock = threading.Lock()
        self._is_cut = False

    def write(self, text: str) -> None:
        """Without waiting. On a closed connection it is dropped."""
        with suppress(RuntimeError):  # the node has stopped
            self._loop.call_soon_threadsafe(broadcast, (self._socket,), text)

    def tell(self, frame: NodeFrame) -> None:
        if is_larger(text := frame.model_dump_json(), self.frame_bytes):
            raise ValueError(f"this is larger than the {self.frame_bytes:,} bytes that the server takes")
        self.write(text)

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

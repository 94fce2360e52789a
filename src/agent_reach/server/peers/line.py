"""One connection to another server, and the calls in flight on it."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from starlette.types import Message
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import Call, Replied, reader
from agent_reach.dispatch.transport import CutOffError, Host, UnsentError
from agent_reach.server.nodes.link import Link
from agent_reach.server.peers.frames import FromHolder, Lost, Present, Roll

_ROLL = Roll().model_dump_json()
_ANSWER_S = 3
_NO_REPLY = Reply.unknown("")


class Line:
    def __init__(self, socket: ClientConnection, frame_bytes: int, on_change: Callable[[], None]) -> None:
        self._socket, self._on_change = socket, on_change
        self._link = Link(self, frame_bytes)
        self._rolls: deque[asyncio.Future[None]] = deque()
        self._losses: dict[str, Lost | None] = {}
        self._is_cut = False
        self.present: dict[str, int] = {}
        """As the server last said. Empty while it does not answer."""

    @property
    def load(self) -> int:
        return len(self._losses)

    async def send(self, message: Message) -> None:
        """For the link. The reader learns of a closed connection too, and ends the calls."""
        with suppress(ConnectionClosed):
            await self._socket.send(message["text"])

    async def roll(self, within_s: float) -> bool:
        """Whether the server answers. If it answers late, its nodes count again from then."""
        if self._is_cut:
            return False
        self._rolls.append(answered := asyncio.get_running_loop().create_future())
        try:
            async with asyncio.timeout(within_s):
                await self.send({"text": _ROLL})
                await answered
        except TimeoutError:
            self._note({})
            return False
        return not self._is_cut

    async def exchange(self, digest: str, call: Call, host: Host) -> Reply:
        """It asks first: a paused server's socket would take the call, and leave in doubt what could go elsewhere."""
        message_id = call.envelope.message_id
        self._losses[message_id] = None
        try:
            if not (await self.roll(min(_ANSWER_S, call.timeout_s / 3)) and digest in self.present):
                raise UnsentError
            reply = await self._link.exchange(call, host)
        finally:
            loss = self._losses.pop(message_id, None)
        if loss is None:
            return reply
        if loss.was_sent:
            raise CutOffError(f"the connection to {call.envelope.target_agent_id} was lost during the call")
        raise UnsentError

    async def read(self) -> None:
        """Until the connection ends."""
        async for text in self._socket:
            frame: FromHolder = reader(FromHolder).validate_json(text)
            if isinstance(frame, Present):
                self._note(frame.replicas)
                if not (answered := self._rolls.popleft()).done():
                    answered.set_result(None)
            elif isinstance(frame, Replied):
                self._link.settle(frame.message_id, frame.reply)
            elif not isinstance(frame, Lost):
                await self._link.serve(frame)
            elif frame.message_id in self._losses:
                self._losses[frame.message_id] = frame
                self._link.settle(frame.message_id, _NO_REPLY)

    def cut(self) -> None:
        self._is_cut = True
        self._note({})
        self._link.cut()
        self._socket.transport.abort()
        for answered in self._rolls:
            if not answered.done():
                answered.set_result(None)

    def _note(self, present: dict[str, int]) -> None:
        if present != self.present:
            self.present = present
            self._on_change()

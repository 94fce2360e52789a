"""Runs each message once, on the handlers' loop, and keeps its reply for a repeat."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from cachetools import TTLCache

from agent_reach.contracts.agent import Handler
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import PROTOCOL_VERSION, Call, Cancel, Replied, is_larger
from agent_reach.dispatch.local import LocalAgent
from agent_reach.node.line import Line
from agent_reach.node.reach import NodeReach

KEPT_S = 600
KEPT_CHARS = 32_000_000
_ENTRY_CHARS = 500
"""What an entry costs besides its text, so that the number of small ones is bounded too."""
_CANCELLED = Reply.unknown("the handler was cancelled")


@dataclass
class _Running:
    line: Line
    """On which it was last asked for."""
    reach: NodeReach
    task: "asyncio.Task[None]"
    deadline: asyncio.TimerHandle


class Calls:
    def __init__(self, handler: Handler) -> None:
        self._agent = LocalAgent(handler)
        self._running: dict[str, _Running] = {}
        self._replies: TTLCache[str, str | bytes] = TTLCache(
            KEPT_CHARS, KEPT_S, getsizeof=lambda t: len(t) + _ENTRY_CHARS
        )

    def open(self) -> None:
        self._loop = asyncio.get_running_loop()

    def close(self) -> None:
        for message_id in list(self._running):
            self._cancel(message_id)

    def use(self, handler: Handler) -> None:
        self._agent = LocalAgent(handler)

    def take(self, frame: Call | Cancel, line: Line) -> None:
        """From the connection's thread."""
        with suppress(RuntimeError):  # the handlers' loop has closed
            if isinstance(frame, Call):
                self._loop.call_soon_threadsafe(self._begin, frame, line, self._loop.time() + frame.timeout_s)
            else:
                self._loop.call_soon_threadsafe(self._cancel, frame.message_id)

    def _begin(self, call: Call, line: Line, deadline: float) -> None:
        message_id = call.envelope.message_id
        if stored := self._replies.get(message_id):
            line.write(stored)
        elif running := self._running.get(message_id):
            running.line = line
        else:
            reach = NodeReach(line, message_id)
            task = self._loop.create_task(self._run(call, reach, deadline))
            timer = self._loop.call_at(deadline, self._cancel, message_id, True)
            self._running[message_id] = _Running(line, reach, task, timer)

    async def _run(self, call: Call, reach: NodeReach, deadline: float) -> None:
        envelope, reply = call.envelope, _CANCELLED
        try:
            if envelope.protocol_version != PROTOCOL_VERSION:
                message = (
                    f"this node speaks version {PROTOCOL_VERSION} of the protocol, not {envelope.protocol_version}"
                )
                reply = Reply.refused(message)
            elif self._loop.time() < deadline:  # else it waited behind a handler that blocked, and was given up
                reply = await self._agent.run(envelope, {"slots": call.slots, "history": call.history}, reach)
        finally:
            self._end(envelope.message_id, reply)

    def _cancel(self, message_id: str, is_late: bool = False) -> None:
        """Without waiting for the handler to accept it, which it may never."""
        if running := self._running.get(message_id):
            running.task.cancel()
            message = "it timed out" if is_late else "it was cancelled"
            self._end(message_id, Reply(status="unknown_outcome", message=message, fault="timeout"))

    def _end(self, message_id: str, reply: Reply) -> None:
        if (running := self._running.pop(message_id, None)) is None:
            return
        running.reach.end()
        running.deadline.cancel()
        encoded = _framed(message_id, reply, running.line)
        running.line.write(encoded)
        with suppress(ValueError):  # it is larger than the whole store
            self._replies[message_id] = encoded


def _framed(message_id: str, reply: Reply, line: Line) -> str | bytes:
    try:
        encoded = line.encode(Replied(message_id=message_id, reply=reply))
        if not is_larger(encoded, line.frame_bytes):
            return encoded
        message = f"its reply is larger than the {line.frame_bytes:,} bytes that the server takes"
    except ValueError as error:
        message = f"its reply cannot be sent: {error}"
    instead = Reply(
        status="failed" if reply.took_effect else "unknown_outcome", message=message, happened=reply.took_effect
    )
    return line.encode(Replied(message_id=message_id, reply=instead))

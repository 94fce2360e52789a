"""One node's connection, from its `hello` to its end."""

import asyncio
import logging
from contextlib import suppress
from time import monotonic
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from agent_reach.contracts import frames
from agent_reach.contracts.envelope import Reply
from agent_reach.server.access import Principal
from agent_reach.server.door import Door
from agent_reach.server.nodes.fleet import Fleet
from agent_reach.server.nodes.link import Link
from agent_reach.server.nodes.reading import REVOKED, BreachError, check_values, decoded, typed, unpacked
from agent_reach.server.nodes.replicas import Replica
from agent_reach.server.nodes.vetting import vetted
from agent_reach.wire import SUBPROTOCOL, encoder

_HELLO_S = 10
_CLOSING_S = 2
_GLANCE_S = 0.05
_MOST_ANNOUNCEMENTS = 100
"""Heartbeats and manifests, in the time of one heartbeat."""
_NORMAL, _POLICY_VIOLATION = 1000, 1008
_log = logging.getLogger("agent_reach")


class Session:
    def __init__(self, door: Door, fleet: Fleet, socket: WebSocket, principal: Principal) -> None:
        self._door, self._fleet, self._socket, self._principal = door, fleet, socket, principal
        self._settings = door.settings.nodes
        self._is_packed = SUBPROTOCOL in socket.scope.get("subprotocols", ())
        self._link = Link(socket, self._settings.frame_bytes, encoder("protobuf" if self._is_packed else "json"))
        self._replica: Replica | None = None
        self._heard_at = monotonic()
        self._announcements = 0
        self._leaving = asyncio.Event()
        self._is_revoked = False

    async def run(self) -> None:
        await self._socket.accept(SUBPROTOCOL if self._is_packed else None)
        # The watch is a task apart, because the reader stalls when a node stops reading what it is sent.
        tasks, breach = [asyncio.create_task(self._read()), asyncio.create_task(self._watch())], None
        try:
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()
        except BreachError as error:
            breach = error
            _log.warning("A node of %s was refused: %s", self._principal.user.id, error)
        except WebSocketDisconnect:
            return
        finally:
            for task in tasks:
                task.cancel()
            await self._leave()
            self._link.cut()
        with suppress(TimeoutError, WebSocketDisconnect, RuntimeError):
            async with asyncio.timeout(_CLOSING_S):
                if breach:
                    await self._link.tell(frames.Refusal(code=breach.code, message=str(breach)))
                await self._socket.close(_POLICY_VIOLATION if breach else _NORMAL, breach.code if breach else None)

    async def _read(self) -> None:
        await self._greet()
        while True:
            data: dict[str, Any] = {}
            try:
                data = await self._receive()
                check_values(data, self._door.settings.limits.nesting)
                frame = None if data.get("type") in ("hello", "manifest") else typed(data)
            except BreachError as error:
                message_id = data.get("message_id") if data.get("type") == "reply" else error.reply_to
                if not isinstance(message_id, str):
                    raise
                # One bad reply does not cost the other calls their connection.
                self._link.settle(message_id, Reply.unknown(f"its reply cannot be used: {error}"))
                continue
            await (self._take(frame) if frame else self._adopt(data))

    async def _receive(self) -> dict[str, Any]:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            self._heard_at = monotonic()
            if not self._is_packed:
                return decoded(message.get("text"), self._settings.frame_bytes)
            if data := unpacked(message.get("bytes"), self._settings.frame_bytes):
                return data
        raise WebSocketDisconnect

    async def _greet(self) -> None:
        try:
            async with asyncio.timeout(_HELLO_S):
                data = await self._receive()
        except TimeoutError:
            raise BreachError("silent", f"No `hello` came within {_HELLO_S} s.") from None
        # Before all else: another version may differ in anything.
        if (version := data.get("protocol_version", frames.PROTOCOL_VERSION)) != frames.PROTOCOL_VERSION:
            message = f"This server speaks version {frames.PROTOCOL_VERSION} of the protocol, not {version!r:.20}."
            raise BreachError("unsupported_version", f"{message} Upgrade whichever side is older.")
        if data.get("type") != "hello":
            raise BreachError("bad_frame", "The first frame must be a `hello`.")
        check_values(data, self._door.settings.limits.nesting)
        await self._adopt(data)
        await self._link.tell(self._settings.welcome())

    async def _adopt(self, data: dict[str, Any]) -> None:
        self._count_announcement()
        registry = self._door.runtime.registry
        manifest = await asyncio.to_thread(vetted, data, self._principal.user.id, self._settings, registry)
        if not self._leaving.is_set():
            replica = Replica(self._link, manifest, self._is_allowed)
            await self._fleet.join(replica, instead_of=self._replica)
            self._replica = replica

    async def _take(self, frame: frames.NodeFrame) -> None:
        if isinstance(frame, frames.Replied):
            self._link.settle(frame.message_id, frame.reply)
        elif isinstance(frame, frames.Heartbeat):
            self._count_announcement()
            has_changed = self._replica and self._replica.manifest.version != frame.version
            await self._link.tell(frames.Describe() if has_changed else frames.Alive())
        elif isinstance(frame, frames.Goodbye):
            await self._leave()
        elif isinstance(frame, frames.Request | frames.Traced):
            await self._link.serve(frame)

    def _count_announcement(self) -> None:
        self._announcements += 1
        if self._announcements > _MOST_ANNOUNCEMENTS:
            raise BreachError("over_limit", f"Send one heartbeat every {self._settings.heartbeat_s:g} s.")

    async def _watch(self) -> None:
        beat_s = self._settings.heartbeat_s
        silence_s = beat_s * frames.SILENT_BEATS
        while not self._leaving.is_set() or (self._link.load and not self._is_revoked):
            left_s = self._heard_at + (silence_s if self._replica else max(silence_s, _HELLO_S)) - monotonic()
            if left_s <= 0:
                raise BreachError("silent", f"No frame came for {silence_s:g} s. Send a heartbeat every {beat_s:g} s.")
            if self._leaving.is_set():  # it said goodbye, and still has calls to finish
                await asyncio.sleep(_GLANCE_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(beat_s, left_s)):
                    await self._leaving.wait()
            self._announcements = 0
            if not await self._fleet.was_issued(self._principal.token.token_id):
                await self._is_allowed()
        if self._is_revoked:
            raise BreachError("forbidden", REVOKED)

    async def _is_allowed(self) -> bool:
        if await self._door.access.is_revoked(self._principal):
            self._is_revoked = True
            await self._leave()
        return not self._is_revoked

    async def _leave(self) -> None:
        replica, self._replica = self._replica, None
        self._leaving.set()
        if replica:
            await self._fleet.leave(replica, for_good=self._is_revoked)

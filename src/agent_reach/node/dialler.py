"""Keeps a node connected: the greeting, the heartbeats, and dialling again."""

import asyncio
import logging
import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from time import monotonic
from urllib.parse import urlsplit

from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.connection import broadcast
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.typing import Subprotocol

from agent_reach.contracts import frames
from agent_reach.contracts.frames import Manifest, ServerFrame
from agent_reach.discovery import Discovery
from agent_reach.errors import ConfigError
from agent_reach.node.calls import Calls
from agent_reach.node.line import Line
from agent_reach.threads import detached
from agent_reach.wire import SUBPROTOCOL, Format, WireError, encoder

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 30
_WELCOME_S = 30
_STEADY_S = 5
"""A connection that lasted this long starts the back-off afresh."""
_PATH = "/v1/nodes"
_log = logging.getLogger("agent_reach")


def pause_before_dialling(failures: int, jitter: float) -> float:
    """`jitter` is from 0 to 1. It keeps a fleet from coming back all at once."""
    return min(_FIRST_PAUSE_S * 2.0 ** min(failures, 32), _LONGEST_PAUSE_S / 2) * (1 + jitter)


class Dialler:
    """`stop` and `announce` may be called from any thread."""

    def __init__(self, discovery: Discovery, token: str, manifest: Manifest, calls: Calls, form: Format) -> None:
        self._discovery, self._token, self._manifest, self._calls = discovery, token, manifest, calls
        self._encode, self._is_packed = encoder(form), form == "protobuf"
        self._url = ""
        """Of the server that was dialled last."""
        self._welcomed_at: float | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._line: Line | None = None
        self._heard_at = 0.0
        self._is_stopping = False

    async def run(self) -> None:
        self._dialling = asyncio.create_task(self._keep_dialling())
        self._loop = asyncio.get_running_loop()
        with suppress(asyncio.CancelledError):
            await self._dialling

    def is_connected(self) -> bool:
        return self._line is not None and not self._is_stopping

    def stop(self, within_s: float) -> None:
        def leave() -> None:
            if self._line:
                self._line.tell(frames.Goodbye())
            asyncio.get_running_loop().call_later(within_s if self._line else 0, self._dialling.cancel)

        self._is_stopping = True
        self._soon(leave)

    def announce(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._soon(self._describe)

    def _soon(self, work: Callable[[], None]) -> None:
        if self._loop:
            with suppress(RuntimeError):  # it has ended
                self._loop.call_soon_threadsafe(work)

    def _describe(self) -> None:
        if self._line:
            self._line.write(self._encode(frames.Described(manifest=self._manifest)))

    async def _keep_dialling(self) -> None:
        failures, left = 0, ""
        while not self._is_stopping:
            self._welcomed_at = None
            urls = await self._candidates()
            # A server that has just been lost may be hung, and would hold up the others.
            faults = await self._dial_in_turn(sorted(urls, key=lambda url: url == left))
            if self._is_stopping:
                return
            if (lasted_s := self._lasted_s()) is not None:
                failures, left = 0 if lasted_s > _STEADY_S else failures, self._url
            pause_s, failures = pause_before_dialling(failures, random.random()), failures + 1
            why = ", nor to ".join(faults) or "a server (Consul has listed none)"
            _log.warning("Not connected to %s. Dialling again in %.1f s.", why, pause_s)
            await asyncio.sleep(pause_s)

    def _lasted_s(self) -> float | None:
        return None if self._welcomed_at is None else self._heard_at - self._welcomed_at

    async def _candidates(self) -> list[str]:
        urls = []
        for url in await detached(self._discovery.servers):
            with suppress(ConfigError):  # anyone may have registered anything
                urls.append(socket_url(url))
        return list(dict.fromkeys(urls))

    async def _dial_in_turn(self, urls: list[str]) -> list[str]:
        """Until one has welcomed the node, and that connection has ended. Says what became of each."""
        faults, refusal = [], None
        for url in urls:
            self._url, why = url, "the server closed the connection"
            try:
                await self._dial()
            except InvalidStatus as error:
                why = f"HTTP {error.response.status_code} {bytes(error.response.body[:300]).decode(errors='replace')}"
                if error.response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                    refusal = ConfigError(f"{url} refused this node: {why}")
            except (OSError, WebSocketException) as error:
                why = str(error) or "it did not answer in time"
            faults.append(f"{url} ({why})")
            if self._welcomed_at is not None or self._is_stopping:
                return faults
        if refusal:  # not at once, since an address on an old list may now be someone else's
            raise refusal
        return faults

    async def _dial(self) -> None:
        async with connect(
            self._url,
            additional_headers={"Authorization": f"Bearer {self._token}"},
            proxy=None if urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1") else True,
            subprotocols=[Subprotocol(SUBPROTOCOL)] if self._is_packed else None,
            compression=None,
            ping_interval=None,
            close_timeout=2,
            max_size=None,
        ) as socket:
            if self._is_packed and socket.subprotocol is None:
                raise ConnectionError("it does not speak Protobuf; upgrade it, or use the format json")
            sent = self._manifest
            await socket.send(self._encode(frames.Hello(protocol_version=frames.PROTOCOL_VERSION, manifest=sent)))
            async with asyncio.timeout(_WELCOME_S):
                while not isinstance(welcome := self._read(await socket.recv()), frames.Welcome):
                    pass
            line = self._line = Line(partial(broadcast, (socket,)), welcome.frame_bytes, self._encode)
            self._welcomed_at = self._heard_at
            beating = asyncio.create_task(self._beat(socket, line, welcome.heartbeat_s))
            _log.info("Serving %s to %s.", sent.agent_id, self._url)
            if sent is not self._manifest:
                self._describe()
            try:
                async for text in socket:
                    self._take(self._read(text), line)
            finally:
                self._line = None
                beating.cancel()
                line.cut()

    def _read(self, text: str | bytes) -> ServerFrame | None:
        self._heard_at = monotonic()
        try:
            frame = (
                _unpacked(text) if self._is_packed else frames.reader(ServerFrame).validate_json(text, extra="ignore")
            )
        except (ValidationError, WireError) as error:
            why = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            _log.warning("A frame from the server was not understood: %s", why)
            return None
        if not isinstance(frame, frames.Refusal):
            return frame
        if frame.code in ("forbidden", "bad_manifest"):
            raise ConfigError(f"{self._url} refused this node: {frame.message}")
        raise ConnectionError(frame.message)

    def _take(self, frame: ServerFrame | None, line: Line) -> None:
        if isinstance(frame, frames.Call | frames.Cancel):
            self._calls.take(frame, line)
        elif isinstance(frame, frames.Response):
            line.settle(frame)
        elif isinstance(frame, frames.Describe):
            self._describe()

    async def _beat(self, socket: ClientConnection, line: Line, beat_s: float) -> None:
        while monotonic() - self._heard_at < beat_s * frames.SILENT_BEATS:
            line.tell(frames.Heartbeat(version=self._manifest.version))
            await asyncio.sleep(beat_s)
        socket.transport.abort()


def socket_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        scheme = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}[parts.scheme]
        if not parts.hostname or parts.port == 0 or parts.username:
            raise ValueError
    except (KeyError, ValueError):
        raise ConfigError("Write the server's address as http://HOST:PORT or https://HOST, with no user.") from None
    return f"{scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix(_PATH)}{_PATH}"


def _unpacked(packed: str | bytes) -> ServerFrame | None:
    from agent_reach.wire.codec import server_frame

    if isinstance(packed, str):
        raise WireError("it is text, not Protobuf")
    return server_frame(packed)

"""Keeps a node connected: the greeting, the heartbeats, and dialling again."""

import asyncio
import logging
import random
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from http import HTTPStatus
from time import monotonic
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, TypeAdapter, ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.connection import broadcast
from websockets.exceptions import InvalidStatus, WebSocketException

from agent_reach.contracts import frames
from agent_reach.contracts.frames import Manifest, ServerFrame
from agent_reach.errors import ConfigError
from agent_reach.node.calls import Calls
from agent_reach.node.line import Line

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

    def __init__(self, url: str, token: str, manifest: Manifest, calls: Calls) -> None:
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise ConfigError(f"Give a token. `reach token issue {manifest.agent_id} --role node` makes one.")
        self._url, self._token, self._manifest, self._calls = _address(url), token, manifest, calls
        self._loop: asyncio.AbstractEventLoop | None = None
        self._line: Line | None = None
        self._heard_at = 0.0
        self._is_stopping = False

    async def run(self) -> None:
        self._dialling = asyncio.create_task(self._keep_dialling())
        self._loop = asyncio.get_running_loop()
        with suppress(asyncio.CancelledError):
            await self._dialling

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
            self._line.write(frames.Described(manifest=self._manifest).model_dump_json())

    async def _keep_dialling(self) -> None:
        failures = 0
        while not self._is_stopping:
            began, why = monotonic(), "the server closed the connection"
            try:
                await self._dial()
            except InvalidStatus as error:
                why = f"HTTP {error.response.status_code} {bytes(error.response.body[:300]).decode(errors='replace')}"
                if error.response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                    raise ConfigError(f"{self._url} refused this node: {why}") from None
            except (OSError, WebSocketException) as error:
                why = str(error) or "it did not answer in time"
            if self._is_stopping:
                return
            failures = 0 if self._heard_at - began > _STEADY_S else failures
            pause_s, failures = pause_before_dialling(failures, random.random()), failures + 1
            _log.warning("Not connected to %s (%s). Dialling again in %.1f s.", self._url, why, pause_s)
            await asyncio.sleep(pause_s)

    async def _dial(self) -> None:
        async with connect(
            self._url,
            additional_headers={"Authorization": f"Bearer {self._token}"},
            proxy=None if urlsplit(self._url).hostname in ("localhost", "127.0.0.1", "::1") else True,
            compression=None,
            ping_interval=None,
            close_timeout=2,
            max_size=None,
        ) as socket:
            sent = self._manifest
            await socket.send(frames.Hello(protocol_version=frames.PROTOCOL_VERSION, manifest=sent).model_dump_json())
            async with asyncio.timeout(_WELCOME_S):
                while not isinstance(welcome := self._read(await socket.recv()), frames.Welcome):
                    pass
            line = self._line = Line(partial(broadcast, (socket,)), welcome.frame_bytes, frames.as_text)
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
            frame = _frames().validate_json(text, extra="ignore")
        except ValidationError as error:
            _log.warning("A frame from the server was not understood: %s", error.errors()[0]["msg"])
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


def _address(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        scheme = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}[parts.scheme]
        if not parts.hostname or parts.port == 0 or parts.username:
            raise ValueError
    except (KeyError, ValueError):
        raise ConfigError("Write the server's address as http://HOST:PORT or https://HOST, with no user.") from None
    return f"{scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix(_PATH)}{_PATH}"


@cache
def _frames() -> TypeAdapter[ServerFrame]:
    return TypeAdapter(Annotated[ServerFrame, Field(discriminator="type")])

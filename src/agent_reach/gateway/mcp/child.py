"""A server that is a child process, spoken to over its standard input and output.

The SDK's own transport buffers a line without limit, logs lines that it cannot parse, secrets and all, and misses a
server's death while another process holds its pipes.
"""

import asyncio
import json
import os
import re
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.mcp.transport import Ended, Streams, oversized
from agent_reach.gateway.tool import ToolError

_STDOUT = 1
_GRACE_S = 2
_STDERR_BYTES = 8192
_STDERR_LINES = 3
_KEY_NAME = re.compile("key|token|secret|pass|credential", re.IGNORECASE)
_SHORTEST_SECRET = 4
"""Cutting every `1` or `on` out of a message would hide nothing, and leave it unreadable."""


@dataclass(frozen=True)
class Child:
    command: str
    args: tuple[str, ...]
    env: Mapping[str, str] = field(repr=False)
    cwd: Path
    most_bytes: int

    @property
    def label(self) -> str:
        return Path(self.command).name

    def secrets(self) -> Iterable[str]:
        texts = [text.strip() for value in self.env.values() for text in (value, *value.splitlines())]
        forms = {form for text in texts for form in (text, json.dumps(text)[1:-1], repr(text)[1:-1])}
        return [form for form in forms if len(form) >= _SHORTEST_SECRET]

    def keys(self) -> Iterable[str]:
        return [value for name, value in self.env.items() if _KEY_NAME.search(name)]

    def definition(self) -> object:
        return self.label, self.args, sorted(self.env)

    @asynccontextmanager
    async def open(self, ended: Ended) -> AsyncIterator[Streams]:
        import anyio
        from mcp.client.stdio import get_default_environment
        from mcp.shared.message import SessionMessage
        from mcp.types import jsonrpc_message_adapter

        deliver, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](float("inf"))
        outgoing, queued = anyio.create_memory_object_stream[SessionMessage](float("inf"))

        def received(line: bytearray) -> None:
            with suppress(ValueError, anyio.BrokenResourceError, anyio.ClosedResourceError):  # servers print banners
                deliver.send_nowait(SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False)))

        def end(reply: Reply) -> None:
            ended(reply)
            deliver.close()

        async def forward(pipes: _Pipes) -> None:
            async for each in queued:
                pipes.stdin.write(f"{each.message.model_dump_json(by_alias=True, exclude_unset=True)}\n".encode())

        with deliver, incoming, outgoing, queued:
            pipes = await self._spawn(
                get_default_environment() | dict(self.env), _Pipes(received, end, self.most_bytes)
            )
            forwarding = asyncio.create_task(forward(pipes))
            try:
                yield incoming, outgoing
            finally:
                with anyio.CancelScope(shield=True):
                    outgoing.close()
                    await asyncio.gather(forwarding, return_exceptions=True)
                    await pipes.stop()

    async def _spawn(self, env: dict[str, str], pipes: "_Pipes") -> "_Pipes":
        if not (program := shutil.which(self.command, path=env.get("PATH"))):
            raise ToolError("the command was not found; install it, or correct `command`")
        loop = asyncio.get_running_loop()
        await loop.subprocess_exec(lambda: pipes, program, *self.args, env=env, cwd=self.cwd, start_new_session=True)
        return pipes


class _Pipes(asyncio.SubprocessProtocol):
    def __init__(self, received: Callable[[bytearray], None], ended: Ended, most_bytes: int) -> None:
        self._received, self._ended, self._most_bytes = received, ended, most_bytes
        self._line = bytearray()
        self._stderr = b""
        self._exited = asyncio.Event()
        self._over = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self.stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != _STDOUT:
            self._stderr += data
            if len(self._stderr) > _STDERR_BYTES:  # only whole lines are kept, or half of a secret could be
                self._stderr = b"\0" + self._stderr[-_STDERR_BYTES:]
            return
        for index, piece in enumerate(data.split(b"\n")):
            if self._over:
                return
            if index:
                self._received(self._line)
                self._line = bytearray()
            self._line += piece
            if len(self._line) > self._most_bytes:
                self._end(oversized(self._most_bytes))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT:  # if it is exiting, its code and last words are a moment away
            asyncio.get_running_loop().call_later(_GRACE_S, self._end)

    def process_exited(self) -> None:
        self._exited.set()
        self._signal(kill=True)  # what it started goes with it
        asyncio.get_running_loop().call_later(_GRACE_S, self._end)

    def connection_lost(self, exc: Exception | None) -> None:
        self._end()

    async def stop(self) -> None:
        """In the protocol's order: the end of input, SIGTERM, SIGKILL."""
        for step in (self.stdin.close, lambda: self._signal(kill=False), lambda: self._signal(kill=True)):
            if not self._exited.is_set():
                step()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._exited.wait(), _GRACE_S)
        self._process.close()

    def _signal(self, *, kill: bool) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.get_pid(), signal.SIGKILL if kill else signal.SIGTERM)

    def _end(self, reply: Reply | None = None) -> None:
        if not self._over:
            self._over, self._line = True, bytearray()
            self._ended(reply or Reply(status="unknown_outcome", message=self._last_words(), fault="passing"))

    def _last_words(self) -> str:
        code = self._process.get_returncode()
        how = "closed its output" if code is None else f"got signal {-code}" if code < 0 else f"exited with code {code}"
        lines = [line.strip() for line in self._stderr.decode(errors="replace").splitlines() if line.strip()]
        said = " | ".join(line for line in lines[-_STDERR_LINES:] if not line.startswith("\0"))
        return f"the server {how}{said and ', after printing: '}{said}"

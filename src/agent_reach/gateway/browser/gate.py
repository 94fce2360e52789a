"""A SOCKS5 proxy on loopback that connects to listed hosts only. It is a browser context's one way out.

Playwright's own interception does not see redirects, and sees WebSockets only by patching the page's scripts.
"""

import asyncio
from contextlib import suppress
from ipaddress import ip_address

from agent_reach.gateway.browser.hosts import Address, Hosts

_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_GRANTED, _FORBIDDEN, _UNREACHABLE = 0, 2, 4
_IP_BYTES = {1: 4, 4: 16}
_CHUNK_BYTES = 65536
_TLS_RECORDS = b"\x15\x17"
_TLS_CHATTER_BYTES = 48
"""A closing alert or an HTTP/2 acknowledgement is shorter than this, and a request or response longer."""


class Gate:
    def __init__(self, hosts: Hosts) -> None:
        self.url = ""
        self.unreachable: dict[Address, str] = {}
        self.guards_a_write = False
        """Chromium sends a request again, even a POST, when a reused connection closes with no answer. With this set,
        such a close shuts the gate first."""
        self._hosts = hosts
        self._server: asyncio.Server | None = None
        self._writers: set[asyncio.StreamWriter] = set()
        self._tunnels: set[asyncio.Task[None]] = set()

    async def open(self) -> None:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def shut(self) -> None:
        """No byte passes after this. The port stays ours until `close`, so that nothing else can answer on it."""
        self._hosts = Hosts(())
        for writer in self._writers:
            writer.transport.abort()
        for tunnel in self._tunnels:
            tunnel.cancel()

    def close(self) -> None:
        self.shut()
        if self._server:
            self._server.close()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.add(writer)
        self._tunnels.add(tunnel := asyncio.create_task(self._serve(reader, writer)))
        tunnel.add_done_callback(self._tunnels.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, EOFError, ValueError):
                address = await _requested(reader, writer)
                if not self._hosts.allows(address):
                    return _answer(writer, _FORBIDDEN)
                try:
                    far = await asyncio.open_connection(*address)
                except OSError as error:
                    self.unreachable[address] = error.strerror or str(error)
                    return _answer(writer, _UNREACHABLE)
                _answer(writer, _GRANTED)
                await self._relay(reader, writer, *far)
        finally:
            self._writers.discard(writer)
            writer.close()

    async def _relay(
        self,
        browser: asyncio.StreamReader,
        to_browser: asyncio.StreamWriter,
        site: asyncio.StreamReader,
        to_site: asyncio.StreamWriter,
    ) -> None:
        spoke_last = site

        async def pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
            nonlocal spoke_last
            with suppress(OSError):
                while chunk := await source.read(_CHUNK_BYTES):
                    if len(chunk) > _TLS_CHATTER_BYTES or chunk[0] not in _TLS_RECORDS:
                        spoke_last = source
                    sink.write(chunk)
                    await sink.drain()

        up, down = asyncio.create_task(pump(browser, to_site)), asyncio.create_task(pump(site, to_browser))
        try:
            await asyncio.wait([up, down], return_when=asyncio.FIRST_COMPLETED)
            if self.guards_a_write and spoke_last is browser and not (browser.at_eof() or browser.exception()):
                self.shut()
        finally:
            up.cancel()
            down.cancel()
            to_site.transport.abort()


async def _requested(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Address:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    if await reader.readexactly(len(_CONNECT)) != _CONNECT:
        raise ValueError("not a SOCKS5 CONNECT")
    (kind,) = await reader.readexactly(1)
    if kind in _IP_BYTES:
        host = str(ip_address(await reader.readexactly(_IP_BYTES[kind])))
    else:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("ascii").lower().strip("[]")
    return host, int.from_bytes(await reader.readexactly(2))


def _answer(writer: asyncio.StreamWriter, code: int) -> None:
    writer.write(bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]))

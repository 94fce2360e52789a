"""The server as a process of its own."""

import asyncio
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from agent_reach.errors import ConfigError
from agent_reach.server.app import ReachServer

_CLOSING_S = 2


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Its own handler closes WebSockets at once, and the runs that are to be drained need their nodes."""
        yield


def listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise ConfigError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --host or --port."
        ) from None
    # asyncio does this only for sockets that it has made. Without it, each reply's body waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def serve(server: ReachServer, listener: socket.socket, stop: asyncio.Event) -> None:
    """Until `stop` is set, and the runs under way have had their time."""
    host, port = listener.getsockname()[:2]
    door = server.door
    door.url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    config = uvicorn.Config(
        server,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=door.settings.nodes.frame_bytes,
        ws_ping_interval=None,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=_CLOSING_S,
    )
    engine = _Uvicorn(config)
    async with server.lifespan():
        serving = asyncio.create_task(engine.serve([listener]))
        await asyncio.wait((serving, stopping := asyncio.create_task(stop.wait())), return_when=asyncio.FIRST_COMPLETED)
        stopping.cancel()
        await server.drain()
        engine.should_exit = True
        await serving


async def serve_until_signalled(server: ReachServer, listener: socket.socket) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await serve(server, listener, stop)

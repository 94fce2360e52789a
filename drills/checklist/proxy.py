"""A TCP proxy that holds each request back, and notes when its caller hangs up."""

import math
import select
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic


@dataclass
class Held:
    request: bytes
    came: float
    left: float = math.inf
    """When it was passed on, or its caller hung up."""


class DelayingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port, delay_s):
        """With a `delay_s` of `None`, a request is held for ever. It may be changed at any time."""
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url, self.far_port = f"http://127.0.0.1:{self.server_address[1]}", port
        self.delay_s, self.held = delay_s, []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        near = self.request
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.server.far_port)) as far:
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                if ready is far:
                    near.sendall(data)
                    continue
                self.server.held.append(held := Held(data, monotonic()))
                # A GET comes in one piece, so whatever follows it now is its caller's hanging up.
                hung_up = select.select([near], [], [], self.server.delay_s)[0]
                held.left = monotonic()
                if hung_up:
                    return
                far.sendall(data)

"""Redis, with an append-only file that is synced before each reply."""

import signal
import socket

from drills.servers.process import Server, program


class Redis(Server):
    """It is stopped as by a crash."""

    stop_signal = signal.SIGKILL

    def __init__(self, *options):
        super().__init__()
        self._options_given = options
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        where = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.home]
        kept = ["--save", "", "--appendonly", "yes", "--appendfsync", "always"]
        return [program("redis-server"), *where, *kept, *self._options_given]

    def answers(self):
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=2) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(64).startswith((b"+PONG", b"-NOAUTH"))  # not while it loads its file
        except OSError:
            return False

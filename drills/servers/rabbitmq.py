"""RabbitMQ, with the consistent-hash exchange. AMQP, the Erlang distribution and epmd all listen on loopback."""

import socket
import subprocess
from pathlib import Path

from drills.servers.process import Server, free_port, program

_ERLANG = "+S 1:1 +SDcpu 1:1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}"


class RabbitMq(Server):
    refuses_root = True

    def __init__(self):
        super().__init__()
        self.url = f"amqp://guest:guest@127.0.0.1:{self.port}/"
        self._epmd_port, self._distribution_port, self._epmd = free_port(), free_port(), None

    def prepare(self):
        # Debian's wrapper on the path would change to the system's account and folders.
        scripts = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")
        self._program = scripts if scripts.exists() else program("rabbitmq-server")
        (self.home / "plugins").write_text("[rabbitmq_consistent_hash_exchange].\n")
        (self.home / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{self.port}\n")
        (self.home / "env.conf").touch()
        # Left to Erlang, epmd would be a daemon whose id nobody knows.
        self._epmd = subprocess.Popen([program("epmd")], stdin=subprocess.DEVNULL, **self._options())

    def command(self):
        return [self._program]

    def environment(self):
        files = {"MNESIA_BASE": "data", "LOG_BASE": "logs", "ENABLED_PLUGINS_FILE": "plugins"}
        files |= {"CONFIG_FILE": "rabbitmq.conf", "CONF_ENV_FILE": "env.conf"}
        return {f"RABBITMQ_{name}": str(self.home / file) for name, file in files.items()} | {
            "HOME": str(self.home),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(self._epmd_port),
            "RABBITMQ_NODENAME": f"reach{self.port}@localhost",
            "RABBITMQ_DIST_PORT": str(self._distribution_port),
            "RABBITMQ_LOGS": "-",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"{_ERLANG} -start_epmd false",
        }

    def answers(self):
        try:
            with socket.create_connection(("127.0.0.1", self.port), 5) as connection:
                connection.sendall(b"AMQP\x00\x00\x09\x01")
                return connection.recv(1) == b"\x01"
        except OSError:
            return False

    def __exit__(self, *_):
        super().__exit__()
        if self._epmd:
            self._epmd.kill()
            self._epmd.wait()

"""A server that can be stopped, and started again with its port and its data."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_START_S = 120
_FOLDERS = ["/usr/sbin", Path(__file__).parents[2] / ".tools/programs/bin"]


class NotInstalledError(Exception):
    pass


class Server:
    """Entering it makes its folder and starts it."""

    stop_signal = signal.SIGTERM
    refuses_root = False

    def __init__(self):
        self.port, self.process = free_port(), None

    def prepare(self):
        """Once, before the first start."""

    def command(self):
        raise NotImplementedError

    def environment(self):
        return {}

    def answers(self):
        raise NotImplementedError

    def __enter__(self):
        self.home = Path(tempfile.mkdtemp(prefix="reach-server-"))  # pytest's own folder admits no other account
        try:
            if account := self._account():
                os.chown(self.home, account["user"], account["group"])
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.home, ignore_errors=True)

    def start(self):
        log, gives_up = self.home / "log", time.monotonic() + _START_S
        with log.open("a") as out:
            how = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out, "start_new_session": True}
            self.process = subprocess.Popen(self.command(), **how, **self._options())
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > gives_up:
                raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.1)

    def stop(self, number=None):
        """`number` is a signal in place of its usual one."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(number or self.stop_signal)
            try:
                self.process.wait(30)
            except subprocess.TimeoutExpired:
                os.killpg(self.process.pid, signal.SIGKILL)
                self.process.wait()

    def run(self, command):
        done = subprocess.run(command, capture_output=True, text=True, timeout=_START_S, **self._options())
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        return done.stdout

    def _options(self):
        return {"cwd": self.home, "env": os.environ | self.environment(), **self._account()}

    def _account(self):
        if os.geteuid() or not self.refuses_root:
            return {}
        nobody = pwd.getpwnam("nobody")
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def program(name, *folders):
    if found := shutil.which(name, path=os.pathsep.join(map(str, [*folders, os.environ["PATH"], *_FOLDERS]))):
        return Path(found)
    raise NotInstalledError(f"{name} is not installed: run `make services`")


class StandIn(Server):
    """Runs the module of its subclass as a program, which is given the port."""

    def command(self):
        return [sys.executable, "-m", type(self).__module__, str(self.port)]

    def environment(self):
        return {"PYTHONPATH": str(Path(__file__).parents[2])}

    def answers(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))


def free_port():
    """Below the range from which the system numbers outgoing connections, so that it is still free after a restart."""
    while True:
        port = 10_000 + int.from_bytes(os.urandom(2)) % 22_000
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        return port

"""A shell for the manual's command lines. `reach` runs in this process, which has the encoders loaded."""

import re
import shlex
import socket
import subprocess
import time
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from itertools import takewhile

import pytest

from agent_reach.cli.app import app

PATIENCE_S = 300


def lines_of(script):
    lines = (re.sub(r"(^|\s)# .*", "", line).strip() for line in script.replace("\\\n", "").splitlines())
    return [line for line in lines if line]


def reach_calls(line):
    """The arguments of each `reach` in a line of shell, also inside `$(…)` or after `docker exec`."""
    for found in re.finditer(r"(?:^|[\s(])reach(?=\s)", line):
        words = shlex.shlex(line[found.end() :], posix=True, punctuation_chars=True)
        words.whitespace_split = True
        yield list(takewhile(lambda word: word[:1] not in tuple("()<>|&;"), words))


class Terminal:
    def __init__(self, monkeypatch):
        self._monkeypatch, self._jobs = monkeypatch, []

    def run(self, line):
        """Gives the exit code and what was printed."""
        if line.endswith("&"):
            return self._start(line.removesuffix("&"))
        if line.startswith("reach "):
            # Not Typer's runner: it closes its streams, and DBOS's log handler keeps the first that it sees.
            with redirect_stdout(printed := StringIO()), redirect_stderr(printed), pytest.raises(SystemExit) as left:
                app(next(reach_calls(line)), prog_name="reach")
            return left.value.code, printed.getvalue()
        if line.startswith("export "):
            for entry in subprocess.check_output(["sh", "-c", f"{line}\nenv -0"], text=True).split("\0"):
                name, _, value = entry.partition("=")
                if f" {name}=" in line:
                    self._monkeypatch.setenv(name, value)
            return 0, ""
        done = subprocess.run(["sh", "-c", line], capture_output=True, text=True, timeout=PATIENCE_S)
        return done.returncode, done.stdout + done.stderr

    def _start(self, line):
        """Every background job in the manual is a server, so this waits for its port."""
        job = subprocess.Popen(["sh", "-c", f"exec {line}"], stdin=subprocess.DEVNULL)
        self._jobs.append(job)
        address, deadline = ("127.0.0.1", int(re.search(r"--port (\d+)", line)[1])), time.monotonic() + PATIENCE_S
        while job.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(address) == 0:
                    return 0, ""
            time.sleep(0.05)
        raise AssertionError(f"{line} did not start to listen")

    def close(self):
        for job in self._jobs:
            job.terminate()
        for job in self._jobs:
            job.wait(PATIENCE_S)

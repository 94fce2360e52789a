"""Ladybug's queries, in a child process. Its own limits do not hold while it plans one, and a process can be ended."""

import json
import math
import mmap
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

from agent_reach.knowledge.graph import ladybug
from agent_reach.knowledge.graph.facts import Rows
from agent_reach.knowledge.graph.tokens import CypherError

_GRACE_S = 1
_WATCH_S = 0.05
_OVERHEAD_MB = 256


class Reader:
    """It runs one query at a time. The process starts at the first, and again after it was ended."""

    def __init__(self, memory_mb: int) -> None:
        self._memory_mb = memory_mb
        self._child: subprocess.Popen[bytes] | None = None

    def read(self, path: Path, query: str, parameters: dict[str, Any], rows: int, timeout_s: float) -> Rows:
        """Raises `CypherError`, or `RuntimeError` if the file cannot be opened."""
        child, done = self._started(), threading.Event()
        assert child.stdin is not None
        assert child.stdout is not None
        causes: list[str] = []
        watch = threading.Thread(target=self._watch, args=(child, timeout_s, done, causes), daemon=True)
        watch.start()
        try:
            child.stdin.write(json.dumps([str(path), query, parameters, rows, timeout_s, self._memory_mb]).encode())
            child.stdin.write(b"\n")
            child.stdin.flush()
            line = child.stdout.readline()
        finally:
            done.set()
            watch.join()
        if causes or not line.endswith(b"\n"):
            self.close()
            raise CypherError(causes[0] if causes else "the database stopped on this query; write it another way")
        kind, value = json.loads(line)
        if kind != "rows":
            raise (CypherError if kind == "refused" else RuntimeError)(value)
        return Rows.model_validate(value)

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()

    def _started(self) -> subprocess.Popen[bytes]:
        if self._child and self._child.poll() is None:
            return self._child
        self.close()
        command = [sys.executable, "-P", "-m", __name__]
        self._child = child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not (child.stdout and child.stdout.readline()):
            raise RuntimeError("the process that reads it did not start")
        return child

    def _watch(
        self, child: subprocess.Popen[bytes], timeout_s: float, done: threading.Event, causes: list[str]
    ) -> None:
        deadline = monotonic() + timeout_s + _GRACE_S
        while not causes and not done.wait(_WATCH_S):
            if monotonic() > deadline:
                causes.append(ladybug.TOO_SLOW.format(timeout_s))
            elif _resident_mb(child.pid) > self._memory_mb + _OVERHEAD_MB:
                causes.append(ladybug.TOO_LARGE.format(self._memory_mb))
        if causes:
            child.kill()


def _resident_mb(pid: int) -> int:
    """Known on Linux only."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE >> 20
    except OSError:
        return 0


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    alarm = getattr(signal, "alarm", lambda seconds: 0)
    ladybug.storage_version()  # so that the import is no part of the first query's time
    print(flush=True)
    for line in sys.stdin:
        path, query, parameters, rows, timeout_s, memory_mb = json.loads(line)
        alarm(math.ceil(timeout_s) + 30)  # in case the parent has died
        reply: tuple[str, Any]
        try:
            reply = "rows", ladybug.read(Path(path), query, parameters, rows, timeout_s, memory_mb).model_dump()
        except CypherError as error:
            reply = "refused", str(error)
        except RuntimeError as error:
            reply = "failed", str(error)
        alarm(0)
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve()

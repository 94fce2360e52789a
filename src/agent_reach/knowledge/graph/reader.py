"""Ladybug's queries, in a child process. Its own limits do not hold while it plans one, and a process can be ended."""

import json
import mmap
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

_TOO_SLOW = "the query took more than {:.3g} s; narrow it"
_TOO_LARGE = "the query needs more than {} MB; narrow it"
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
        limits = {"rows": rows + 1, "timeout_s": timeout_s, "memory_mb": self._memory_mb}
        request = {"path": str(path), "query": query, "parameters": parameters, **limits}
        causes: list[str] = []
        watch = threading.Thread(target=self._watch, args=(child, timeout_s, done, causes), daemon=True)
        watch.start()
        try:
            child.stdin.write(json.dumps(request).encode() + b"\n")
            child.stdin.flush()
            line = child.stdout.readline()
        finally:
            done.set()
            watch.join()
        if causes or not line.endswith(b"\n"):
            self.close()
            raise CypherError(causes[0] if causes else "the database stopped on this query; write it another way")
        reply = json.loads(line)
        if "failed" in reply:
            raise RuntimeError(reply["failed"])
        if "refused" in reply:
            raise CypherError(self._cause(reply["refused"], timeout_s))
        return ladybug.rows_of(reply["columns"], reply["rows"], rows)

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()

    def _cause(self, message: str, timeout_s: float) -> str:
        if message.startswith("Interrupted"):
            return _TOO_SLOW.format(timeout_s)
        return _TOO_LARGE.format(self._memory_mb) if message.startswith("Buffer manager") else message.split("\n")[0]

    def _started(self) -> subprocess.Popen[bytes]:
        if self._child and self._child.poll() is None:
            return self._child
        self.close()
        command = [sys.executable, "-P", str(Path(__file__).with_name("child.py"))]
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
                causes.append(_TOO_SLOW.format(timeout_s))
            elif _resident_mb(child.pid) > self._memory_mb + _OVERHEAD_MB:
                causes.append(_TOO_LARGE.format(self._memory_mb))
        if causes:
            child.kill()


def _resident_mb(pid: int) -> int:
    """Known on Linux only."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE >> 20
    except OSError:
        return 0

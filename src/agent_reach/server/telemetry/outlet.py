"""Writes lines from a thread of its own, so that a reader who has stopped reading holds nobody up."""

import os
import select
import threading
import time
from collections.abc import Callable

_MOST_BYTES = 8_000_000
_GATHER_S = 0.02
_FLUSH_S = 2


class Outlet:
    """It writes to the descriptor: a thread that is stuck in `sys.stdout` would hold its lock at exit."""

    def __init__(self, descriptor: int, loss: Callable[[int], bytes]) -> None:
        """`loss` gives the line that says how many were dropped."""
        self._descriptor, self._loss = descriptor, loss
        self._lines: list[bytes] = []
        self._bytes = self._dropped = 0
        self._lock, self._wanted, self._idle = threading.RLock(), threading.Event(), threading.Event()
        self._idle.set()
        threading.Thread(target=self._keep_writing, daemon=True, name="reach-log").start()

    def put(self, line: bytes) -> None:
        with self._lock:
            if self._bytes + len(line) > _MOST_BYTES:
                self._dropped += 1
                return
            self._lines.append(line)
            self._bytes += len(line)
            if not self._wanted.is_set():
                self._idle.clear()
                self._wanted.set()

    def flush(self) -> None:
        self._idle.wait(_FLUSH_S)

    def _keep_writing(self) -> None:
        while self._wanted.wait():
            time.sleep(_GATHER_S)
            with self._lock:
                lines, dropped = self._lines, self._dropped
                self._lines, self._bytes, self._dropped = [], 0, 0
                self._wanted.clear()
            self._write(b"".join([*lines, self._loss(dropped)] if dropped else lines))
            with self._lock:
                if not self._lines:
                    self._idle.set()

    def _write(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            try:
                left = left[os.write(self._descriptor, left) :]
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            except OSError:  # the reader has gone, or the disk is full
                return

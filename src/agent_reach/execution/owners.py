"""Whether the process that holds a run is alive."""

from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from agent_reach.contracts.plan import new_id


class Owners(Protocol):
    me: str

    @property
    def others(self) -> Collection[str]:
        """Some that were alive a moment ago, whose runs need no look."""

    async def is_alive(self, owner: str | None) -> bool: ...

    async def close(self) -> None: ...


class LockFiles:
    """On one machine, each holds a file lock, which the system frees when it dies."""

    others: Collection[str] = ()

    def __init__(self, folder: Path) -> None:
        self.me = new_id()
        self._folder = folder / "owners"
        self._folder.mkdir(exist_ok=True)
        self._lock = self._lock_of(self.me)
        self._lock.acquire()

    async def is_alive(self, owner: str | None) -> bool:
        return self.is_held(owner)

    def is_held(self, owner: str | None) -> bool:
        if owner is None or owner == self.me:
            return owner is not None
        lock = self._lock_of(owner)
        if not Path(lock.lock_file).exists():
            return False
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return True
        _remove(lock)
        return False

    async def close(self) -> None:
        _remove(self._lock)

    def _lock_of(self, owner: str) -> FileLock:
        return FileLock(self._folder / f"{owner}.lock", thread_local=False)


def _remove(lock: FileLock) -> None:
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)

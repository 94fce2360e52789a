"""Lends the process's one DBOS to a data folder, launching it at first need.

Centers on one folder share it. A center on another folder gets it once it is idle, which costs a relaunch.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from agent_reach.contracts.plan import new_id
from agent_reach.errors import StoreError
from agent_reach.threads import detached

if TYPE_CHECKING:
    from agent_reach.execution.workflows import Workflows

_TURN_WAIT_S = 10


class _Shared:
    def __init__(self) -> None:
        self.switching = threading.Lock()
        self.counting = threading.Lock()
        self.folder: Path | None = None
        self.workflows: Workflows | None = None
        self.users = 0
        self.reserved_until = 0.0
        """Whoever launched it gets to use it first, or two folders could take it from each other for ever."""

    def borrow(self, folder: Path) -> "Workflows | None":
        with self.counting:
            if self.folder != folder:
                return None
            self.users, self.reserved_until = self.users + 1, 0.0
            return self.workflows

    def give_back(self) -> None:
        with self.counting:
            self.users -= 1

    def switch(self, folder: Path, closed: threading.Event) -> bool:
        """Blocks. False while another folder's runs are using it."""
        with self.switching:
            if self.folder == folder or closed.is_set():
                return True
            if time.monotonic() < self.reserved_until or not self._stop():
                return False
            from agent_reach.execution.workflows import Workflows

            workflows = Workflows(folder, new_id())
            with self.counting:
                self.folder, self.workflows, self.reserved_until = folder, workflows, time.monotonic() + 1
            return True

    def leave(self, folder: Path) -> None:
        """Blocks."""
        with self.switching:
            if self.folder == folder:
                self._stop()

    def _stop(self) -> bool:
        with self.counting:
            if self.users:
                return False
            workflows, self.folder, self.workflows = self.workflows, None, None
        if workflows:
            workflows.destroy()
        return True


_shared = _Shared()


class Engine:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._closed = threading.Event()
        self._launching = asyncio.Lock()
        self._used = False

    @property
    def is_free(self) -> bool:
        return _shared.folder is None

    @asynccontextmanager
    async def use(self) -> AsyncIterator["Workflows"]:
        self._used, gives_up = True, time.monotonic() + _TURN_WAIT_S
        while (workflows := _shared.borrow(self._folder)) is None:
            if self._closed.is_set():
                raise StoreError("The center is closed.")
            async with self._launching:
                switched = await detached(lambda: _shared.switch(self._folder, self._closed))
            if not switched and time.monotonic() > gives_up:
                raise StoreError(
                    f"A center on {_shared.folder} is using this process's journal. "
                    "Give each data folder a process of its own."
                )
            await asyncio.sleep(0 if switched else 0.05)
        try:
            yield workflows
        finally:
            _shared.give_back()

    async def close(self) -> None:
        self._closed.set()
        if self._used:
            await detached(lambda: _shared.leave(self._folder))

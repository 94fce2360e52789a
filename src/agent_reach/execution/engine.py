"""Lends the process's one DBOS to a journal, launching it at first need.

Centers on one journal share it. A center on another gets it once it is idle, which costs a relaunch.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from agent_reach.contracts.plan import new_id
from agent_reach.errors import StoreError
from agent_reach.execution.journal import Place
from agent_reach.threads import detached

if TYPE_CHECKING:
    from agent_reach.execution.workflows import Workflows

_TURN_WAIT_S = 10


class _Shared:
    def __init__(self) -> None:
        self.switching = threading.Lock()
        self.counting = threading.Lock()
        self.place: Place | None = None
        self.workflows: Workflows | None = None
        self.users = 0
        self.reserved_until = 0.0
        """Whoever launched it gets to use it first, or two journals could take it from each other for ever."""

    def suits(self, place: Place) -> bool:
        ours = self.place
        return ours is not None and ours.location == place.location and (ours.takes_tickets or not place.takes_tickets)

    def borrow(self, place: Place) -> "Workflows | None":
        with self.counting:
            if not self.suits(place):
                return None
            self.users, self.reserved_until = self.users + 1, 0.0
            return self.workflows

    def give_back(self) -> None:
        with self.counting:
            self.users -= 1

    def switch(self, place: Place, closed: threading.Event) -> bool:
        """Blocks. False while another journal's runs are using it."""
        with self.switching:
            if self.suits(place) or closed.is_set():
                return True
            if time.monotonic() < self.reserved_until or not self._stop():
                return False
            from agent_reach.execution.workflows import Workflows

            workflows = Workflows(place, new_id())
            with self.counting:
                self.place, self.workflows, self.reserved_until = place, workflows, time.monotonic() + 1
            return True

    def leave(self, place: Place) -> None:
        """Blocks."""
        with self.switching:
            if self.suits(place):
                self._stop()

    def _stop(self) -> bool:
        with self.counting:
            if self.users:
                return False
            workflows, self.place, self.workflows = self.workflows, None, None
        if workflows:
            workflows.destroy()
        return True


_shared = _Shared()


class Engine:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._closed = threading.Event()
        self._launching = asyncio.Lock()
        self._used = False

    @property
    def is_free(self) -> bool:
        return _shared.place is None

    def executor(self) -> str | None:
        """The id under which this process takes tickets, once DBOS is launched."""
        return workflows.executor if (workflows := _shared.workflows) and _shared.suits(self._place) else None

    @asynccontextmanager
    async def use(self) -> AsyncIterator["Workflows"]:
        self._used, gives_up = True, time.monotonic() + _TURN_WAIT_S
        while (workflows := _shared.borrow(self._place)) is None:
            if self._closed.is_set():
                raise StoreError("The center is closed.")
            async with self._launching:
                switched = await detached(lambda: _shared.switch(self._place, self._closed))
            if not switched and time.monotonic() > gives_up:
                raise StoreError(
                    f"A center on {_shared.place} is using this process's journal. "
                    "Give each data folder or store a process of its own."
                )
            await asyncio.sleep(0 if switched else 0.05)
        try:
            yield workflows
        finally:
            _shared.give_back()

    async def close(self) -> None:
        self._closed.set()
        if self._used:
            with suppress(TimeoutError):  # DBOS waits without end for a PostgreSQL that is away
                within_s = _TURN_WAIT_S if isinstance(self._place.location, str) else None
                await asyncio.wait_for(detached(lambda: _shared.leave(self._place)), within_s)

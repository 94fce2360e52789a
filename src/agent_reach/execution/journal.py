"""Where the scheduler starts steps and learns that they ended."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol

from agent_reach.contracts.result import Outcome

Work = Callable[[], Awaitable[Outcome]]


class Journal(Protocol):
    """A journal that outlives the process has stored an outcome before `next_ended` gives it."""

    async def start(self, step_id: int, work: Work) -> None: ...

    async def next_ended(self) -> Outcome: ...

    def abandon(self) -> None:
        """Stop whatever is still running."""


class MemoryJournal:
    def __init__(self) -> None:
        self._running: set[asyncio.Future[Outcome]] = set()
        self._ended: asyncio.Queue[asyncio.Future[Outcome]] = asyncio.Queue()

    async def start(self, step_id: int, work: Work) -> None:
        task = asyncio.ensure_future(work())
        self._running.add(task)
        task.add_done_callback(self._ended.put_nowait)

    async def next_ended(self) -> Outcome:
        task = await self._ended.get()
        self._running.discard(task)
        return task.result()

    def abandon(self) -> None:
        for task in self._running:
            task.cancel()

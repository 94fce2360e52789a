"""Where the scheduler starts steps and learns that they ended."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from agent_reach.contracts.cluster import ClusterSettings, shown
from agent_reach.contracts.result import Outcome

Making = Callable[[], Awaitable[Outcome]]


@dataclass(frozen=True)
class Place:
    """Where a journal is kept."""

    location: Path | str = field(repr=False)
    """A data folder, or the URL of PostgreSQL."""
    cluster: ClusterSettings = field(default_factory=ClusterSettings)
    takes_tickets: bool = False

    def __str__(self) -> str:
        return shown(self.location) if isinstance(self.location, str) else str(self.location / "journal.db")


class Journal(Protocol):
    """A journal that outlives the process has stored an outcome before `next_ended` gives it."""

    async def start(self, step_id: int, work: Making) -> None: ...

    async def next_ended(self) -> Outcome: ...

    def abandon(self) -> None:
        """Stop whatever is still running."""


class MemoryJournal:
    def __init__(self) -> None:
        self._running: set[asyncio.Future[Outcome]] = set()
        self._ended: asyncio.Queue[asyncio.Future[Outcome]] = asyncio.Queue()

    async def start(self, step_id: int, work: Making) -> None:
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

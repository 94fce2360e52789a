"""Following a run. Listeners read the store, so a slow one holds nothing up and a late one misses nothing."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from agent_reach.contracts.event import Event
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run
from agent_reach.store.runs import RunStore

_GLANCE_S = 0.5
"""Another process's changes wake nobody here."""
_PAGE = 200
_MOST_PIECES = 2000


@dataclass(eq=False)
class _Listener:
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    pieces: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=_MOST_PIECES))


class Feed:
    def __init__(self, runs: RunStore) -> None:
        self._runs = runs
        self._listeners: dict[str, set[_Listener]] = defaultdict(set)
        runs.after_commit.append(self._wake)

    def say(self, run_id: str, piece: dict[str, Any]) -> None:
        for listener in self._listeners.get(run_id, ()):
            listener.pieces.append(piece)
            listener.woken.set()

    async def follow(self, run_id: str, after: int = -1) -> AsyncGenerator[Event | dict[str, Any]]:
        """Its events after that `seq`, until it ends or needs a person. A dict is a piece of a model's answer."""
        self._listeners[run_id].add(listener := _Listener())
        try:
            while True:
                listener.woken.clear()
                while listener.pieces:
                    yield listener.pieces.popleft()
                status, events = await self._runs.progress(run_id, after, _PAGE)
                for event in events:
                    after = event.seq
                    yield event
                if len(events) < _PAGE:
                    if status is not Status.RUNNING:
                        return
                    with suppress(TimeoutError):
                        await asyncio.wait_for(listener.woken.wait(), _GLANCE_S)
        finally:
            self._listeners[run_id].discard(listener)
            if not self._listeners[run_id]:
                del self._listeners[run_id]

    def _wake(self, run: Run, _events: Sequence[Any]) -> None:
        for listener in self._listeners.get(run.run_id, ()):
            listener.woken.set()

"""Recent replies of reads, and the reads that are in flight."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic

from cachetools import LRUCache

from agent_reach.contracts.envelope import Reply

_MOST_CHARS = 32_000_000
_ENTRY_CHARS = 400
"""About what an entry costs besides its text."""


@dataclass(frozen=True)
class _Entry:
    text: str
    """As JSON, so that no caller can change what the next one gets."""
    at: float
    epoch: int

    def reply(self) -> Reply:
        return Reply.model_validate_json(self.text)


class ReadCache:
    def __init__(self) -> None:
        self._entries: LRUCache[str, _Entry] = LRUCache(_MOST_CHARS, lambda entry: len(entry.text) + _ENTRY_CHARS)
        self._in_flight: dict[tuple[str, int], asyncio.Future[_Entry | None]] = {}
        self._epoch = 0

    def clear(self) -> None:
        """Nothing read, or begun, before now counts as fresh. It may still be served as a last value."""
        self._epoch += 1

    async def through(
        self, key: str, lifetime_s: float, read: Callable[[], Awaitable[Reply]]
    ) -> tuple[Reply, float | None]:
        """The reply and, unless this very call read it, its age."""
        while True:
            entry = self._entries.get(key)
            if entry and entry.epoch == self._epoch and monotonic() - entry.at < lifetime_s:
                return entry.reply(), monotonic() - entry.at
            if (leader := self._in_flight.get((key, self._epoch))) is None:
                return await self._lead(key, read), None
            if shared := await asyncio.shield(leader):  # else its caller dropped it, and another must read
                return shared.reply(), 0

    def keep(self, key: str, reply: Reply) -> None:
        self._store(key, _entry(reply, self._epoch))

    def drop(self, key: str) -> None:
        self._entries.pop(key, None)

    def last(self, key: str, oldest_s: float) -> tuple[Reply, float] | None:
        entry = self._entries.get(key)
        return (entry.reply(), age) if entry and (age := monotonic() - entry.at) <= oldest_s else None

    async def _lead(self, key: str, read: Callable[[], Awaitable[Reply]]) -> Reply:
        epoch, entry = self._epoch, None
        followers = self._in_flight[key, epoch] = asyncio.get_running_loop().create_future()
        try:
            reply = await read()
            entry = _entry(reply, epoch)
            if reply.status == "ok" and epoch == self._epoch:
                self._store(key, entry)
            return reply
        finally:
            del self._in_flight[key, epoch]
            followers.set_result(entry)

    def _store(self, key: str, entry: _Entry) -> None:
        if len(entry.text) < _MOST_CHARS / 10:
            self._entries[key] = entry


def _entry(reply: Reply, epoch: int) -> _Entry:
    return _Entry(reply.model_dump_json(), monotonic(), epoch)

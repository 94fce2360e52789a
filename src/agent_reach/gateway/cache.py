"""Recent replies of reads, and the reads that are in flight."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from cachetools import LRUCache

from agent_reach.contracts.envelope import Reply
from agent_reach.errors import StoreError
from agent_reach.redis.replies import Replies

_MOST_CHARS = 32_000_000
_ENTRY_CHARS = 400
"""About what an entry costs besides its text."""

Read = Callable[[], Awaitable[Reply]]
MayLeave = Callable[[str], bool]
"""Whether a reply's text may be held outside this process."""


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

    async def clear_everywhere(self) -> None:
        self.clear()

    async def through(self, key: str, lifetime_s: float, read: Read, may_leave: MayLeave) -> tuple[Reply, float | None]:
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

    async def _lead(self, key: str, read: Read) -> Reply:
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


class NoCache(ReadCache):
    """For a server that would not hear of the others' writes. It keeps only last values."""

    async def through(self, key: str, lifetime_s: float, read: Read, may_leave: MayLeave) -> tuple[Reply, float | None]:
        return await read(), None


class SharedCache(ReadCache):
    """Redis says whether any server has written. What may not go there is held here, under the same epoch."""

    def __init__(self, replies: Replies) -> None:
        super().__init__()
        self._replies = replies

    def clear(self) -> None:
        self._replies.outdate()
        self._replies.tell_soon()

    async def clear_everywhere(self) -> None:
        self._replies.outdate()
        await self._replies.tell()

    async def through(self, key: str, lifetime_s: float, read: Read, may_leave: MayLeave) -> tuple[Reply, float | None]:
        try:
            found = await self._replies.get(key)
        except StoreError:
            return await read(), None
        if found.text is not None and found.age_s < lifetime_s:
            return Reply.model_validate_json(found.text), found.age_s
        reply, age_s = await super().through(f"{key}/{found.epoch}", lifetime_s, read, may_leave)
        if age_s is None and lifetime_s and reply.status == "ok" and may_leave(text := reply.model_dump_json()):
            with suppress(StoreError):
                await self._replies.put(key, found.epoch, text, lifetime_s)
        return reply, age_s


def _entry(reply: Reply, epoch: int) -> _Entry:
    return _Entry(reply.model_dump_json(), monotonic(), epoch)

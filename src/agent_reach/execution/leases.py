"""Whether a server on another machine is alive: it keeps renewing a lease in the store.

A lease only says when to take a run over. What keeps two owners apart is the run's revision.
"""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from time import monotonic

from agent_reach.contracts.plan import new_id
from agent_reach.errors import StoreError
from agent_reach.store.leases import LeaseStore, Living
from agent_reach.store.runs import QUEUED

_BEATS = 5
"""In the time of one lease."""
_RETRY_S = 0.5
_CLOSING_S = 3


class Leases:
    def __init__(self, store: LeaseStore, takeover_s: float, executor: Callable[[], str | None]) -> None:
        self.me = new_id()
        self._store, self._takeover_s, self._executor = store, takeover_s, executor
        self._beat_s = takeover_s / _BEATS
        self._living: Living = {}
        self._renewed_at = monotonic()
        self._doubts_until = 0.0

    @property
    def others(self) -> Collection[str]:
        return {QUEUED, *self._living} - {self.me}

    async def is_alive(self, owner: str | None) -> bool:
        if owner is None:
            return False
        if owner in (self.me, QUEUED) or owner in self._living or self._cannot_judge:
            return True
        self._living = await self._store.living()  # it may have started since our last look
        return owner in self._living

    async def executors(self) -> set[str | None] | None:
        """Those of the living, or `None` while that cannot be told."""
        return None if self._cannot_judge else {self._executor(), *(await self._store.living()).values()}

    async def renew(self) -> None:
        self._living = await self._store.renew(self.me, self._executor(), self._takeover_s)
        if self._was_away:
            self._doubts_until = monotonic() + 2 * self._beat_s
        self._renewed_at = monotonic()

    async def keep_renewing(self) -> None:
        pause_s = self._beat_s
        while True:
            await asyncio.sleep(pause_s)
            try:
                await self.renew()
                pause_s = self._beat_s
            except StoreError:
                pause_s = min(self._beat_s, _RETRY_S)

    async def close(self) -> None:
        with suppress(StoreError, TimeoutError):
            await asyncio.wait_for(self._store.end(self.me), _CLOSING_S)

    @property
    def _was_away(self) -> bool:
        return monotonic() - self._renewed_at > self._takeover_s / 2

    @property
    def _cannot_judge(self) -> bool:
        """After an outage of the store every lease has run out, and the others get time to renew theirs."""
        return self._was_away or monotonic() < self._doubts_until

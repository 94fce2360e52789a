"""How often an agent may be called: its rate limit, and its budget of retries."""

from contextlib import suppress
from time import monotonic

from cachetools import TLRUCache

from agent_reach.errors import StoreError
from agent_reach.redis import turns
from agent_reach.redis.link import Link

_MOST_PACED = 100_000
_MOST_SAVED = 20
_EARNED_BY_A_CALL = 0.1
_EARNED_EACH_SECOND = 1


class RetryBudget:
    """However many requests fail at once, their retries add a tenth to the load, and a handful more."""

    def __init__(self) -> None:
        self._saved: float = _MOST_SAVED
        self._counted_at = 0.0

    def earn(self) -> None:
        self._saved = min(self._saved + _EARNED_BY_A_CALL, _MOST_SAVED)

    def spend(self, now: float) -> bool:
        self._saved = min(self._saved + (now - self._counted_at) * _EARNED_EACH_SECOND, _MOST_SAVED)
        self._counted_at = now
        if self._saved < 1:
            return False
        self._saved -= 1
        return True


class Paces:
    """Spaces calls evenly, so that no window of any length holds more than the rate allows."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._next: TLRUCache[str, float] = TLRUCache(_MOST_PACED, lambda _, turn, __: turn)

    async def reserve(self, name: str, interval_s: float, longest_s: float, link: Link | None) -> float:
        """The seconds until the next turn, which is taken unless that is more than `longest_s`.

        With Redis away, this server goes on alone from the last turn that it took.
        """
        wait_s = None
        if link:
            with suppress(StoreError):
                wait_s = await turns.reserve(link, self._kind, name, interval_s, longest_s)
        now = monotonic()
        if wait_s is None:
            wait_s = max(self._next.get(name, now) - now, 0)
        if wait_s <= longest_s:
            self._next[name] = now + wait_s + interval_s
        return wait_s

"""How often an agent may be called: its rate limit, and its budget of retries."""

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


class Pace:
    """Spaces calls evenly, so that no window of any length holds more than the rate allows."""

    def __init__(self) -> None:
        self._next = 0.0

    def reserve(self, now: float, rate: float, deadline: float) -> float | None:
        """The seconds to wait for a turn, or `None` if it would come too late."""
        turn = max(now, self._next)
        if turn >= deadline:
            return None
        self._next = turn + 1 / rate
        return turn - now

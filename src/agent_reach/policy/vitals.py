"""How a skill's calls have been going in this process."""

from collections import deque

from agent_reach.contracts.model import Model

_RECENT = 200


class Vitals(Model):
    breaker_open: bool = False
    calls: int = 0
    failures: int = 0
    median_ms: float | None = None
    p95_ms: float | None = None
    """Both are of the latest 200 attempts."""


class Tally:
    def __init__(self) -> None:
        self._calls = self._failures = 0
        self._seconds: deque[float] = deque(maxlen=_RECENT)

    def note(self, seconds: float, *, failed: bool) -> None:
        self._calls += 1
        self._failures += failed
        self._seconds.append(seconds)

    def vitals(self, *, breaker_open: bool) -> Vitals:
        times = sorted(self._seconds)
        median, p95 = (round(times[int(share * len(times))] * 1000, 2) if times else None for share in (0.5, 0.95))
        return Vitals(
            breaker_open=breaker_open, calls=self._calls, failures=self._failures, median_ms=median, p95_ms=p95
        )

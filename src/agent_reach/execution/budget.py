"""A run's deadline, which counts work only: not waits for a person, a restart or a store that is down."""

import time


class Budget:
    """Entered for the length of each call. Calls that overlap count once."""

    def __init__(self, total_s: float, spent_s: float = 0) -> None:
        self._total_s = total_s
        self._spent_s = spent_s
        self._calls = 0
        self._since = time.monotonic()

    @property
    def spent_s(self) -> float:
        return self._spent_s + (time.monotonic() - self._since if self._calls else 0)

    @property
    def left_s(self) -> float:
        return self._total_s - self.spent_s

    @property
    def idle_s(self) -> float:
        return 0 if self._calls else time.monotonic() - self._since

    def __enter__(self) -> None:
        self._count(1)

    def __exit__(self, *_: object) -> None:
        self._count(-1)

    def _count(self, change: int) -> None:
        self._spent_s, self._since = self.spent_s, time.monotonic()
        self._calls += change

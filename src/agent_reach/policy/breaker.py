"""Stops calls to a target that keeps failing, and lets one through now and then to see whether it is back."""

from agent_reach.contracts.settings import PolicySettings


class Breaker:
    def __init__(self, settings: PolicySettings) -> None:
        self._settings = settings
        self._failures = 0
        self._next_probe = 0.0
        self._probing = False

    @property
    def is_open(self) -> bool:
        return self._failures >= self._settings.breaker_failures

    def refuses(self, now: float) -> bool:
        return self.is_open and (self._probing or now < self._next_probe)

    def adopt(self, failures: int, next_probe: float) -> None:
        """What all the servers have seen."""
        self._failures, self._next_probe = failures, next_probe

    def begin(self) -> bool:
        """Note a call that was not refused. True if it is the probe."""
        self._probing = self.is_open
        return self._probing

    def end(self, now: float, *, failed: bool, probe: bool) -> None:
        was_open = self.is_open
        self._failures = self._failures + 1 if failed else 0
        if probe or not was_open:  # calls from before it opened do not put the probe off
            self._next_probe, self._probing = now + self._settings.probe_after_s, False

    def abandon(self, *, probe: bool) -> None:
        """The call was dropped by its caller, and says nothing of the target."""
        self._probing = self._probing and not probe

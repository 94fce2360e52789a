"""The trace. Its events leave a run only through the store, which masks each one."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from agent_reach.contracts.event import Event
from agent_reach.masking import Masker


class Trace:
    """Collects a run's events until the store takes them, and numbers them after those it has."""

    def __init__(self, run_id: str, trace_id: str) -> None:
        self.run_id = run_id
        self.trace_id = trace_id
        self._events: list[Event] = []

    def emit(self, kind: str, data: dict[str, Any], *, step_id: int | None = None) -> None:
        self._events.append(
            Event(
                run_id=self.run_id,
                trace_id=self.trace_id,
                seq=len(self._events),
                time=datetime.now(UTC),
                kind=kind,
                step_id=step_id,
                data=data,
            )
        )

    def drain(self) -> list[Event]:
        events, self._events = self._events, []
        return events


def masked_by(masker: Masker, events: Sequence[Event]) -> Sequence[Event]:
    return [event.model_copy(update={"data": masker(event.data)}) for event in events]

"""The trace. Its entries leave a run only through the store, which masks each one."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """An event that is not yet masked or numbered."""

    run_id: str
    trace_id: str
    time: datetime
    kind: str
    step_id: int | None
    data: dict[str, Any]


class Trace:
    """Collects a run's entries until the store takes them."""

    def __init__(self, run_id: str, trace_id: str) -> None:
        self.run_id = run_id
        self.trace_id = trace_id
        self._entries: list[Entry] = []
        self.on_entry: Callable[[], None] | None = None
        self.on_text: Callable[[dict[str, Any]], None] | None = None
        """Takes the pieces of an answer as a model writes it. They are never stored: half a value cannot be masked."""

    def emit(self, kind: str, data: dict[str, Any], *, step_id: int | None = None) -> None:
        if kind == "text":
            return self.on_text(data | {"step_id": step_id}) if self.on_text else None
        self._entries.append(Entry(self.run_id, self.trace_id, datetime.now(UTC), kind, step_id, data))
        return self.on_entry() if self.on_entry else None

    def put_back(self, entries: list[Entry]) -> None:
        self._entries[:0] = entries

    def drain(self) -> list[Entry]:
        entries, self._entries = self._entries, []
        return entries

"""The trace. Its entries leave a run only through the store, which masks each one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, NamedTuple, Self

from agent_reach.contracts.plan import Plan
from agent_reach.contracts.run import Run


def span_id(run_id: str, part: int | str) -> str:
    """Derived from the run and its step, so that every process gives the same one, before or after a restart."""
    return blake2b(f"{run_id}/{part}".encode(), digest_size=8).hexdigest()


class Serving(NamedTuple):
    """The run that a task or thread is working for, so that what it logs can name the run."""

    run_id: str
    trace_id: str
    step_id: int | None = None
    hidden: Callable[[], Mapping[str, str]] = dict
    """The run's own values that must be masked, with their kinds."""


SERVING: ContextVar[Serving | None] = ContextVar("serving", default=None)


@contextmanager
def serving(run_id: str, trace_id: str) -> Iterator[None]:
    """For a task that goes on to other work afterwards."""
    mark = SERVING.set(Serving(run_id, trace_id))
    try:
        yield
    finally:
        SERVING.reset(mark)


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

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.run_id, run.result.trace_id)

    @classmethod
    def opening(cls, run: Run) -> Self:
        """Of a new run, with its `request`."""
        trace = cls.of(run)
        trace.emit(
            "request", {"text": run.request, "context_id": run.result.context_id, "user": run.user and run.user.id}
        )
        return trace

    def note_plan(self, plan: Plan) -> None:
        self.emit("plan", plan.model_dump(exclude={"task_id", "goal"}, exclude_none=True))

    def note_result(self, run: Run) -> None:
        self.emit("result", {"status": run.result.status.value, "answer": run.result.final_answer})

    def emit(self, kind: str, data: dict[str, Any], *, step_id: int | None = None) -> None:
        if kind == "text":
            return self.on_text(data | {"step_id": step_id}) if self.on_text else None
        self._entries.append(Entry(self.run_id, self.trace_id, datetime.now(UTC), kind, step_id, data))
        return self.on_entry() if self.on_entry else None

    def parent(self, step_id: int) -> str:
        """The `traceparent` of a step's calls."""
        return f"00-{self.trace_id}-{span_id(self.run_id, step_id)}-01"

    def put_back(self, entries: list[Entry]) -> None:
        self._entries[:0] = entries

    def drain(self) -> list[Entry]:
        entries, self._entries = self._entries, []
        return entries

"""Removes runs and contexts, and keeps of them only the keys that stop a write from happening twice."""

from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Table, delete, or_, select, true, update

from agent_reach.contracts.model import Language
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Run
from agent_reach.store import checks, tables

_RUNS, _EFFECTS, _CONTEXTS = tables.runs.c, tables.effects.c, tables.contexts.c
_OPEN = or_(_RUNS.waits_for.is_not(None), _RUNS.status == Status.RUNNING.value)
_BATCH = 200


def ended_before(connection: Connection, cutoff: datetime) -> list[Run]:
    """One batch, so that no transaction holds the store for long."""
    return _batch(connection, (_RUNS.updated_at < cutoff) & ~_OPEN)


def belonging(connection: Connection, context_id: str | None, user_id: str | None) -> list[Run]:
    """One batch."""
    return _batch(connection, _of(tables.runs, context_id, user_id))


def unsettled(connection: Connection, context_id: str | None, user_id: str | None) -> list[str]:
    """The open runs that are at work, or may have written."""
    records = connection.scalars(select(_RUNS.record).where(_of(tables.runs, context_id, user_id), _OPEN))
    runs = map(Run.model_validate_json, records)
    return [
        r.run_id for r in runs if r.result.status is Status.RUNNING or (r.may_have_written and r.waits_for != "answer")
    ]


def erase(connection: Connection, runs: Sequence[Run], notice: Callable[[Language], str]) -> None:
    """A run that has changed since it was read is left alone."""
    erased = []
    for run in runs:
        same = _RUNS.run_id == run.run_id, _RUNS.revision == run.revision
        if run.key:
            stub = {
                "record": _stub(run, notice(run.language)).model_dump_json(exclude_defaults=True),
                "revision": run.revision + 1,
            }
            cleared = dict.fromkeys(("context_id", "user_id", "waits_for", "expires_at", "updated_at"))
            gone = connection.execute(update(tables.runs).where(*same).values(masked_request="", **stub, **cleared))
        else:
            gone = connection.execute(delete(tables.runs).where(*same))
        if gone.rowcount:
            erased.append(run.run_id)
            connection.execute(delete(tables.events).where(tables.events.c.run_id == run.run_id))
            connection.execute(delete(tables.files).where(tables.files.c.run_id == run.run_id))
            own = _EFFECTS.run_id == run.run_id
            connection.execute(delete(tables.effects).where(own, _EFFECTS.unique_key.is_(None)))
            connection.execute(update(tables.effects).where(own).values(reply=None))
    checks.erase_with(connection, erased)


def erase_contexts(connection: Connection, context_id: str | None, user_id: str | None) -> None:
    connection.execute(delete(tables.contexts).where(_of(tables.contexts, context_id, user_id)))


def erase_idle_contexts(connection: Connection, cutoff: datetime) -> None:
    held = select(_RUNS.context_id).where(_OPEN, _RUNS.context_id.is_not(None))
    connection.execute(delete(tables.contexts).where(_CONTEXTS.updated_at < cutoff, _CONTEXTS.context_id.not_in(held)))


def _of(table: Table, context_id: str | None, user_id: str | None) -> ColumnElement[bool]:
    by_context = true() if context_id is None else table.c.context_id == context_id
    return by_context if user_id is None else by_context & (table.c.user_id == user_id)


def _batch(connection: Connection, condition: ColumnElement[bool]) -> list[Run]:
    records = connection.scalars(select(_RUNS.record).where(condition).limit(_BATCH))
    return [Run.model_validate_json(record) for record in records]


def _stub(run: Run, notice: str) -> Run:
    status = Status.CANCELLED if run.waits_for in ("approval", "choice") else run.result.status
    result = Result(status=status, final_answer=notice, run_id=run.run_id, trace_id=run.result.trace_id, context_id="")
    kept = {"language": run.language, "created_at": run.created_at, "key": run.key, "fingerprint": run.fingerprint}
    return Run(request="", result=result, revision=run.revision + 1, **kept)

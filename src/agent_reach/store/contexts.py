"""The rows of contexts. Each function runs in its caller's transaction."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection, bindparam, insert, or_, select, update

from agent_reach.contracts.context import Context
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run
from agent_reach.store import tables

Key = tuple[str, str | None]
"""A context's id and its user's. Two users who give the same id have two contexts."""

_CONTEXTS, _RUNS = tables.contexts.c, tables.runs.c
_THE_CONTEXT = _CONTEXTS.context_id == bindparam("id"), _CONTEXTS.user_id == bindparam("user")
_ITS_RUNS = _RUNS.context_id == bindparam("id"), _RUNS.user_id.is_not_distinct_from(bindparam("user"))
_GET = select(_CONTEXTS.record).where(*_THE_CONTEXT)
_INSERT = insert(tables.contexts)
_UPDATE = update(tables.contexts).where(*_THE_CONTEXT)
_LATEST = select(_RUNS.record).where(*_ITS_RUNS).order_by(_RUNS.created_at.desc()).limit(bindparam("most"))
_RUN = select(_RUNS.record).where(_RUNS.run_id == bindparam("id"))


def get(connection: Connection, key: Key) -> Context | None:
    record = connection.scalar(_GET, {"id": key[0], "user": key[1] or ""})
    return record and Context.model_validate_json(record)


def put(connection: Connection, context: Context) -> Context:
    """Stores the next version."""
    saved = context.model_copy(update={"version": context.version + 1})
    row = {"updated_at": saved.updated_at, "record": saved.model_dump_json(exclude_defaults=True)}
    if context.version:
        connection.execute(_UPDATE, row | {"id": saved.context_id, "user": saved.user_id or ""})
    else:
        connection.execute(_INSERT, row | {"context_id": saved.context_id, "user_id": saved.user_id or ""})
    return saved


def latest_runs(connection: Connection, key: Key, most: int) -> Iterator[Run]:
    """Oldest first."""
    records = connection.scalars(_LATEST, {"id": key[0], "user": key[1], "most": most}).all()
    return map(Run.model_validate_json, reversed(records))


def run(connection: Connection, run_id: str) -> Run | None:
    record = connection.scalar(_RUN, {"id": run_id})
    return record and Run.model_validate_json(record)


def has_waiting_run(connection: Connection, key: Key, before: datetime) -> bool:
    waits = or_(_RUNS.waits_for.not_in(("choice",)), _RUNS.status == Status.RUNNING.value)
    query = select(_RUNS.run_id).where(*_ITS_RUNS, waits, _RUNS.created_at < before).limit(1)
    return connection.scalar(query, {"id": key[0], "user": key[1]}) is not None

"""The rows of contexts. Each function runs in its caller's transaction."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, or_, select, update

from agent_reach.contracts.context import Context
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run
from agent_reach.store import database, tables

Key = tuple[str, str | None]
"""A context's id and its user's. Two users who give the same id have two contexts."""

_CONTEXTS, _RUNS = tables.contexts.c, tables.runs.c
_THE_CONTEXT = _CONTEXTS.context_id == bindparam("id"), _CONTEXTS.user_id == bindparam("user")
_ITS_RUNS = _RUNS.context_id == bindparam("id"), _RUNS.user_id.is_not_distinct_from(bindparam("user"))
_IS_OPEN = or_(_RUNS.waits_for.not_in(("choice",)), _RUNS.status == Status.RUNNING.value)
_GET = select(_CONTEXTS.record).where(*_THE_CONTEXT)
_INSERT = insert(tables.contexts)
_UPDATE = update(tables.contexts).where(*_THE_CONTEXT)
_LATEST = select(_RUNS.record).where(*_ITS_RUNS).order_by(_RUNS.created_at.desc()).limit(bindparam("most"))
_RUN = select(_RUNS.record).where(_RUNS.run_id == bindparam("id"))


class Save(NamedTuple):
    """A run's latest save."""

    run_id: str
    revision: int
    created_at: datetime
    updated_at: datetime
    is_open: bool


def lock(connection: Connection, key: Key) -> None:
    """Before a context is read in order to change it."""
    database.lock(connection, "context", key[0], key[1] or "")


def get(connection: Connection, key: Key) -> Context | None:
    record = connection.scalar(_GET, {"id": key[0], "user": key[1] or ""})
    return record and Context.model_validate_json(record)


def put(connection: Connection, context: Context) -> Context:
    """Stores the next version."""
    saved = context.model_copy(update={"version": context.version + 1})
    row = {"updated_at": saved.updated_at, "record": saved.model_dump_json(exclude_defaults=True)}
    whose = {"id": saved.context_id, "user": saved.user_id or ""}
    if not (context.version and connection.execute(_UPDATE, row | whose).rowcount):  # it may just have been pruned
        connection.execute(_INSERT, row | {"context_id": saved.context_id, "user_id": saved.user_id or ""})
    return saved


def latest_runs(connection: Connection, key: Key, most: int) -> Iterator[Run]:
    """Oldest first."""
    records = connection.scalars(_LATEST, {"id": key[0], "user": key[1], "most": most}).all()
    return map(Run.model_validate_json, reversed(records))


def run(connection: Connection, run_id: str) -> Run | None:
    record = connection.scalar(_RUN, {"id": run_id})
    return record and Run.model_validate_json(record)


def runs(connection: Connection, run_ids: Sequence[str]) -> dict[str, Run]:
    records = connection.scalars(select(_RUNS.record).where(_RUNS.run_id.in_(run_ids))) if run_ids else ()
    return {found.run_id: found for found in map(Run.model_validate_json, records)}


def saves(connection: Connection, key: Key, since: datetime | None, also: str | None, most: int | None) -> list[Save]:
    """Of the runs that were saved after `since` or are open, and of the run `also`. Oldest first."""
    saved_at = func.coalesce(_RUNS.updated_at, _RUNS.created_at)
    query = select(_RUNS.run_id, _RUNS.revision, _RUNS.created_at, saved_at, _IS_OPEN).where(*_ITS_RUNS)
    query = query.where(or_(saved_at > since, _IS_OPEN, _RUNS.run_id == (also or ""))) if since else query
    found = connection.execute(query.order_by(saved_at.desc()).limit(most), {"id": key[0], "user": key[1]}).all()
    return [
        Save(run_id, revision, created_at, updated_at, bool(is_open))
        for run_id, revision, created_at, updated_at, is_open in reversed(found)
    ]


def has_waiting_run(connection: Connection, key: Key, before: datetime) -> bool:
    query = select(_RUNS.run_id).where(*_ITS_RUNS, _IS_OPEN, _RUNS.created_at < before).limit(1)
    return connection.scalar(query, {"id": key[0], "user": key[1]}) is not None

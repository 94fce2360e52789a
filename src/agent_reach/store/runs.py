"""Saving and finding runs."""

import logging
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, or_, select, update

from agent_reach.contracts.event import Event
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import ENDED_WAITS, Run
from agent_reach.errors import NoSuchRunError, RunError
from agent_reach.events import Entry
from agent_reach.masking import PRIVATE, Masker
from agent_reach.store import tables
from agent_reach.store.database import Database
from agent_reach.store.prepared import send

_RUNS, _EVENTS = tables.runs.c, tables.events.c
_INSERT_RUN = insert(tables.runs)
_UPDATE_RUN = update(tables.runs).where(_RUNS.run_id == bindparam("id"), _RUNS.revision == bindparam("was"))
_INSERT_EVENT = insert(tables.events)
_LAST_EVENT = select(func.max(_EVENTS.seq)).where(_EVENTS.run_id == bindparam("id"))
_UNDER_WAY = select(_RUNS.run_id, _RUNS.owner, _RUNS.cancelling).where(tables.IS_RUNNING)
_UNDER_WAY_BESIDES = _UNDER_WAY.where(_RUNS.owner.is_(None) | _RUNS.owner.not_in(bindparam("others")))
_SHORTEST_PREFIX = 6
_log = logging.getLogger("agent_reach")

QUEUED = "queued"
"""The owner of a run that waits in the queue that servers share."""

Also = Callable[[Connection], None]
"""More work for the transaction that saves a run."""


class SupersededError(RunError):
    """Another process has changed the run since it was read."""


class ResubmittedError(Exception):
    def __init__(self, first: Run) -> None:
        self.first = first


@dataclass(frozen=True)
class Held:
    run: Run
    owner: str | None
    cancelling: bool


class RunStore:
    def __init__(self, database: Database, masker: Masker) -> None:
        self._database = database
        self._masker = masker
        self.on_save: list[Callable[[Connection, Run], None]] = []
        """Called in the transaction of every save, so that what follows from a run commits with it."""
        self.after_save: list[Callable[[Run], Awaitable[None]]] = []
        """Awaited once a save is committed, before its caller hears of it. None may raise."""
        self.after_commit: list[Callable[[Run, Sequence[Entry]], None]] = []
        """Called on the loop, with the masked entries that this process has just stored."""

    async def save(
        self,
        run: Run,
        events: Sequence[Entry],
        owner: str | None,
        also: Also | None = None,
        hidden: Mapping[str, str] | None = None,
        *,
        again: bool = False,
    ) -> Run:
        """Store the next revision. Of two processes that change a run at once, one gets `SupersededError`.

        `hidden` are further values to mask, which the run itself may not hold. `again` says that an earlier try of
        this very save may have been committed.
        """
        saved = run.model_copy(update={"revision": run.revision + 1})
        masker = self._masker.knowing({**run.hidden, **(hidden or {})})
        rows = _masked(map(_without_answer, events) if run.has_private_answer else events, masker)
        state: dict[str, Any] = {
            "status": run.result.status.value,
            "record": saved.model_dump_json(exclude_defaults=True),
            "revision": saved.revision,
            "owner": owner,
            "waits_for": run.waits_for,
            "expires_at": run.expires_at,
            "updated_at": datetime.now(UTC),
        }

        def work(connection: Connection) -> None:
            if again and _is_stored(connection, saved, state):
                return
            if not run.revision:
                _insert(connection, run, state | {"masked_request": masker(run.request)})
            elif not send(connection, _UPDATE_RUN, state | {"id": run.run_id, "was": run.revision}).rowcount:
                raise SupersededError(f"Run {run.run_id} has just been changed by someone else. Look at it again.")
            _append(connection, rows, is_first=not run.revision)
            if also:
                also(connection)
            for hook in self.on_save:
                hook(connection, saved)

        await self._database.write(work)
        for follow in self.after_save:
            await follow(saved)
        self._committed(saved, rows)
        return saved

    async def get(self, run_id: str) -> Held:
        """The run whose id is, or starts with, `run_id`."""

        def work(connection: Connection) -> Held:
            query = select(_RUNS.record, _RUNS.owner, _RUNS.cancelling)
            record, owner, cancelling = connection.execute(
                query.where(_RUNS.run_id == _whole(connection, run_id))
            ).one()
            return Held(Run.model_validate_json(record), owner, cancelling)

        return await self._database.read(work)

    async def under_way(self, besides: Collection[str] = ()) -> list[tuple[str, str | None, bool]]:
        """The id, owner and `cancelling` of each running run, but for those of some owners."""
        query, values = (_UNDER_WAY_BESIDES, {"others": list(besides)}) if besides else (_UNDER_WAY, {})
        return await self._database.read(
            lambda connection: [(a, b, c) for a, b, c in connection.execute(query, values)]
        )

    async def unfinished(self) -> list[str]:
        """The ids of the runs that may still make a step."""
        waits = _RUNS.waits_for.not_in((*ENDED_WAITS, "choice"))
        query = select(_RUNS.run_id).where(or_(tables.IS_RUNNING, waits)).order_by(_RUNS.created_at)
        return await self._database.read(lambda connection: list(connection.scalars(query)))

    async def queued(self) -> int:
        query = select(func.count()).select_from(tables.runs).where(tables.IS_RUNNING, _RUNS.owner == QUEUED)
        return await self._database.read(lambda connection: connection.execute(query).scalar_one())

    async def requeue(self, tickets: Mapping[str, Also]) -> None:
        """Issue the ticket of each of these runs that is still queued."""
        query = select(_RUNS.run_id).where(_RUNS.run_id.in_(tickets), tables.IS_RUNNING, _RUNS.owner == QUEUED)

        def work(connection: Connection) -> None:
            for run_id in connection.scalars(query.order_by(_RUNS.created_at)).all():
                tickets[run_id](connection)

        await self._database.write(work)

    async def overdue(self, now: datetime) -> list[Run]:
        return await self._where(_RUNS.expires_at <= now)

    async def ask_to_cancel(self, run: Run, events: Sequence[Entry]) -> None:
        """A column of its own, because the record is the owner's to write."""
        change = update(tables.runs).where(_RUNS.run_id == run.run_id)
        change = change.values(cancelling=True, owner=func.nullif(_RUNS.owner, QUEUED))
        rows = _masked(events, self._masker.knowing(run.hidden))

        def work(connection: Connection) -> None:
            connection.execute(change)
            _append(connection, rows, is_first=False)

        await self._database.write(work)
        self._committed(run, rows)

    async def release(self, owner: str) -> None:
        """Tell whoever takes these runs over that their process did not crash."""
        change = update(tables.runs).where(tables.IS_RUNNING, _RUNS.owner == owner)
        await self._database.write(lambda connection: connection.execute(change.values(owner=None)))

    async def append(self, run: Run, events: Sequence[Entry], hidden: Mapping[str, str] | None = None) -> None:
        """Add to a stored run's trace, and leave its record as it is."""
        rows = _masked(events, self._masker.knowing({**run.hidden, **(hidden or {})}))
        await self._database.write(lambda connection: _append(connection, rows, is_first=False))
        self._committed(run, rows)

    async def events(self, run_id: str) -> list[Event]:
        return await self._database.read(lambda connection: _events(connection, _whole(connection, run_id), -1, None))

    async def progress(self, run_id: str, after: int, limit: int) -> tuple[Status, list[Event]]:
        """Its status, and its events after that `seq`, as of one moment."""

        def work(connection: Connection) -> tuple[Status, list[Event]]:
            if (status := connection.scalar(select(_RUNS.status).where(_RUNS.run_id == run_id))) is None:
                raise NoSuchRunError(f"There is no run {run_id!r}.")
            return Status(status), _events(connection, run_id, after, limit)

        return await self._database.read(work)

    def _committed(self, run: Run, rows: Sequence[dict[str, Any]]) -> None:
        entries = [Entry(**row) for row in rows] if self.after_commit else []
        for hook in self.after_commit:
            try:
                hook(run, entries)
            except Exception:  # what only watches a run must not fail it
                _log.exception("A watcher of run %s failed", run.run_id)

    async def _where(self, condition: ColumnElement[bool]) -> list[Run]:
        def work(connection: Connection) -> list[Run]:
            records = connection.scalars(select(_RUNS.record).where(condition))
            return sorted(map(Run.model_validate_json, records), key=lambda run: run.created_at)

        return await self._database.read(work)


def _events(connection: Connection, run_id: str, after: int, limit: int | None) -> list[Event]:
    query = select(tables.events).where(_EVENTS.run_id == run_id, _EVENTS.seq > after).order_by(_EVENTS.seq)
    rows = connection.execute(query.limit(limit)).mappings()
    return [Event(**row) for row in rows]


def _without_answer(entry: Entry) -> Entry:
    return entry._replace(data=entry.data | {"answer": PRIVATE}) if entry.kind == "result" else entry


def _masked(entries: Iterable[Entry], masker: Masker) -> list[dict[str, Any]]:
    return [entry._asdict() | {"data": masker(entry.data)} for entry in entries]


def _is_stored(connection: Connection, saved: Run, state: dict[str, Any]) -> bool:
    row = connection.execute(select(_RUNS.record, _RUNS.owner).where(_RUNS.run_id == saved.run_id)).first()
    return row is not None and (saved.revision == 1 or tuple(row) == (state["record"], state["owner"]))


def _insert(connection: Connection, run: Run, state: dict[str, Any]) -> None:
    if run.key and (first := connection.scalar(select(_RUNS.record).where(_RUNS.request_key == run.key))):
        raise ResubmittedError(Run.model_validate_json(first))
    row = {
        "run_id": run.run_id,
        "created_at": run.created_at,
        "request_key": run.key,
        "context_id": run.result.context_id,
        "user_id": run.user and run.user.id,
    }
    send(connection, _INSERT_RUN, row | state)


def _append(connection: Connection, rows: Sequence[dict[str, Any]], *, is_first: bool) -> None:
    if rows:
        last = None if is_first else send(connection, _LAST_EVENT, {"id": rows[0]["run_id"]}).fetchall()[0][0]
        start = 0 if last is None else last + 1
        send(connection, _INSERT_EVENT, *(row | {"seq": seq} for seq, row in enumerate(rows, start)))


def _whole(connection: Connection, prefix: str) -> str:
    query = select(_RUNS.run_id).where(_RUNS.run_id >= prefix, _RUNS.run_id < prefix + "g")
    found = list(connection.scalars(query.limit(2)))
    if not found or len(prefix) < _SHORTEST_PREFIX:
        raise NoSuchRunError(f"There is no run {prefix!r}. `reach runs` lists them.")
    if len(found) > 1:
        raise NoSuchRunError(f"Several runs start with {prefix!r}. Give more of the id.")
    return str(found[0])

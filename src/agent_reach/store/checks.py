"""Compliance checks, and the verdict on each of their requirements."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    ForeignKey,
    Integer,
    String,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    tuple_,
    update,
)

from agent_reach.contracts.compliance import Check, CheckResult, PageCounts
from agent_reach.errors import NoSuchRunError
from agent_reach.store.database import Database
from agent_reach.store.papers import papers, readings
from agent_reach.store.tables import ASKED_FOR, Moment, Words, metadata

checks = Table(
    "checks",
    metadata,
    Column("check_id", ASKED_FOR, primary_key=True),
    Column("created_at", Moment, nullable=False, index=True),
    Column("user_id", Words, index=True),
    Column("digest", String(64), nullable=False, index=True),
    Column("run_id", ASKED_FOR, index=True),
    Column("review_run_id", ASKED_FOR, index=True),
    Column("record", Text, nullable=False),
)
verdicts = Table(
    "verdicts",
    metadata,
    Column("check_id", String(64), ForeignKey("checks.check_id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("record", Text, nullable=False),
)
_CHECKS, _VERDICTS = checks.c, verdicts.c
_APART = {"results", "run_id", "review_run_id"}
_UNCLAIMED = timedelta(hours=1)
"""For how long a file that no check names is kept."""


@dataclass(frozen=True)
class CheckStore:
    database: Database

    async def open(self, check: Check) -> Check:
        """As it is stored, if it has been opened before."""
        row = {"created_at": check.created_at, "user_id": check.user_id, "digest": check.record}

        def work(connection: Connection) -> Check:
            if found := _where(connection, _CHECKS.check_id == check.check_id):
                return found[0]
            record = check.model_dump_json(exclude=_APART)
            connection.execute(insert(checks).values(check_id=check.check_id, record=record, **row))
            _drop_files(connection, papers.c.kept_at < datetime.now(UTC) - _UNCLAIMED)
            return check

        return await self.database.write(work)

    async def get(self, any_id: str) -> Check:
        """By its own id, its run's or its review's. Its `results` are those that have been reached."""
        named = (_CHECKS.check_id == any_id) | (_CHECKS.run_id == any_id) | (_CHECKS.review_run_id == any_id)
        if found := await self.database.read(lambda connection: _where(connection, named)):
            return found[0]
        raise NoSuchRunError(f"There is no check {any_id[:64]!r}.")

    async def latest(self, limit: int, after: tuple[datetime, str] | None, user_id: str | None) -> list[Check]:
        wanted = [_CHECKS.user_id == user_id] if user_id else []
        wanted += [after > tuple_(_CHECKS.created_at, _CHECKS.check_id)] if after else []
        return await self.database.read(lambda connection: _where(connection, *wanted, limit=limit))

    async def judged(self, check_id: str) -> set[int]:
        query = select(_VERDICTS.position).filter_by(check_id=check_id)
        return await self.database.read(lambda connection: set(connection.scalars(query)))

    async def judge(self, check_id: str, position: int, result: CheckResult) -> None:
        """The first verdict stands."""
        key: dict[str, Any] = {"check_id": check_id, "position": position}

        def work(connection: Connection) -> None:
            if connection.scalar(select(_VERDICTS.position).filter_by(**key)) is None:
                connection.execute(insert(verdicts).values(record=result.model_dump_json(), **key))

        await self.database.write(work)

    async def note_run(self, check_id: str, run_id: str) -> None:
        change = update(checks).filter_by(check_id=check_id).values(run_id=run_id)
        await self.database.write(lambda connection: connection.execute(change))

    async def discard(self, check_id: str) -> None:
        """One that will never run. Its record stays."""
        await self.database.write(lambda connection: connection.execute(delete(checks).filter_by(check_id=check_id)))

    async def note_pages(self, check: Check, pages: PageCounts) -> None:
        record = check.model_copy(update={"pages": pages}).model_dump_json(exclude=_APART)
        change = update(checks).filter_by(check_id=check.check_id).values(record=record)
        await self.database.write(lambda connection: connection.execute(change))


def note_review(connection: Connection, check_id: str, run_id: str) -> None:
    connection.execute(update(checks).filter_by(check_id=check_id).values(review_run_id=run_id))


def overrule(connection: Connection, check_id: str, position: int, result: CheckResult) -> None:
    change = update(verdicts).filter_by(check_id=check_id, position=position)
    connection.execute(change.values(record=result.model_dump_json()))


def erase_with(connection: Connection, run_ids: Collection[str]) -> None:
    """A check goes with the last of its runs, and a record with the last of its checks."""
    theirs = func.coalesce(_CHECKS.review_run_id, _CHECKS.run_id).in_(run_ids)
    if digests := set(connection.scalars(delete(checks).where(theirs).returning(_CHECKS.digest))):
        _drop_files(connection, papers.c.digest.in_(digests))


def _drop_files(connection: Connection, which: ColumnElement[bool]) -> None:
    unnamed = papers.c.digest.not_in(select(_CHECKS.digest))
    if digests := set(connection.scalars(select(papers.c.digest).where(papers.c.seq == 0, which, unnamed))):
        for table in (papers, readings):
            connection.execute(delete(table).where(table.c.digest.in_(digests)))


def _where(connection: Connection, *conditions: ColumnElement[bool], limit: int = 1) -> list[Check]:
    query = select(checks).where(*conditions).order_by(_CHECKS.created_at.desc(), _CHECKS.check_id.desc())
    found = []
    for row in connection.execute(query.limit(limit)).all():
        own = select(_VERDICTS.record).filter_by(check_id=row.check_id).order_by(_VERDICTS.position)
        results = list(map(CheckResult.model_validate_json, connection.scalars(own)))
        apart = {"results": results, "run_id": row.run_id, "review_run_id": row.review_run_id}
        found.append(Check.model_validate_json(row.record).model_copy(update=apart))
    return found

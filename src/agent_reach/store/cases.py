"""Saving what the router is taught and calibrated on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from agent_reach.contracts.case import Calibration, Case, Source, StoredCase
from agent_reach.store import tables
from agent_reach.store.database import Database, lock

_COLUMNS = tables.cases.c


@dataclass(frozen=True)
class Lessons:
    taught: tuple[Case, ...] = ()
    trials: tuple[Case, ...] = ()
    """The calibration cases."""
    max_wrong: float | None = None
    calibration: Calibration | None = None
    digest: str = ""
    """Of all that the calibration depends on."""


class CaseStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> list[StoredCase]:
        query = select(tables.cases).order_by(_COLUMNS.case_id)
        rows = await self._database.read(lambda connection: connection.execute(query).mappings().all())
        return [StoredCase(**row) for row in rows]

    async def lessons(self) -> Lessons:
        def work(connection: Connection) -> Lessons:
            taught: list[Case] = []
            trials: list[Case] = []
            for row in connection.execute(select(tables.cases).where(_COLUMNS.adopted).order_by(_COLUMNS.case_id)):
                case = Case(text=row.text, skill=row.skill, agent_id=row.agent_id, args=row.args)
                (trials if row.source == "calibration" else taught).append(case)
            if saved := connection.execute(select(tables.calibration)).first():
                found = Calibration.model_validate_json(saved.record)
                return Lessons(tuple(taught), tuple(trials), found.max_wrong, found, saved.digest)
            return Lessons(tuple(taught), tuple(trials))

        return await self._database.read(work)

    async def stamp(self) -> object:
        """It changes whenever the lessons do. Ids are never used again."""
        query = select(func.count(), func.max(_COLUMNS.case_id)).where(_COLUMNS.adopted)
        return await self._database.read(lambda connection: tuple(connection.execute(query).one()))

    async def teach(self, cases: Sequence[Case], source: Source, *, adopted: bool) -> None:
        """A case replaces an earlier one with its text, but one that is held back never replaces one in use."""
        texts = {case.text for case in cases}
        earlier = select(_COLUMNS.case_id, _COLUMNS.text, _COLUMNS.adopted).where(_COLUMNS.source != "calibration")

        def work(connection: Connection) -> None:
            lock(connection, "cases")
            rows = connection.execute(earlier)
            _delete(connection, [row.case_id for row in rows if row.text in texts and (adopted or not row.adopted)])
            _insert(connection, cases, source, adopted)

        await self._database.write(work)

    async def calibrate(self, lessons: Lessons, *, with_cases: bool) -> None:
        def work(connection: Connection) -> None:
            assert lessons.calibration is not None
            lock(connection, "cases")
            if with_cases:
                connection.execute(delete(tables.cases).where(_COLUMNS.source == "calibration"))
                _insert(connection, lessons.trials, "calibration", adopted=True)
            connection.execute(delete(tables.calibration))
            record = lessons.calibration.model_dump_json()
            connection.execute(insert(tables.calibration).values(digest=lessons.digest, record=record))

        await self._database.write(work)

    async def remove(self, case_ids: Sequence[int]) -> None:
        await self._database.write(lambda connection: _delete(connection, case_ids))


def _insert(connection: Connection, cases: Sequence[Case], source: Source, adopted: bool) -> None:
    shared = {"source": source, "adopted": adopted, "created_at": datetime.now(UTC)}
    connection.execute(insert(tables.cases), [dict(case) | shared for case in cases])


def _delete(connection: Connection, case_ids: Sequence[int]) -> None:
    if case_ids:
        statement = delete(tables.cases).where(_COLUMNS.case_id == bindparam("doomed"))
        connection.execute(statement, [{"doomed": case_id} for case_id in case_ids])

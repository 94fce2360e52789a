"""The files that checks are made on, by their SHA-256, and what has been read from their pages."""

import hashlib
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    func,
    insert,
    select,
    update,
)

from agent_reach.contracts.page import Reading
from agent_reach.errors import ComplianceError
from agent_reach.store.database import Database
from agent_reach.store.tables import Moment, metadata
from agent_reach.threads import detached

papers = Table(
    "papers",
    metadata,
    Column("digest", String(64), primary_key=True),
    Column("seq", Integer, primary_key=True),
    Column("kept_at", Moment, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
readings = Table(
    "readings",
    metadata,
    Column("digest", String(64), primary_key=True),
    Column("version", String(32), primary_key=True),
    Column("precise", Boolean, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("record", Text, nullable=False),
)
_PAPERS, _READINGS = papers.c, readings.c
_PIECE_BYTES = 2_000_000


@dataclass(frozen=True)
class PaperStore:
    """A file goes in and out in pieces, so that no transaction is long and no whole one is in memory."""

    database: Database

    async def keep(self, path: Path) -> str:
        """Gives its digest."""
        with await detached(lambda: path.open("rb")) as file:
            digest = (await detached(lambda: hashlib.file_digest(file, "sha256"))).hexdigest()
            file.seek(0)
            seen = hashlib.sha256()
            for seq in count():
                if not (piece := await detached(partial(file.read, _PIECE_BYTES))):
                    break
                seen.update(piece)
                await self.database.write(partial(_put, digest=digest, seq=seq, content=piece))
        if seen.hexdigest() != digest:
            await self.database.write(lambda connection: connection.execute(papers.delete().filter_by(digest=digest)))
            raise ComplianceError(f"{path.name}: it changed while it was being read; try again")
        return digest

    @asynccontextmanager
    async def copy(self, digest: str, name: str = "record.pdf") -> AsyncIterator[Path]:
        with TemporaryDirectory(prefix="reach-paper-") as folder:
            path, seen = Path(folder, Path(name).name), hashlib.sha256()
            with await detached(lambda: path.open("wb")) as file:
                for seq in count():
                    if (piece := await self.database.read(partial(_piece, digest=digest, seq=seq))) is None:
                        break
                    seen.update(piece)
                    await detached(partial(file.write, piece))
            # Its pages would be kept as broken, also for whoever sends the file again.
            if seen.hexdigest() != digest:
                raise ComplianceError(f"{path.name}: it has been removed from the store; send it again")
            yield path


@dataclass(frozen=True)
class ReadingStore:
    database: Database
    version: str
    """Of the way in which pages are read."""

    async def get(self, digest: str, numbers: Collection[int], *, precise: bool) -> dict[int, Reading]:
        query = select(_READINGS.record).filter_by(digest=digest, version=self.version, precise=precise)
        query = query.where(_READINGS.number.in_(numbers))
        records = await self.database.read(lambda connection: connection.scalars(query).all())
        return {reading.number: reading for reading in map(Reading.model_validate_json, records)}

    async def count(self, digest: str) -> int:
        """Of first and second readings together."""
        query = select(func.count()).select_from(readings).filter_by(digest=digest, version=self.version)
        return await self.database.read(lambda connection: connection.execute(query).scalar_one())

    async def put(self, digest: str, reading: Reading) -> None:
        key = {"digest": digest, "version": self.version, "precise": reading.precise, "number": reading.number}

        def work(connection: Connection) -> None:
            if connection.scalar(select(_READINGS.number).filter_by(**key)) is None:
                connection.execute(insert(readings).values(record=reading.model_dump_json(), **key))

        await self.database.write(work)


def _put(connection: Connection, digest: str, seq: int, content: bytes) -> None:
    now = datetime.now(UTC)
    if not connection.execute(update(papers).filter_by(digest=digest, seq=seq).values(kept_at=now)).rowcount:
        connection.execute(insert(papers).values(digest=digest, seq=seq, kept_at=now, content=content))


def _piece(connection: Connection, digest: str, seq: int) -> bytes | None:
    piece: bytes | None = connection.scalar(select(_PAPERS.content).filter_by(digest=digest, seq=seq))
    return piece

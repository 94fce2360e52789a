"""The files that runs make. They are in the store, so that they go when their run does."""

from dataclasses import dataclass

from sqlalchemy import insert, select

from agent_reach.contracts.file import File
from agent_reach.contracts.plan import new_id
from agent_reach.errors import NoSuchRunError
from agent_reach.store import tables
from agent_reach.store.database import Database

MOST_BYTES = 20_000_000


@dataclass(frozen=True)
class StoredFile:
    file: File
    run_id: str
    content: bytes


class FileStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(self, run_id: str, name: str, content: bytes, media_type: str) -> File:
        if len(content) > MOST_BYTES:
            raise ValueError(f"{name} has {len(content):,} bytes, and a file may have {MOST_BYTES:,}")
        file = File(file_id=new_id(), name=name, media_type=media_type)
        statement = insert(tables.files).values(**dict(file), run_id=run_id, content=content)
        await self._database.write(lambda connection: connection.execute(statement))
        return file

    async def get(self, file_id: str) -> StoredFile:
        query = select(tables.files).where(tables.files.c.file_id == file_id)
        if (row := await self._database.read(lambda connection: connection.execute(query).first())) is None:
            raise NoSuchRunError(f"There is no file {file_id!r}. A result's `files` lists those of its run.")
        return StoredFile(File(file_id=file_id, name=row.name, media_type=row.media_type), row.run_id, row.content)

"""The documents that were uploaded to any of the servers that share the store."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import JSON, Column, Connection, LargeBinary, String, Table, delete, insert, select

from agent_reach.contracts.knowledge import DEFAULT_COLLECTION
from agent_reach.contracts.plan import new_id
from agent_reach.store.database import Database, lock
from agent_reach.store.tables import Words, metadata

uploads = Table(
    "uploads",
    metadata,
    Column("name", Words, primary_key=True),
    Column("collection", Words, nullable=False),
    Column("digest", String(64)),
    Column("content", LargeBinary),
)
collections = Table(
    "collections",
    metadata,
    Column("name", Words, primary_key=True),
    Column("roles", JSON, nullable=False),
    Column("stamp", String(64), nullable=False),
)
_UPLOADS, _COLLECTIONS = uploads.c, collections.c
_STAMPS = select(_COLLECTIONS.stamp)


@dataclass(frozen=True)
class Upload:
    name: str
    collection: str
    digest: str | None
    """`None` once it has been deleted."""


@dataclass(frozen=True)
class Shelf:
    """As of one moment."""

    stamps: frozenset[str]
    roles: dict[str, list[str]]
    uploads: list[Upload]


@dataclass(frozen=True)
class UploadStore:
    database: Database

    async def stamps(self) -> frozenset[str]:
        """They differ after any change, even from those that a restored backup has undone."""
        return await self.database.read(lambda connection: frozenset(connection.scalars(_STAMPS)))

    async def shelf(self) -> Shelf:
        def work(connection: Connection) -> Shelf:
            while True:
                groups = connection.execute(select(collections)).all()
                listed = connection.execute(select(_UPLOADS.name, _UPLOADS.collection, _UPLOADS.digest)).all()
                if (stamps := frozenset(connection.scalars(_STAMPS))) == {one.stamp for one in groups}:
                    return Shelf(stamps, {one.name: one.roles for one in groups}, [Upload(*row) for row in listed])

        return await self.database.read(work)

    async def content(self, upload: Upload) -> bytes | None:
        """`None` if it has been replaced or deleted since."""
        query = select(_UPLOADS.content).where(_UPLOADS.name == upload.name, _UPLOADS.digest == upload.digest)
        content: bytes | None = await self.database.read(lambda connection: connection.scalar(query))
        return content

    async def put(self, name: str, content: bytes | None, collection: str | None, roles: Sequence[str] | None) -> str:
        return await self.database.write(lambda connection: put(connection, name, content, collection, roles))

    async def restrict_if_open(self, collection: str, roles: Sequence[str]) -> None:
        def work(connection: Connection) -> None:
            lock(connection, "uploads")
            _stamp(connection, collection, _roles(connection, collection) or roles)

        await self.database.write(work)


def put(
    connection: Connection, name: str, content: bytes | None, collection: str | None, roles: Sequence[str] | None
) -> str:
    """Gives its collection. With no `content` it is deleted, and a row is left that tells every server so."""
    lock(connection, "uploads")
    before = connection.execute(
        delete(uploads).where(_UPLOADS.name == name).returning(_UPLOADS.collection, _UPLOADS.digest)
    ).first()
    collection = collection or (before.collection if before and before.digest else DEFAULT_COLLECTION)
    digest = None if content is None else hashlib.sha256(content).hexdigest()
    connection.execute(insert(uploads).values(name=name, collection=collection, digest=digest, content=content))
    _stamp(connection, collection, _roles(connection, collection) if roles is None else roles)
    return collection


def _roles(connection: Connection, collection: str) -> list[str]:
    return connection.scalar(select(_COLLECTIONS.roles).where(_COLLECTIONS.name == collection)) or []


def _stamp(connection: Connection, collection: str, roles: Sequence[str]) -> None:
    connection.execute(delete(collections).where(_COLLECTIONS.name == collection))
    connection.execute(insert(collections).values(name=collection, roles=sorted(set(roles)), stamp=new_id()))

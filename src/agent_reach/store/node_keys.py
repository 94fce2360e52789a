"""The keys with which nodes behind the broker sign: the digests of their tokens."""

from sqlalchemy import select

from agent_reach.store import tables
from agent_reach.store.database import Database

_TOKENS = tables.tokens.c


async def key_beginning(database: Database, key_id: str) -> str | None:
    query = select(_TOKENS.digest).where(_TOKENS.digest.startswith(key_id), _TOKENS.parent_id.is_(None))
    key: str | None = await database.read(lambda connection: connection.scalar(query))
    return key

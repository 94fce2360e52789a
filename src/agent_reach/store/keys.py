"""Random keys that every server must have in common, since one may open what another has sealed."""

from secrets import token_bytes

from sqlalchemy import Column, Connection, LargeBinary, String, Table, insert, select

from agent_reach.store.database import Database
from agent_reach.store.tables import metadata

keys = Table(
    "keys", metadata, Column("purpose", String(64), primary_key=True), Column("key", LargeBinary, nullable=False)
)


async def key_for(database: Database, purpose: str) -> bytes:
    """Made at first need."""

    def work(connection: Connection) -> bytes:
        key: bytes | None = connection.scalar(select(keys.c.key).where(keys.c.purpose == purpose))
        if key is None:
            connection.execute(insert(keys).values(purpose=purpose, key=(key := token_bytes(32))))
        return key

    return await database.write(work)

"""Which agents' nodes are connected to which server. A row counts while its server's lease lasts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sqlalchemy import Column, Connection, String, Table, Text, delete, func, insert, select, tuple_, update

from agent_reach.store.database import Database, lock
from agent_reach.store.tables import Moment, Words, leases, metadata

peers = Table(
    "peers",
    metadata,
    Column("owner", String(64), primary_key=True),
    Column("agent_id", Words, primary_key=True),
    Column("url", Text, nullable=False),
    Column("secret", String(64), nullable=False),
    Column("digest", String(64), nullable=False),
    Column("manifest", Text, nullable=False),
    Column("since", Moment, nullable=False),
)
_PEERS = peers.c
_HELD = (
    select(_PEERS.owner, _PEERS.url, _PEERS.secret, _PEERS.agent_id, _PEERS.digest)
    .join(leases, leases.c.owner == _PEERS.owner)
    .where(leases.c.ends_at > func.now())
    .order_by(_PEERS.since)
)


@dataclass(frozen=True)
class Address:
    owner: str
    url: str
    secret: str = field(repr=False)
    """Opens that server's relay, and no other's."""


@dataclass(frozen=True)
class Holding:
    address: Address
    agent_id: str
    digest: str
    """Of the manifest."""


@dataclass(frozen=True)
class PeerStore:
    database: Database

    async def publish(self, address: Address, manifests: Mapping[tuple[str, str], str]) -> None:
        """All that the server holds, by agent and digest. What it held already keeps its age."""
        its, named = _PEERS.owner == address.owner, tuple_(_PEERS.agent_id, _PEERS.digest)
        place = {"owner": address.owner, "url": address.url, "secret": address.secret}

        def work(connection: Connection) -> None:
            lock(connection, "peers")
            connection.execute(delete(peers).where(_PEERS.owner.not_in(select(leases.c.owner))))
            connection.execute(delete(peers).where(its, named.not_in(list(manifests))))
            kept = set(connection.scalars(update(peers).where(its).values(place).returning(_PEERS.agent_id)))
            for (agent_id, digest), manifest in manifests.items():
                if agent_id not in kept:
                    row = {"agent_id": agent_id, "digest": digest, "manifest": manifest, "since": func.now()}
                    connection.execute(insert(peers).values(**place, **row))

        await self.database.write(work)

    async def holdings(self) -> list[Holding]:
        """Oldest first."""
        rows = await self.database.read(lambda connection: connection.execute(_HELD).all())
        return [Holding(Address(row.owner, row.url, row.secret), row.agent_id, row.digest) for row in rows]

    async def manifests(self, digests: Collection[str]) -> dict[str, str]:
        query = select(_PEERS.digest, _PEERS.manifest).where(_PEERS.digest.in_(list(digests))).distinct()
        return await self.database.read(lambda connection: {row[0]: row[1] for row in connection.execute(query)})

"""Regulations by name and version, and a search of their clauses."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from sqlalchemy import Column, Connection, Integer, String, Table, Text, func, insert, select

from agent_reach.contracts.compliance import Regulation, Requirement
from agent_reach.contracts.model import Model
from agent_reach.errors import NoSuchRunError
from agent_reach.language.text import fold
from agent_reach.store.database import Database, lock
from agent_reach.store.tables import Words, metadata

MAX_FOUND = 200
_MOST_WORDS = 50

regulations = Table(
    "regulations",
    metadata,
    Column("name", Words, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("content", String(64), nullable=False),
    Column("record", Text, nullable=False),
)
clauses = Table(
    "regulation_clauses",
    metadata,
    Column("name", Words, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("clause_id", Words, nullable=False),
    Column("text", Words, nullable=False),
    Column("folded", Words, nullable=False),
)
_KEPT, _CLAUSES = regulations.c, clauses.c


class Found(Model):
    name: str
    version: int
    """The latest that has the clause in these words."""
    clause_id: str
    text: str


@dataclass(frozen=True)
class RegulationStore:
    database: Database

    async def keep(self, regulation: Regulation) -> Regulation:
        """The same file, read into the same requirements, is the version that it was before."""
        name = regulation.name
        content = sha256(regulation.model_dump_json(exclude={"version", "read_by"}).encode()).hexdigest()
        rows = list(_searchable(regulation))

        def work(connection: Connection) -> Regulation:
            lock(connection, "regulation", name)
            if record := connection.scalar(select(_KEPT.record).filter_by(name=name, content=content)):
                return Regulation.model_validate_json(record)
            version = (connection.scalar(select(func.max(_KEPT.version)).where(_KEPT.name == name)) or 0) + 1
            kept, key = regulation.model_copy(update={"version": version}), {"name": name, "version": version}
            connection.execute(insert(regulations).values(content=content, record=kept.model_dump_json(), **key))
            if rows:
                connection.execute(insert(clauses), [row | key for row in rows])
            return kept

        return await self.database.write(work)

    async def get(self, name: str, version: int | None = None) -> Regulation:
        """The latest, unless a version is given."""

        def work(connection: Connection) -> Regulation:
            versions = set(connection.scalars(select(_KEPT.version).filter_by(name=name)))
            if not versions:
                raise NoSuchRunError(f"There is no regulation {name[:100]!r}.")
            if version is not None and version not in versions:
                raise NoSuchRunError(
                    f"The regulation {name!r} has no version {version}; its latest is {max(versions)}."
                )
            query = select(_KEPT.record).filter_by(name=name, version=version or max(versions))
            return Regulation.model_validate_json(connection.execute(query).scalar_one())

        return await self.database.read(work)

    async def all(self) -> list[Regulation]:
        """Every version, by name and then from the first."""
        query = select(_KEPT.record).order_by(_KEPT.name, _KEPT.version)
        return await self.database.read(lambda on: list(map(Regulation.model_validate_json, on.scalars(query))))

    async def search(self, words: str) -> list[Found]:
        """The clauses that have every word, in their text or in their labels, which are in both languages."""
        if not (wanted := fold(words).split()[:_MOST_WORDS]):
            return []
        same, version = (_CLAUSES.name, _CLAUSES.clause_id, _CLAUSES.text), func.max(_CLAUSES.version).label("version")
        query = (
            select(*same, version)
            .where(*(_CLAUSES.folded.contains(word[:1000], autoescape=True) for word in wanted))
            .group_by(*same)
            .order_by(_CLAUSES.name, version.desc(), func.max(_CLAUSES.position))
            .limit(MAX_FOUND)
        )
        return await self.database.read(lambda on: [Found(**row) for row in on.execute(query).mappings()])


def _searchable(regulation: Regulation) -> Iterator[dict[str, object]]:
    by_clause: dict[str, list[Requirement]] = defaultdict(list)
    for requirement in regulation.requirements:
        by_clause[requirement.clause_id].append(requirement)
    for position, (clause_id, own) in enumerate(by_clause.items()):
        text = "\n".join(dict.fromkeys(one.clause_text or one.required_element for one in own))
        names = [name for one in own for name in (one.required_element, one.kind or "", *one.labels)]
        folded = fold("\n".join([regulation.name, clause_id, text, *names]))
        yield {"position": position, "clause_id": clause_id, "text": text, "folded": folded}

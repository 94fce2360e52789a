"""A database that is open to free queries: its two tools, and the schema that they share."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from time import monotonic

from sqlalchemy.exc import DBAPIError

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.settings import Limits
from agent_reach.gateway.redaction import presentable
from agent_reach.gateway.sql.access import ANY, Access, Sight, misnamed, sight_of
from agent_reach.gateway.sql.audit import writing_rights
from agent_reach.gateway.sql.briefing import annotated, described, fitted
from agent_reach.gateway.sql.catalog import Catalog, Relation, read_catalog
from agent_reach.gateway.sql.categories import SAMPLE_ROWS, categories
from agent_reach.gateway.sql.confinement import read_rows
from agent_reach.gateway.sql.database import Database
from agent_reach.gateway.sql.guard import guarded
from agent_reach.gateway.sql.relevance import Likeness, ranked, terms
from agent_reach.gateway.sql.transaction import Transaction
from agent_reach.gateway.sql.wording import RefusedError, WriteError
from agent_reach.gateway.tool import PATIENCE, Call, Connector, ToolError
from agent_reach.threads import detached

DIALECTS = {"sqlite": "sqlite", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}

_CATALOG_S = 300
_CATALOG_ROWS = 1_000_000
_CHECK_S = 10
_QUERIES_SHOWN, _RIGHTS_SHOWN = 3, 3


@dataclass
class Explorer:
    name: str
    database: Database
    access: Access
    notes: Mapping[str, str]
    _catalog: Catalog | None = None
    _read_at: float = 0
    _values: dict[Relation, Relation] = field(default_factory=dict)

    async def sight(self, call: Call) -> Sight:
        """Raises `ToolError`."""
        if self._catalog is None or monotonic() - self._read_at > _CATALOG_S:
            self._catalog = await self.database.transact(self._read, rows=_CATALOG_ROWS, timeout_s=call.timeout_s)
            self._read_at, self._values = monotonic(), {}
        return sight_of(self._catalog, self.access, call.user.roles if call.user else ())

    async def with_values(self, relations: Sequence[Relation], timeout_s: float) -> list[Relation]:
        known = self._values

        def sample(transaction: Transaction) -> None:
            for relation in missing:
                known[relation] = relation
                try:
                    found = categories(transaction.connection, relation)
                except DBAPIError:  # the account may not read this one
                    transaction.begin()
                    continue
                columns = (replace(one, values=found.get(one.name, one.values)) for one in relation.columns)
                known[relation] = replace(relation, columns=tuple(columns))

        if missing := [relation for relation in relations if relation not in known]:
            await self.database.transact(sample, rows=SAMPLE_ROWS, timeout_s=timeout_s)
        return [known.get(relation, relation) for relation in relations]

    def _read(self, transaction: Transaction) -> Catalog:
        if rights := writing_rights(transaction.connection):
            raise ToolError(
                f"free queries need an account that can only read, and that of the database {self.name!r} has "
                f"{', '.join(rights[:_RIGHTS_SHOWN])}; give its `read_url` an account with only SELECT",
                fault="request",
            )
        catalog = read_catalog(transaction.connection, DIALECTS[self.database.backend])
        if fault := next(misnamed(catalog, self.access), None):
            raise ToolError(f"the agent's file does not fit the database {self.name!r}: {fault}", fault="request")
        return annotated(catalog, self.notes)


@dataclass(frozen=True)
class _Exploring(Connector):
    explorer: Explorer

    def secrets(self) -> Iterable[str]:
        return self.explorer.database.secrets

    def definition(self) -> object:
        return self.explorer.database.address


@dataclass(frozen=True)
class SchemaConnector(_Exploring):
    queries: Sequence[Mapping[str, str]]
    """Each a `question` with its `sql`."""
    most_chars: int
    alike: Likeness

    async def send(self, call: Call) -> Reply:
        sight, question = await self.explorer.sight(call), call.arguments["question"]
        dialect = sight.catalog.dialect
        picked = await detached(partial(self._picked, sight, question))
        sampled = await self.explorer.with_values(picked, call.timeout_s)
        if _chars(sampled, dialect) > self.most_chars:
            sampled = fitted(sampled, dialect, question, self.most_chars)
        return Reply.ok(
            {
                "dialect": dialect,
                "tables": [described(relation, dialect) for relation in sampled],
                "notes": self.explorer.notes.get(ANY, ""),
                "queries": self._worked(sight, question),
            }
        )

    async def warnings(self, *, writes: bool) -> list[str]:
        try:
            async with asyncio.timeout(_CHECK_S):
                catalog = (await self.explorer.sight(Call({}, _CHECK_S))).catalog
        except (ToolError, TimeoutError) as error:
            cause = presentable(str(error), self.secrets()) or f"no answer in {_CHECK_S} s"
            return [f"execute_sql cannot be used: {cause}"]
        known = {f"{name}.{column}" for name, table in catalog.relations.items() for column in table.column_names}
        stray = self.explorer.notes.keys() - {ANY, *catalog.relations, *known}
        return [f"notes: there is no table or column {name!r}; correct the key" for name in sorted(stray)]

    def _picked(self, sight: Sight, question: str) -> list[Relation]:
        relations, dialect = sight.relations, sight.catalog.dialect
        # Half as much again is kept for the values of categories.
        if (chars := _chars(relations.values(), dialect)) <= self.most_chars * 2 // 3:
            return list(relations.values())
        order = ranked(question, relations, self.alike)
        if chars <= self.most_chars:
            order += [name for name in relations if name not in order]
        return fitted((relations[name] for name in order), dialect, question, self.most_chars)

    def _worked(self, sight: Sight, question: str) -> list[dict[str, str]]:
        """The nearest of those that this user could run."""
        asked, shown = terms(question), list[dict[str, str]]()
        for query in sorted(self.queries, key=lambda one: -len(terms(one["question"]) & asked)):
            with suppress(RefusedError):
                guarded(query["sql"], sight)
                shown.append(dict(query))
            if len(shown) == _QUERIES_SHOWN:
                break
        return shown


@dataclass(frozen=True)
class QueryConnector(_Exploring):
    limits: Limits

    async def send(self, call: Call) -> Reply:
        started, sight = monotonic(), await self.explorer.sight(call)
        try:
            sql = guarded(call.arguments["sql"], sight)
        except WriteError as error:
            return Reply.decline(str(error))
        except RefusedError as error:
            raise ToolError(str(error), fault="request") from None
        most = max(self.limits.sql_rows, self.limits.analysis_rows if call.whole else 0)
        # It gives up just before its caller, who would send the same slow query again.
        time_s = (call.timeout_s - (monotonic() - started)) * PATIENCE
        try:
            async with asyncio.timeout(time_s):
                rows, truncated = await self.explorer.database.transact(
                    lambda open_: read_rows(open_.connection, sql, sight, most), rows=most, timeout_s=call.timeout_s
                )
        except TimeoutError:
            raise ToolError(f"the query was stopped after {time_s:.3g} s; make it cheaper", fault="request") from None
        return Reply.ok({"rows": rows, "truncated": truncated, "sql": sql})


def _chars(relations: Iterable[Relation], dialect: str) -> int:
    return sum(len(described(relation, dialect)) + 1 for relation in relations)

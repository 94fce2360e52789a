"""`builtin: sqler`."""

from functools import partial
from typing import Any, Literal

from pydantic import Field, field_validator

from agent_reach.agents.sqler import Sqler, turned_off
from agent_reach.contracts.model import Declared
from agent_reach.contracts.skill import OpenEnded
from agent_reach.gateway.sql.access import ANY, EVERYTHING, Access, Grant
from agent_reach.gateway.sql.explorer import DIALECTS, Explorer, QueryConnector, SchemaConnector
from agent_reach.gateway.sql.relevance import likeness
from agent_reach.gateway.tool import Connector, Tool
from agent_reach.project.builtins.base import Builtin, BuiltinFile, taking
from agent_reach.project.tool_types.base import Site

_SCHEMA_S = 60
"""The first look at a large schema also encodes the names of its tables."""


class WorkedQuery(Declared):
    question: str = Field(min_length=1)
    sql: str = Field(min_length=1)


class AllExcept(Declared):
    but: list[str] = Field(alias="except")


class SqlerFile(BuiltinFile):
    database: str
    execute_sql: bool = False
    access: dict[str, dict[str, Literal["*"] | list[str] | AllExcept]] | None = None
    notes: dict[str, str] = {}
    queries: list[WorkedQuery] = []
    repairs: int = Field(default=2, ge=0, le=5)
    schema_chars: int = Field(default=5000, ge=500)

    @field_validator("notes", mode="before")
    @classmethod
    def _general(cls, data: Any) -> Any:
        return {ANY: data} if isinstance(data, str) else data

    def build(self, site: Site) -> Builtin | None:
        if not (database := site.resources.databases.find(self.database, site.place, "database")):
            return None
        skill = self.skill(OpenEnded(results="optional"))
        if not self.execute_sql:
            return Builtin(skill, partial(turned_off, site.place.file))
        if database.backend not in DIALECTS:
            site.place.fault("execute_sql", "works on SQLite, PostgreSQL, MySQL and MariaDB only; use templates")
            return None
        explorer = Explorer(self.database, database, self._access(), self.notes)
        alike = partial(likeness, site.resources.settings.router_model)
        schema = SchemaConnector(explorer, [query.model_dump() for query in self.queries], self.schema_chars, alike)
        query, query_s = QueryConnector(explorer, site.limits), site.limits.tool_timeout_s
        tools = [
            self._tool("describe_schema", "List the tables that a question needs", "question", schema, _SCHEMA_S),
            self._tool("execute_sql", "Run one SELECT statement", "sql", query, query_s),
        ]
        return Builtin(skill, Sqler(self.repairs).answer, tools)

    def _tool(self, name: str, description: str, argument: str, connector: Connector, timeout_s: float) -> Tool:
        skill = self.tool_skill(name, description, taking(argument, {"type": "string"}))
        return Tool(skill, connector, timeout_s)

    def _access(self) -> Access:
        if self.access is None:
            return EVERYTHING
        return {role: {name: _grant(entry) for name, entry in tables.items()} for role, tables in self.access.items()}


def _grant(entry: str | list[str] | AllExcept) -> Grant:
    if isinstance(entry, AllExcept):
        return Grant(but=tuple(entry.but))
    return Grant(only=tuple(entry)) if isinstance(entry, list) else Grant()

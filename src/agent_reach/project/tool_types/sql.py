"""`tool_type: sql`."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from agent_reach.contracts.model import Declared
from agent_reach.contracts.schema import fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.sql import schemas
from agent_reach.gateway.sql.connector import SqlConnector
from agent_reach.gateway.sql.script import Count, Script, Step
from agent_reach.gateway.sql.statement import parse_statement
from agent_reach.gateway.tool import Connector
from agent_reach.project.findings import Place
from agent_reach.project.tool_types.base import Site, ToolFile


class StatementEntry(Declared):
    """A bare string stands for `{sql: that string}`."""

    sql: str
    affects: Count | None = None
    message: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, data: Any) -> Any:
        return {"sql": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _message_has_a_cause(self) -> Self:
        if self.message and not self.affects:
            raise ValueError("`message` is said when `affects` is missed; add `affects`")
        return self


class SqlToolFile(ToolFile):
    database: str
    sql: list[StatementEntry] = Field(min_length=1)
    returns: Literal["one", "many"] = "many"

    @field_validator("sql", mode="before")
    @classmethod
    def _listed(cls, data: Any) -> Any:
        return [data] if isinstance(data, str | dict) else data

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        place = site.place
        database = site.resources.databases.find(self.database, place, "database")
        if not database or not (script := self._script(database.backend, place)):
            return None
        if script.writes and self.effect == "read":
            place.fault("effect", "the statement changes data, so it is no read; write `effect: write`")
        effect, one = self.effect or ("write" if script.writes else "read"), self.returns == "one"
        if effect == "read" and (len(self.sql) > 1 or self.sql[0].affects):
            place.fault("sql", "only a write takes several statements or `affects`; write one SELECT")
        # The key table holds each reply, which an output that is not kept must stay out of.
        opted_out = not self.keep or ("idempotent" in self.model_fields_set and not self.idempotent)
        receipts = database.receipts if effect == "write" and not opted_out else None
        with place.checking("sql"):
            skill = self.skill(
                input_schema=schemas.input_schema(script.parameters, self.input_schema, short=site.short),
                output_schema=schemas.output_schema(script.statement, self.output_schema, one=one),
                effect=effect,
                idempotent=self.idempotent or receipts is not None,
            )
            fields, rows, whole = fields_of(skill.input_schema), site.limits.sql_rows, site.limits.analysis_rows
            return SqlConnector(self.name, self.database, database, script, fields, one, rows, receipts, whole), skill
        return None

    def _script(self, backend: str, place: Place) -> Script | None:
        steps = []
        for index, entry in enumerate(self.sql):
            with place.checking(f"sql.{index}" if len(self.sql) > 1 else "sql"):
                steps.append(Step(parse_statement(entry.sql, backend), entry.affects, entry.message))
        return Script(tuple(steps)) if len(steps) == len(self.sql) else None

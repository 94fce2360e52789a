"""`tool_type: sql`."""

from typing import Literal

from agent_reach.contracts.skill import Skill
from agent_reach.gateway.sql import schemas
from agent_reach.gateway.sql.connector import SqlConnector
from agent_reach.gateway.sql.statement import parse_statement
from agent_reach.gateway.tool import Connector
from agent_reach.project.tool_types.base import Site, ToolFile


class SqlToolFile(ToolFile):
    database: str
    sql: str
    returns: Literal["one", "many"] = "many"

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        place, resources = site.place, site.resources
        if not (database := resources.databases.find(self.database, place, "database")):
            return None
        one = self.returns == "one"
        with place.checking("sql"):
            statement = parse_statement(self.sql, database.backend)
            if statement.writes and self.effect == "read":
                place.fault("effect", "the statement changes data, so it is no read; write `effect: write`")
            skill = self.skill(
                input_schema=schemas.input_schema(statement, self.input_schema, short=site.short),
                output_schema=schemas.output_schema(statement, self.output_schema, one=one),
                effect=self.effect or ("write" if statement.writes else "read"),
            )
            return SqlConnector(database, statement, one, resources.settings.limits.sql_rows), skill
        return None

"""`config/tools/*`: one tool in each file."""

import re
from abc import abstractmethod
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from agent_reach.contracts.model import Declared
from agent_reach.contracts.schema import is_short
from agent_reach.contracts.settings import RetryPolicy
from agent_reach.contracts.skill import Name, Skill
from agent_reach.errors import suggest
from agent_reach.gateway.http.connector import HttpConnector, Method
from agent_reach.gateway.http.credentials import Authorization, AuthType, authorize
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.gateway.sql import schemas
from agent_reach.gateway.sql.connector import SqlConnector
from agent_reach.gateway.sql.statement import parse_statement
from agent_reach.gateway.tool import Connector, Tool, declare
from agent_reach.project.findings import Place
from agent_reach.project.inert import drop_inert
from agent_reach.project.known_values import depend_on_sources
from agent_reach.project.resources import Resources
from agent_reach.project.skills import DeclaredSkill, check_skill

_WORD_BREAK = re.compile(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])")


class ToolFile(Skill):
    name: Name = Field(alias="tool_id")
    description: str = ""
    tool_type: str
    action: str | None = None
    timeout_ms: int | None = Field(default=None, gt=0)
    retry_policy: RetryPolicy | None = None

    @abstractmethod
    def connect(self, place: Place, resources: Resources, *, short: bool) -> tuple[Connector, Skill] | None:
        """The connector, and the skill as the target completes it; `None` once a fault is recorded."""

    def skill(self, **derived: Any) -> Skill:
        fields = {name: getattr(self, name) for name in Skill.model_fields}
        fields["description"] = self.description or _WORD_BREAK.sub(" ", self.name).lower().strip()
        return Skill.model_construct(**(fields | derived))


class SqlToolFile(ToolFile):
    database: str
    sql: str
    returns: Literal["one", "many"] = "many"

    def connect(self, place: Place, resources: Resources, *, short: bool) -> tuple[Connector, Skill] | None:
        if not (database := resources.databases.find(self.database, place, "database")):
            return None
        one = self.returns == "one"
        with place.checking("sql"):
            statement = parse_statement(self.sql, database.backend)
            if statement.writes and self.effect == "read":
                place.fault("effect", "the statement changes data, so it is no read; write `effect: write`")
            skill = self.skill(
                input_schema=schemas.input_schema(statement, self.input_schema, short=short),
                output_schema=schemas.output_schema(statement, self.output_schema, one=one),
                effect=self.effect or ("write" if statement.writes else "read"),
            )
            return SqlConnector(database, statement, one, resources.settings.limits.sql_rows), skill
        return None


class Auth(Declared):
    type: AuthType
    credential: str

    def resolve(self, place: Place, resources: Resources) -> Authorization:
        if credential := resources.credentials.find(self.credential, place, "auth.credential"):
            with place.checking("auth"):
                return authorize(self.type, credential)
        return Authorization()


class ApiToolFile(ToolFile):
    endpoint: str
    method: Annotated[Method, BeforeValidator(lambda name: str(name).upper())] = "GET"
    auth: Auth | None = None

    def connect(self, place: Place, resources: Resources, *, short: bool) -> tuple[Connector, Skill] | None:
        authorization = self.auth.resolve(place, resources) if self.auth else Authorization()
        with place.checking("endpoint"):
            endpoint = Endpoint.parse(self.endpoint)
            inputs = declare(self.input_schema, endpoint.parameters, required=True)
            skill = self.skill(
                input_schema=inputs if self.input_schema else inputs | {"additionalProperties": True},
                effect=self.effect or ("read" if self.method in ("GET", "HEAD") else "write"),
            )
            secrets = (*authorization.secrets, *endpoint.keys)
            return HttpConnector(resources.http, self.method, endpoint, authorization, secrets), skill
        return None


_TOOL_TYPES: dict[str, type[ToolFile]] = {"sql": SqlToolFile, "api": ApiToolFile}


def load_tool(document: dict[str, Any], place: Place, resources: Resources) -> DeclaredSkill | None:
    """`None` when the tool is at fault or lacks something, which `place` then records."""
    unresolved = bool(place.lacks)
    drop_inert("tool", document, place)
    _depend(document, place, resources)
    if unresolved or not (model := _model(document, place)) or not (file := place.validate(model, document)):
        return None
    connected = file.connect(place, resources, short=is_short(document.get("input_schema") or {}))
    lookups = check_skill(connected[1] if connected else file.skill(), place, resources)
    if not connected:
        return None
    connector, skill = connected
    timeout_s = file.timeout_ms / 1000 if file.timeout_ms else resources.settings.limits.tool_timeout_s
    return DeclaredSkill(skill, lookups, Tool(skill, connector, timeout_s, file.retry_policy), file.action)


def _depend(document: dict[str, Any], place: Place, resources: Resources) -> None:
    resources.databases.depend(document.get("database"), place)
    if isinstance(auth := document.get("auth"), dict):
        resources.credentials.depend(auth.get("credential"), place)
    depend_on_sources(document, place, resources)


def _model(document: dict[str, Any], place: Place) -> type[ToolFile] | None:
    if (kind := document.get("tool_type")) is None:
        place.fault("tool_type", f"is required; {suggest('', _TOOL_TYPES)}")
        place.check_keys(document, *_TOOL_TYPES.values())
    elif str(kind) not in _TOOL_TYPES:
        place.fault("tool_type", f"unknown type {kind!r}: {suggest(str(kind), _TOOL_TYPES)}")
    return _TOOL_TYPES.get(str(kind))

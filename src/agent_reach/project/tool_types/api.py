"""`tool_type: api`."""

from typing import Annotated

from pydantic import BeforeValidator

from agent_reach.contracts.model import Declared
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.http.connector import HttpConnector, Method
from agent_reach.gateway.http.credentials import Authorization, AuthType, authorize
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.gateway.tool import Connector, declare
from agent_reach.project.findings import Place
from agent_reach.project.resources import Resources
from agent_reach.project.tool_types.base import Site, ToolFile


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

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        place, resources = site.place, site.resources
        authorization = self.auth.resolve(place, resources) if self.auth else Authorization()
        with place.checking("endpoint"):
            endpoint = Endpoint.parse(self.endpoint)
            inputs = declare(self.input_schema, endpoint.parameters, required=True)
            skill = self.skill(
                input_schema=inputs if self.input_schema else inputs | {"additionalProperties": True},
                effect=self.effect or ("read" if self.method in ("GET", "HEAD") else "write"),
            )
            return HttpConnector(resources.http, self.method, endpoint, authorization), skill
        return None

"""`tool_type: api`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.http.connector import HttpConnector, Method
from agent_reach.gateway.http.endpoint import PARAMETER, Endpoint
from agent_reach.gateway.http.layout import FORM, JSON, Layout
from agent_reach.gateway.tool import Connector, declare
from agent_reach.project.findings import Place
from agent_reach.project.tool_types.base import Site, ToolFile
from agent_reach.project.web_api import WebApi, paged


class ApiToolFile(ToolFile, WebApi):
    endpoint: str
    method: Annotated[Method, BeforeValidator(lambda name: str(name).upper())] = "GET"
    query: list[str] = []
    body: Literal["json", "form"] | None = None

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        place = site.place
        service = self.service(place, site.resources)
        effect = self.effect or ("read" if self.method in ("GET", "HEAD") else "write")
        if self.body and self.method in ("GET", "HEAD"):
            place.fault("body", f"a {self.method} has none; remove it, or set `method`")
        if self.paging and effect != "read":
            place.fault("paging", "only a read is paged; add `effect: read` if this changes nothing")
        with place.checking("endpoint"):
            endpoint = Endpoint.parse(self.endpoint)
            skill = self.skill(
                input_schema=self._inputs(endpoint, place),
                output_schema=paged(self.output_schema) if self.paging else self.output_schema,
                effect=effect,
            )
            return HttpConnector(service, self.method, endpoint, self._layout(), self.paging), skill
        return None

    def _inputs(self, endpoint: Endpoint, place: Place) -> Schema:
        counter = self.paging.argument if self.paging else None
        named = {
            "headers": PARAMETER.findall(" ".join(self.headers.values())),
            "query": [name for name in self.query if name != counter],
        }
        fields = {name: Schema() for name in (*endpoint.parameters, *named["headers"], *named["query"])}
        schema = self.input_schema or {"type": "object", "properties": fields, "additionalProperties": True}
        for key, names in named.items():
            with place.checking(key):
                declare(schema, names, required=False)
        if counter in fields_of(schema):
            place.fault("paging", f"it sets {counter!r} itself; remove that from input_schema and endpoint")
        return declare(schema, endpoint.parameters, required=True)

    def _layout(self) -> Layout:
        has_body = self.body or self.method not in ("GET", "HEAD", "DELETE")
        media_type = FORM if self.body == "form" else JSON
        return Layout(dict.fromkeys(self.query), media_type=media_type, rest="body" if has_body else "query")

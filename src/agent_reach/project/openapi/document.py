"""An agent's `openapi`: each operation of the document as a tool."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import get_args

from agent_reach.gateway.http.connector import HttpConnector, Method
from agent_reach.gateway.http.endpoint import PARAMETER, Endpoint
from agent_reach.gateway.tool import Tool
from agent_reach.project.findings import Place
from agent_reach.project.openapi.operations import Operation, UnsupportedError
from agent_reach.project.openapi.references import Node
from agent_reach.project.resources import Resources
from agent_reach.project.skills import DeclaredSkill
from agent_reach.project.web_api import WebApi


def load_operations(
    file: str, base_url: str | None, api: WebApi, agent: Place, resources: Resources
) -> list[DeclaredSkill]:
    place, service = Place(agent.findings, file), api.service(agent, resources)
    for header in (name for name, text in api.headers.items() if PARAMETER.search(text)):
        agent.fault(f"headers.{header}", "takes no {argument} here; declare it as a parameter in the document")
    if (root := _open(file, agent, place)) is None:
        return []
    base = None
    with agent.checking("base_url"):
        base = Endpoint.fixed(base_url or _server(root, file))
    filled = service.authorizer.fills | {name.lower() for name in api.headers}
    any_paged = False
    declared: dict[str, DeclaredSkill] = {}
    for operation in _operations(root, place):
        where = f"paths.{operation.path}.{operation.method.lower()}"
        names = (f"{operation.name}_{number}" if number > 1 else operation.name for number in count(1))
        if (name := next(name for name in names if name not in declared)) != operation.name:
            place.notice(where, f"the name {operation.name!r} is taken, so this operation is offered as {name!r}")
        try:
            with place.checking(where):
                paging = operation.paging(api.paging, service.reading.data)
                skill, layout = operation.declare(name, filled, service.reading.data, paging)
                any_paged |= paging is not None
                if base:
                    own = Endpoint.parse(f"{base.origin}{base.path.rstrip('/')}/{operation.path.lstrip('/')}")
                    endpoint = replace(own, query="&".join(filter(None, (base.query, own.query))))
                    connector = HttpConnector(service, operation.method, endpoint, layout, paging)
                    tool = Tool(skill, connector, resources.settings.limits.tool_timeout_s)
                    declared[name] = DeclaredSkill(skill, [], tool)
        except UnsupportedError as error:
            place.notice(where, f"{name!r} is not offered, because {error}")
    if api.paging and not any_paged:
        taking = f" and takes {api.paging.argument!r} in its query" if api.paging.argument else ""
        agent.fault("paging", f"no GET operation gives a list{taking}; check `parameter` and `items`")
    return list(declared.values())


def _open(file: str, agent: Place, place: Place) -> Node | None:
    path = (agent.findings.root / file).resolve()
    if not path.is_file():
        agent.fault("openapi", f"there is no file {file!r}; save the document in the project, and give its path there")
        return None
    with place.checking(""):
        root = Node.open(path)
        if not str(root.fields.get("openapi")).startswith("3"):
            remedy = "convert it from Swagger 2" if "swagger" in root.fields else "begin it with `openapi: 3.1.0`"
            place.fault("openapi", f"the document must be OpenAPI 3.0 or 3.1; {remedy}")
        elif not root["paths"].fields:
            place.fault("paths", "there are no operations; list each under its path, as in `/orders: {get: ...}`")
        else:
            return root
    return None


def _server(root: Node, file: str) -> str:
    for server in root.each("servers"):
        url, variables = server.text("url"), server["variables"]
        for name in variables.fields:
            url = url.replace(f"{{{name}}}", str(variables[name].fields.get("default", "")))
        if re.match("https?://", url):
            return url
    raise ValueError(f"{file} names no server by a full URL; add one here, such as https://api.example.com/v1")


def _operations(root: Node, place: Place) -> Iterator[Operation]:
    paths = root["paths"]
    for path in (str(path) for path in paths.fields if not str(path).startswith("x-")):
        with place.checking(f"paths.{path}"):
            item = paths[path]
            for method in (method for method in get_args(Method) if method.lower() in item.fields):
                if not isinstance((node := item[method.lower()]).value, dict):
                    raise ValueError(f"{method.lower()} must be a mapping, with `operationId` and `responses`")
                yield Operation(method, path, node, item.each("parameters"))

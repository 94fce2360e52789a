"""An agent's `mcp`: checked as the project loads, and turned into tools once the server has listed them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from agent_reach import extras
from agent_reach.contracts.model import Declared
from agent_reach.contracts.schema import Checker
from agent_reach.contracts.skill import Skill
from agent_reach.errors import suggest
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.gateway.mcp.child import Child
from agent_reach.gateway.mcp.connector import McpConnector
from agent_reach.gateway.mcp.remote import Remote
from agent_reach.gateway.mcp.server import Server
from agent_reach.gateway.mcp.transport import Transport
from agent_reach.gateway.tool import Connector, Tool
from agent_reach.project.auth import Auth, depend_on_auth, service_account
from agent_reach.project.findings import Findings, Place
from agent_reach.project.known_values import depend_on_sources
from agent_reach.project.mcp_schemas import adopted, refined
from agent_reach.project.openapi.prose import plain
from agent_reach.project.resources import Resources
from agent_reach.project.skills import DeclaredSkill, check_skill
from agent_reach.project.tool_types.base import Site, ToolFile

if TYPE_CHECKING:
    from mcp.types import Tool as Listed

_OTHERS = "*"
_DESCRIPTION_CHARS = 300
_NAME_CHARS = 200

Text = Annotated[str, Field(coerce_numbers_to_str=True)]


def _by_name(tools: Any) -> Any:
    return {str(name): None for name in tools} if isinstance(tools, list) else tools


class McpFile(Declared):
    command: str | None = None
    args: list[Text] = []
    env: dict[str, Text] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = None
    auth: Auth | None = None
    ca: str | None = None
    start_timeout_ms: int = Field(default=30_000, gt=0)
    tools: Annotated[dict[str, dict[str, Any] | None], BeforeValidator(_by_name)] = {_OTHERS: None}

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either the `command` that starts the server, or its `url`")
        if stray := self.model_fields_set & ({"args", "env", "cwd"} if self.url else {"auth", "ca"}):
            raise ValueError(f"`{min(stray)}` does not go with `{'url' if self.url else 'command'}`; remove it")
        return self


class _Entry(ToolFile):
    """What the project says of one of the server's tools."""

    _server: Server = PrivateAttr()
    _listed: Listed = PrivateAttr()

    def of(self, server: Server, listed: Listed) -> Self:
        described = self.description or plain(listed.description or listed.title or "", _DESCRIPTION_CHARS)
        entry = self.model_copy(
            update={"name": listed.name if self.name == _OTHERS else self.name, "description": described}
        )
        entry._server, entry._listed = server, listed
        return entry

    def connect(self, site: Site) -> tuple[Connector, Skill]:
        """The server's hints about effects are not read: a wrong one would skip an approval."""
        if not 0 < len(self.name) <= _NAME_CHARS:
            raise ValueError("its name is empty or too long")
        listed = self._listed
        skill = self.skill(
            effect=self.effect or "write",
            input_schema=refined(adopted(listed.input_schema), self.input_schema),
            output_schema=refined(listed.output_schema and adopted(listed.output_schema), self.output_schema),
        )
        for schema in filter(None, (skill.input_schema, skill.output_schema)):
            Checker(schema)
        return McpConnector(self._server, listed.name), skill


@dataclass(frozen=True)
class DeclaredServer:
    server: Server
    entries: dict[str, _Entry]
    site: Site
    optional: bool

    @property
    def waits_ms(self) -> list[int]:
        return [math.ceil(self._timeout_s(entry) * 1000) for entry in self.entries.values()]

    async def skills(self, findings: Findings) -> list[DeclaredSkill]:
        """Raises `ToolError` if the server cannot be reached."""
        listed = {tool.name: tool for tool in await self.server.tools()}
        place, skills = Place(findings, self.site.place.file, "mcp.tools"), []
        for name in self.entries.keys() - listed.keys() - {_OTHERS}:
            place.fault(name, f"the server has no such tool: {suggest(name, listed)}")
        for name, tool in listed.items():
            if not (entry := self.entries.get(name) or self.entries.get(_OTHERS)):
                continue
            try:
                skills.append(self._declare(entry.of(self.server, tool), replace(place, prefix=f"mcp.tools.{name}")))
            except ValueError as error:
                (place.fault if name in self.entries else place.notice)(name, f"it cannot be offered: {error}")
        return skills

    def _declare(self, entry: _Entry, place: Place) -> DeclaredSkill:
        connector, skill = entry.connect(replace(self.site, place=place))
        tool = Tool(skill, connector, self._timeout_s(entry), entry.retry_policy)
        return DeclaredSkill(skill, check_skill(skill, place, self.site.resources), tool, entry.action)

    def _timeout_s(self, entry: _Entry) -> float:
        return entry.timeout_ms / 1000 if entry.timeout_ms else self.site.limits.tool_timeout_s


def depend_on_mcp(written: Any, place: Place, resources: Resources) -> None:
    if not isinstance(written, dict):
        return
    if lack := extras.lacking("mcp"):
        place.lack("mcp", lack)
    depend_on_auth(written, place, resources)
    for entry in tools.values() if isinstance(tools := written.get("tools"), dict) else ():
        if isinstance(entry, dict):
            depend_on_sources(entry, place, resources)


def load_server(file: McpFile, site: Site, *, actions: list[str] | None, optional: bool) -> DeclaredServer | None:
    """It reaches nothing yet."""
    agent, resources, entries = site.place, site.resources, {}
    for name, written in file.tools.items():
        fields, own = dict(written or {}), agent.within(f"mcp.tools.{name}")
        if entry := own.validate(_Entry, {"tool_id": fields.pop("name", name)} | fields | {"tool_type": "mcp"}):
            entries[name] = entry
            if entry.action and actions is not None and entry.action not in actions:
                own.fault("action", f"{entry.action!r} is not in `allowed_actions`; add it, or remove the tool")
    if not (transport := _transport(file, agent.within("mcp"), resources)):
        return None
    server = resources.shared((Server, agent.file), lambda: Server(transport, file.start_timeout_ms / 1000))
    return DeclaredServer(server, entries, site, optional)


def _transport(file: McpFile, place: Place, resources: Resources) -> Transport | None:
    root, most_bytes = resources.root, resources.settings.limits.http_reply_bytes
    if file.command:
        if not (cwd := root / (file.cwd or "")).is_dir():
            place.fault("cwd", f"there is no folder {cwd}; correct the path")
        command = str(root / file.command) if "/" in file.command else file.command
        return Child(command, tuple(file.args), file.env, cwd, most_bytes)
    authorizer, ca = service_account(file.auth, file.ca, place, resources)
    with place.checking("url"):
        return Remote(Endpoint.fixed(file.url or ""), authorizer, ca, most_bytes)
    return None

"""`config/tools/*`: one tool in each file."""

from typing import Any

from agent_reach.contracts.schema import is_short
from agent_reach.contracts.values import digest
from agent_reach.errors import suggest
from agent_reach.gateway.tool import Tool
from agent_reach.project.findings import Place
from agent_reach.project.known_values import depend_on_sources
from agent_reach.project.modules import ProjectModules
from agent_reach.project.resources import Resources
from agent_reach.project.skills import DeclaredSkill, check_skill
from agent_reach.project.tool_types import model_of, tool_types
from agent_reach.project.tool_types.base import Site, ToolFile

_COMMON = {field.alias or name for name, field in ToolFile.model_fields.items()}


def load_tool(
    document: dict[str, Any], place: Place, resources: Resources, modules: ProjectModules
) -> DeclaredSkill | None:
    """`None` when the tool is at fault or lacks something, which `place` then records."""
    unresolved = bool(place.lacks)
    _depend(document, place, resources)
    if unresolved or not (model := _model(document, place)) or not (file := place.validate(model, document)):
        return None
    connected = None
    with place.checking(""):
        connected = file.connect(Site(place, resources, modules, is_short(document.get("input_schema") or {})))
    lookups = check_skill(connected[1] if connected else file.skill(), place, resources)
    if not connected:
        return None
    connector, skill = connected
    timeout_s = file.timeout_ms / 1000 if file.timeout_ms else resources.settings.limits.tool_timeout_s
    own = digest({key: str(value) for key, value in document.items() if key not in _COMMON})
    return DeclaredSkill(skill, lookups, Tool(skill, connector, timeout_s, file.retry_policy, own), file.action)


def _depend(document: dict[str, Any], place: Place, resources: Resources) -> None:
    resources.databases.depend(document.get("database"), place)
    auth = document.get("auth")
    resources.credentials.depend((auth if isinstance(auth, dict) else document).get("credential"), place)
    depend_on_sources(document, place, resources)


def _model(document: dict[str, Any], place: Place) -> type[ToolFile] | None:
    if (kind := document.get("tool_type")) is None:
        place.fault("tool_type", f"is required; {suggest('', tool_types())}")
        place.check_keys(document, *filter(None, map(model_of, ("sql", "api"))))
        return None
    with place.checking("tool_type"):
        if model := model_of(str(kind)):
            return model
        place.fault("tool_type", f"unknown type {kind!r}: {suggest(str(kind), tool_types())}")
    return None

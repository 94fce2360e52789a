"""`agents/*`: one agent in each file."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from agent_reach.adapters.runnables import TIMEOUT_MS
from agent_reach.agents.react import looping
from agent_reach.contracts.agent import AgentNode, Handler, Healthcheck
from agent_reach.contracts.schema import Checker, with_defaults
from agent_reach.contracts.skill import Skill
from agent_reach.errors import suggest
from agent_reach.gateway.toolbox import Toolbox
from agent_reach.project.adapted import DeclaredCard, depend_on_card, import_runnable, load_card
from agent_reach.project.agent_file import AgentFile
from agent_reach.project.auth import depend_on_auth
from agent_reach.project.builtins import BUILTINS, builtin_model
from agent_reach.project.builtins.base import Builtin, BuiltinFile
from agent_reach.project.findings import Catalog, Place
from agent_reach.project.handlers import import_handler
from agent_reach.project.known_values import depend_on_sources
from agent_reach.project.mcp import DeclaredServer, depend_on_mcp, load_server
from agent_reach.project.modules import ProjectModules
from agent_reach.project.openapi.document import load_operations
from agent_reach.project.prompts import agent_prompt
from agent_reach.project.resources import Resources
from agent_reach.project.skills import DeclaredSkill, check_skill
from agent_reach.project.tool_types.base import Site
from agent_reach.project.web_api import WebApi


@dataclass(frozen=True)
class DeclaredAgent:
    node: AgentNode
    """Without its skills, which wait for their known values."""
    skills: list[DeclaredSkill]
    mcp: DeclaredServer | None = None
    """A server whose tools are still to be listed."""
    a2a: DeclaredCard | None = None
    """An agent whose card is still to be read."""


def load_agent(
    document: dict[str, Any], place: Place, resources: Resources, tools: Catalog[DeclaredSkill], modules: ProjectModules
) -> DeclaredAgent | None:
    """`None` when the agent is at fault or is skipped, which `place` then records."""
    unresolved = bool(place.lacks)
    _depend(document, place, resources, tools)
    model = _model(document, place)
    file = None if unresolved or model is None else place.validate(model, document)
    agent = _build(file, place, resources, tools, modules) if file else None
    if not place.lacks:
        return agent
    if file.optional if file else document.get("optional") is True:
        place.findings.excused.update(place.lacks)
        place.notice("", f"agent {document.get('agent_id')!r} is skipped, because of {place.lacks[0]}")
    else:
        place.findings.faults += place.lacks
    return None


def _model(document: dict[str, Any], place: Place) -> type[AgentFile] | None:
    if (name := document.get("builtin")) is None:
        return AgentFile
    if str(name) in BUILTINS:
        return builtin_model(name)
    place.fault("builtin", f"unknown agent {name!r}: {suggest(str(name), BUILTINS)}")
    return None


def _depend(document: dict[str, Any], place: Place, resources: Resources, tools: Catalog[DeclaredSkill]) -> None:
    for name in names if isinstance(names := document.get("tools"), list) else ():
        tools.depend(name, place)
    depend_on_auth(document, place, resources)
    resources.databases.depend(document.get("database"), place)
    depend_on_mcp(document.get("mcp"), place, resources)
    depend_on_card(document.get("a2a"), place, resources)
    for skill in skills if isinstance(skills := document.get("skills"), list) else ():
        if isinstance(skill, dict):
            depend_on_sources(skill, place, resources)


def _build(
    file: AgentFile, place: Place, resources: Resources, tools: Catalog[DeclaredSkill], modules: ProjectModules
) -> DeclaredAgent:
    skills = [found for name in file.tools if (found := tools.find(name, place, "tools"))]
    skills += _operations(file, place, resources)
    for index, skill in enumerate(file.skills):
        skills.append(DeclaredSkill(skill, check_skill(skill, place.within(f"skills.{index}"), resources)))
    # A skipped agent's module may well read the missing variable as it is imported.
    skipped = file.optional and place.lacks
    handler = import_handler(file.handler, modules, place) if file.handler and not skipped else None
    site = Site(place, resources, modules, short=False)
    is_adapted = _check_adapted(file, place)
    if file.runnable and not skipped:
        handler = import_runnable(file.runnable, site)
        only = Skill(name=file.agent_id, description=file.description or "", cache_s=0)
        skills += [] if file.skills else [DeclaredSkill(only, [])]
    if reasoner := _reasoner(file, handler, site):
        handler = reasoner.handler
        skills += [DeclaredSkill(reasoner.skill, []), *(DeclaredSkill(one.skill, [], one) for one in reasoner.tools)]
    _check_offers(file, skills, place)
    callable_tools = {entry.skill.name: entry.tool for entry in skills if entry.tool}
    if check := file.healthcheck:
        own_skill = next((entry for entry in skills if entry.skill.name == check.skill), None)
        listed_later = file.mcp and check.skill not in tools.places  # the registry checks a server's tool
        if entry := own_skill or (None if listed_later else tools.find(check.skill, place, "healthcheck")):
            callable_tools |= {check.skill: entry.tool} if entry.tool else {}
            _check_healthcheck(check, entry.skill, place)
    waits = [math.ceil(tool.timeout_s * 1000) for tool in callable_tools.values()]
    waits += [math.ceil(resources.settings.limits.run_deadline_s * 1000)] if reasoner else []
    mcp = load_server(file.mcp, site, actions=file.allowed_actions, optional=file.optional) if file.mcp else None
    waits += mcp.waits_ms if mcp else []
    waits += [TIMEOUT_MS] if is_adapted else []
    if handler or not waits:
        waits.append(AgentNode.model_fields["timeout_ms"].default)
    node = AgentNode(
        agent_id=file.agent_id,
        skills=[],
        handler=Toolbox(callable_tools, handler) if handler else Toolbox(callable_tools),
        name=file.name,
        description=file.description,
        domain=file.domain,
        timeout_ms=file.timeout_ms or max(waits),
        fallback_agent_id=file.fallback_agent_id,
        rate_limit=file.rate_limit,
        history="all" if is_adapted and "history" not in file.model_fields_set else file.history,
        healthcheck=file.healthcheck,
        version=file.version,
    )
    card = load_card(file.a2a, site, optional=file.optional) if file.a2a else None
    return DeclaredAgent(node, skills, mcp, card)


def _check_adapted(file: AgentFile, place: Place) -> bool:
    """Whether it is another framework's agent."""
    given = [key for key in ("a2a", "runnable", "handler", "prompt_template", "builtin") if getattr(file, key, None)]
    if (is_adapted := bool(file.a2a or file.runnable)) and len(given) > 1:
        place.fault(given[0], f"does not go with `{given[1]}`; give each an agent of its own")
    if file.runnable and not (file.skills or file.description):
        place.fault("description", "is required with `runnable`; say what it does, so that requests find it")
    return is_adapted


def _reasoner(file: AgentFile, handler: Handler | None, site: Site) -> Builtin | None:
    """The open-ended skill of a built-in agent, or of one that has a prompt."""
    if "max_steps" in file.model_fields_set and not file.prompt_template:
        site.place.notice("max_steps", "has no effect without `prompt_template`")
    if isinstance(file, BuiltinFile):
        if file.handler or file.prompt_template:
            site.place.fault("builtin", "takes no `handler` or `prompt_template`; override its prompts in templates/")
        with site.place.checking(""):
            return file.build(site)
    elif file.prompt_template:
        instructions = agent_prompt(file.prompt_template, site.place)
        return Builtin(
            *looping(file.agent_id, file.description or file.name or "", instructions, file.max_steps, handler)
        )
    return None


def _check_healthcheck(check: Healthcheck, skill: Skill, place: Place) -> None:
    if skill.effect == "write" or skill.from_user:
        place.fault("healthcheck", f"{check.skill!r} writes or needs a user; name a plain read")
    elif fault := next(Checker(skill.input_schema or {}).faults(with_defaults(check.args, skill.input_schema)), None):
        place.fault("healthcheck", f"{fault}; give it under `args`")


def _operations(file: AgentFile, place: Place, resources: Resources) -> list[DeclaredSkill]:
    if not file.openapi:
        if stray := [key for key in ("base_url", *WebApi.model_fields) if getattr(file, key)]:
            remedy = "an MCP server's `auth` and `ca` go under `mcp`" if file.mcp else "add the path of the document"
            place.fault("openapi", f"is required with `{stray[0]}`; {remedy}")
        return []
    return load_operations(file.openapi, file.base_url, file, place, resources)


def _check_offers(file: AgentFile, skills: list[DeclaredSkill], place: Place) -> None:
    if file.skills and not (file.handler or file.runnable):
        place.fault("handler", "is required with `skills`; add it as module:function, or list tools under `tools`")
    names = [entry.skill.name for entry in skills]
    for name, count in Counter(names).items():
        if count > 1:
            place.fault("tools" if name in file.tools else "skills", f"{name!r} is offered {count} times; keep one")
    for entry in skills:
        if entry.action and file.allowed_actions is not None and entry.action not in file.allowed_actions:
            place.fault(
                "allowed_actions",
                f"the tool {entry.skill.name!r} needs the action {entry.action!r}; add it, or remove the tool",
            )

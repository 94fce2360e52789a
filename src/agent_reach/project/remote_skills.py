"""Completes the agents that have an MCP server or an A2A card, at the start."""

import asyncio
from collections import Counter
from dataclasses import replace
from typing import cast

from agent_reach.errors import ConfigError
from agent_reach.gateway.tool import ToolError
from agent_reach.gateway.toolbox import Toolbox
from agent_reach.project.agents import DeclaredAgent
from agent_reach.project.findings import Findings, Place


async def with_remote_skills(agents: list[DeclaredAgent], findings: Findings) -> list[DeclaredAgent]:
    """The servers start together. Raises `ConfigError`; an optional agent whose server is down is left out."""
    completed = await asyncio.gather(*(_with_card(agent, findings) for agent in agents))
    findings.raise_faults()
    return [agent for agent in completed if agent]


async def _with_card(agent: DeclaredAgent, findings: Findings) -> DeclaredAgent | None:
    if declared := agent.a2a:
        place = Place(findings, declared.site.place.file)
        try:
            own, skills = await declared.read(place)
        except ConfigError as error:
            _report(error, agent, place, "a2a", optional=declared.optional)
            return None
        node = agent.node.model_copy(update={"handler": replace(cast(Toolbox, agent.node.handler), own=own)})
        agent = replace(agent, node=node, skills=[*agent.skills, *skills], a2a=None)
    return await _with_listed_tools(agent, findings)


async def _with_listed_tools(agent: DeclaredAgent, findings: Findings) -> DeclaredAgent | None:
    if not (declared := agent.mcp):
        return agent
    place = Place(findings, declared.site.place.file)
    try:
        skills = [*agent.skills, *await declared.skills(findings)]
    except ToolError as error:
        _report(error, agent, place, "mcp", optional=declared.optional)
        return None
    for name, count in Counter(entry.skill.name for entry in skills).items():
        if count > 1:
            place.fault("mcp.tools", f"{name!r} is offered {count} times; give the server's tool another `name`")
    tools = {entry.skill.name: entry.tool for entry in skills if entry.tool}
    toolbox = cast(Toolbox, agent.node.handler)
    handler = replace(toolbox, tools={**toolbox.tools, **tools})
    return replace(agent, node=agent.node.model_copy(update={"handler": handler}), skills=skills, mcp=None)


def _report(error: Exception, agent: DeclaredAgent, place: Place, key: str, *, optional: bool) -> None:
    if optional:
        place.notice(key, f"agent {agent.node.agent_id!r} is skipped: {error}")
    else:
        place.fault(key, f"{error}; mend that, or mark the agent `optional: true`")

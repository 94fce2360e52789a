"""The handler of an agent that has tools."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent_reach.contracts.agent import AgentNode, Handler
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.values import digest
from agent_reach.gateway.tool import Tool


def _no_such_tool(context: dict[str, Any], payload: dict[str, Any]) -> Reply:
    return Reply.failed(f"this agent has no tool {context['skill']!r}")


@dataclass(frozen=True, eq=False)
class Toolbox:
    """Dispatch sends a tool's calls through the gateway, and the agent's other skills to `own`."""

    tools: Mapping[str, Tool]
    own: Handler = _no_such_tool

    @cached_property
    def definitions(self) -> dict[str, str]:
        return {name: digest(tool.source, tool.connector.definition()) for name, tool in self.tools.items()}

    def __call__(self, context: dict[str, Any], payload: dict[str, Any]) -> Any:
        return self.own(context, payload)


def tool_of(node: AgentNode, skill: str) -> Tool | None:
    return node.handler.tools.get(skill) if isinstance(node.handler, Toolbox) else None

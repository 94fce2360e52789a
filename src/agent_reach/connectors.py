"""What a package needs to add a `tool_type`, under the entry point group `agent_reach.connectors`."""

from agent_reach.gateway.tool import Call, Connector, ToolError
from agent_reach.project.tool_types.base import Site, ToolFile

__all__ = ["Call", "Connector", "Site", "ToolError", "ToolFile"]

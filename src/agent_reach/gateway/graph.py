"""The connectors of a graph's tools."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.envelope import Reply
from agent_reach.errors import KnowledgeError
from agent_reach.gateway.tool import Call, Connector, ToolError
from agent_reach.gateway.toolbox import tool_of
from agent_reach.knowledge.graph.graph import Graph
from agent_reach.knowledge.graph.tokens import CypherError
from agent_reach.threads import detached

MAX_ENTITIES = 10
_QUERYS_SHARE = 0.8
"""Of a call's time. The database then stops the query itself, which says why and is not tried again."""


@dataclass(frozen=True)
class GraphConnector(Connector):
    graph: Graph
    rows: int
    password: str | None = None

    async def send(self, call: Call) -> Reply:
        try:
            return Reply.ok(await self._output(call.arguments, call.timeout_s * _QUERYS_SHARE))
        except CypherError as error:
            raise ToolError(str(error), fault="request") from None
        except KnowledgeError as error:
            raise ToolError(str(error)) from None

    def secrets(self) -> list[str]:
        return [self.password] if self.password else []

    @abstractmethod
    async def _output(self, arguments: dict[str, Any], timeout_s: float) -> dict[str, Any]: ...


class SchemaConnector(GraphConnector):
    async def _output(self, arguments: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        outline = await self.graph.outline()
        named = await detached(lambda: outline.names.within(arguments["text"])[:MAX_ENTITIES])
        entities = [{"label": node.label, "name": node.name} for node in named]
        return {"dialect": self.graph.store.dialect, "schema": outline.schema.lines(), "entities": entities}


class CypherConnector(GraphConnector):
    async def _output(self, arguments: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        return (await self.graph.query(arguments["cypher"], self.rows, timeout_s)).model_dump()


class RelationsConnector(GraphConnector):
    async def _output(self, arguments: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        return (await self.graph.relations(arguments["names"], self.rows, timeout_s)).model_dump()


def graphs_of(agents: Iterable[AgentNode]) -> dict[str, Graph]:
    """By the id of the agent that answers from each."""
    tools = {node.agent_id: tool_of(node, f"{node.agent_id}_schema") for node in agents}
    return {name: t.connector.graph for name, t in tools.items() if t and isinstance(t.connector, GraphConnector)}

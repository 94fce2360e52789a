"""What both kinds of graph database do. Every method blocks, and raises `KnowledgeError` if it cannot be reached."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from agent_reach.knowledge.graph.facts import Facts, Rows
from agent_reach.knowledge.graph.names import Names
from agent_reach.knowledge.graph.schema import GraphSchema


@dataclass(frozen=True)
class Outline:
    schema: GraphSchema
    names: Names
    nodes: int
    relations: int


class Store(Protocol):
    dialect: str

    def outline(self) -> Outline:
        """As the graph is now, whoever loaded it."""

    def read(self, query: str, parameters: dict[str, Any], rows: int, timeout_s: float) -> Rows:
        """Raises `CypherError` if the query is at fault, or passes a limit."""

    def put(self, files: Mapping[str, Facts]) -> None:
        """All of them, or none."""

    def close(self) -> None: ...


def scalar(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, float):
        return None if not math.isfinite(value) else int(value) if value == int(value) else value
    return value if value is None or isinstance(value, str | int) else str(value)

"""A graph's labels and relationships."""

from collections.abc import Iterable

from agent_reach.contracts.model import Model
from agent_reach.knowledge.graph.facts import Facts, Value
from agent_reach.knowledge.graph.tokens import identifier

Properties = dict[str, str]
"""Each property's type, or nothing where that is not known."""


class GraphSchema(Model):
    labels: dict[str, Properties] = {}
    types: dict[str, Properties] = {}
    links: list[tuple[str, str, str]] = []
    """The start's label, the type, and the end's label."""

    def link_lines(self, types: Iterable[str] | None = None) -> list[str]:
        wanted = set(self.types if types is None else types)
        return [f"(:{shown(a)})-[:{shown(kind)}]->(:{shown(b)})" for a, kind, b in self.links if kind in wanted]

    def lines(self) -> list[str]:
        nodes = [f"(:{shown(label)} {_listed(held)})" for label, held in self.labels.items()]
        edges = [f"[:{shown(kind)} {_listed(held)}]" for kind, held in self.types.items() if held.keys() - {"source"}]
        return [*nodes, *self.link_lines(), *edges]


def schema_of(facts: Facts) -> GraphSchema:
    labels: dict[str, Properties] = {}
    types: dict[str, Properties] = {}
    for node in facts.nodes:
        _widen(labels.setdefault(node.label, {"name": "STRING"}), node.properties)
    for edge in facts.edges:
        _widen(types.setdefault(edge.type, {"source": "STRING"}), edge.properties)
    links = sorted({(edge.start.label, edge.type, edge.end.label) for edge in facts.edges})
    return GraphSchema(labels=labels, types=types, links=links)


def shown(name: str) -> str:
    return name if name.isidentifier() else identifier(name)


def _widen(held: Properties, values: dict[str, Value]) -> None:
    order = ["INT64", "DOUBLE", "STRING"]
    for name, value in values.items():
        kind = order[[int, float, str].index(type(value))]
        held[name] = max(kind, held.get(name, kind), key=order.index)


def _listed(held: Properties) -> str:
    return (
        "{"
        + ", ".join(shown(n) + (f": {kind}" if kind not in ("", "STRING") else "") for n, kind in held.items())
        + "}"
    )

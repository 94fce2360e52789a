"""Facts from several files made into one graph, in which nothing is there twice."""

from collections.abc import Iterable, Sequence

from agent_reach.knowledge.graph.facts import Edge, Facts, Node, Value
from agent_reach.knowledge.graph.names import Names


def check_ends(facts: Facts, names: Names) -> None:
    """Raises `ValueError` if the end of an edge could be either of two nodes."""
    for end in {end.key: end for edge in facts.edges for end in (edge.start, edge.end)}.values():
        if len(meant := names.meant_by(end)) > 1:
            either = " or ".join(f"the {node.label} {node.name!r}" for node in meant[:3])
            raise ValueError(f"{end.name!r} may be {either}; give its name, with `from_label` and `to_label` columns")


def merged(files: Sequence[Facts], known: Iterable[Node] = ()) -> Facts:
    """The first spelling of a name is kept, and the last value of a property. `known` nodes are stored already."""
    known, terms = list(known), _Terms()
    names = Names([*known, *(node for facts in files for node in facts.nodes)])
    stored = {node.key: Node(label=terms.spelt("label", node.label), name=node.name) for node in known}
    nodes: dict[tuple[str, str], Node] = {}
    settled: dict[tuple[str, str], Node] = {}

    def add(node: Node) -> Node:
        first = nodes.get(node.key) or stored.get(node.key)
        label, name = terms.spelt("label", node.label), (first or node).name
        held = (first.properties if first else {}) | terms.keyed(node.properties)
        nodes[node.key] = Node(label=label, name=name, properties=held)
        return Node(label=label, name=name)

    def settle(end: Node) -> Node:
        if (written := (end.label, end.name)) not in settled:
            meant = names.meant_by(end) or ends.meant_by(end)
            settled[written] = add(Node(label=meant[0].label, name=meant[0].name) if meant else end)
        return settled[written]

    for node in (node for facts in files for node in facts.nodes):
        add(node)
    edges = [edge for facts in files for edge in facts.edges]
    ends = Names(end for edge in edges for end in (edge.start, edge.end))
    edges = [edge.model_copy(update={"start": settle(edge.start), "end": settle(edge.end)}) for edge in edges]
    return Facts(nodes=list(nodes.values()), edges=_distinct(edges, terms))


class _Terms(dict[tuple[str, str], str]):
    """Ladybug ignores the case of a label, type or property, so each gets one spelling."""

    def spelt(self, kind: str, term: str) -> str:
        return self.setdefault((kind, term.lower()), term)

    def keyed(self, values: dict[str, Value]) -> dict[str, Value]:
        return {self.spelt("property", name): value for name, value in values.items()}


def _distinct(edges: list[Edge], terms: _Terms) -> list[Edge]:
    """Edges that differ in a property stay apart, as two years' contracts should. One with none joins the first."""
    groups: dict[object, dict[object, Edge]] = {}
    for edge in sorted(edges, key=lambda edge: not edge.properties):
        kind, held = terms.spelt("type", edge.type), terms.keyed(edge.properties)
        group = groups.setdefault((edge.start.key, kind, edge.end.key), {})
        key = frozenset(held.items()) if held else next(iter(group), None)
        if first := group.get(key):
            group[key] = first.model_copy(update={"sources": list(dict.fromkeys([*first.sources, *edge.sources]))})
        else:
            group[key] = edge.model_copy(update={"type": kind, "properties": held})
    return [edge for group in groups.values() for edge in group.values()]

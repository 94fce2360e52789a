"""One Ladybug file: written whole, and then only read."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from agent_reach.knowledge.graph.child import connected
from agent_reach.knowledge.graph.facts import Facts, Relation, Rows, Value, joined
from agent_reach.knowledge.graph.schema import GraphSchema, Properties
from agent_reach.knowledge.graph.store import scalar
from agent_reach.knowledge.graph.tokens import identifier, literal

_WRITING_MB = 2048
_MACROS = {"type": "label(x)", "toString": "cast(x, 'STRING')", "toInteger": "cast(x, 'INT64')"}
_MACROS |= {"toFloat": "cast(x, 'DOUBLE')"}
"""What models know from Neo4j."""


def storage_version() -> int:
    import ladybug

    return int(ladybug.Database.get_storage_version())


def write(path: Path, facts: Facts, schema: GraphSchema) -> None:
    """Raises `RuntimeError`."""
    nodes, edges = defaultdict(list), defaultdict(list)
    for node in facts.nodes:
        nodes[node.label].append(node.properties | {"name": node.name})
    for edge in facts.edges:
        ends = {"_from": edge.start.name, "_to": edge.end.name, "source": joined(edge.sources)}
        edges[edge.start.label, edge.type, edge.end.label].append(edge.properties | ends)
    with connected(str(path), _WRITING_MB, read_only=False) as connection:
        for name, body in _MACROS.items():
            connection.execute(f"CREATE MACRO {name}(x) AS {body}")
        for label, held in schema.labels.items():
            connection.execute(f"CREATE NODE TABLE {identifier(label)}({_declared(held)}, PRIMARY KEY(name))")
            _copy(connection, label, held, nodes[label])
        for kind, held in schema.types.items():
            pairs = [(a, b) for a, other, b in schema.links if other == kind]
            between = ", ".join(f"FROM {identifier(a)} TO {identifier(b)}" for a, b in pairs)
            connection.execute(f"CREATE REL TABLE {identifier(kind)}({between}, {_declared(held)})")
            for a, b in pairs:
                columns, which = {"_from": "STRING", "_to": "STRING"} | held, f"(from={literal(a)}, to={literal(b)})"
                _copy(connection, kind, columns, edges[a, kind, b], which)
        connection.execute("CHECKPOINT")


def rows_of(names: list[str], found: list[list[Any]], rows: int) -> Rows:
    columns = _columns(names)
    return Rows(
        rows=[dict(zip(columns, map(_plain, row), strict=True)) for row in found[:rows]],
        paths=[[hops for value in row if (hops := _hops(value))] for row in found[:rows]],
        truncated=len(found) > rows,
    )


def _declared(held: Properties) -> str:
    return ", ".join(f"{identifier(name)} {kind}" for name, kind in held.items())


def _copy(connection: Any, table: str, held: Properties, rows: list[dict[str, Value]], options: str = "") -> None:
    """Values go as marked text, since Ladybug guesses a parameter's type from how it looks."""
    cells = [{f"c{at}": f"={row[name]}" if name in row else "" for at, name in enumerate(held)} for row in rows]
    columns = ", ".join(
        f"cast(CASE WHEN r.c{at} = '' THEN NULL ELSE substring(r.c{at}, 2, size(r.c{at})) END, '{kind}') AS c{at}"
        for at, kind in enumerate(held.values())
    )
    connection.execute(f"COPY {identifier(table)} FROM (UNWIND $rows AS r RETURN {columns}) {options}", {"rows": cells})


def _columns(names: list[str]) -> list[str]:
    """An expression with no alias is named after Ladybug's rewriting of it, of which only the function is readable."""
    columns: list[str] = []
    for name in names:
        short = (found[1].lower() or "value") if "._" in name and (found := re.match(r"(\w*).*\(", name)) else name
        columns.append(f"{short}_{len(columns) + 1}" if short in columns else short)
    return columns


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return scalar(value)
    if "_RELS" in value:
        return [hop.model_dump() for hop in _hops(value)] or _plain(value["_RELS"])
    held = {str(name): _plain(item) for name, item in value.items() if item is not None and str(name)[:1] != "_"}
    return {"type" if "_SRC" in value else "label": value["_LABEL"]} | held if "_LABEL" in value else held


def _hops(value: Any) -> list[Relation]:
    if not isinstance(value, dict) or not value.get("_RELS"):
        return []
    names = {str(node["_ID"]): node["name"] for node in value["_NODES"] if node}
    ends = [(names.get(str(hop["_SRC"])), hop, names.get(str(hop["_DST"]))) for hop in value["_RELS"] if hop]
    return [Relation(start=a, type=hop["_LABEL"], end=b, source=hop["source"] or "") for a, hop, b in ends if a and b]

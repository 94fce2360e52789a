"""Nodes, edges or triples from a spreadsheet."""

import re
from collections import Counter
from pathlib import Path

from agent_reach.knowledge.graph.facts import MAX_NAME_CHARS, UNLABELLED, Edge, Facts, Node, Value, spelling, term
from agent_reach.language.text import fold, split_name
from agent_reach.language.words import in_every_language
from agent_reach.sheets import Row, read_sheet

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls")
_EDGE = ("from", "to", "relation", "from_label", "to_label", "source")
_NODE = ("name", "label", "aliases", "id")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?)?")
_NO_NUMBER = re.compile(r"(?i)n/?a|nan|null|none|-+|—|#[\w/]+[!?]?")
_ROWS_ABOVE_THE_HEADING = 5


def read_table(path: Path) -> Facts:
    """All of the file or, with a `ValueError` that names the row, none of it."""
    heading, rows = _headed(read_sheet(path))
    if twice := [name for name, count in Counter(name.lower() for name in heading if name).items() if count > 1]:
        raise ValueError(f"the column {twice[0]!r} is there twice; rename one")
    if not rows:
        raise ValueError("it has no rows under its heading")
    nodes: dict[tuple[str, str], Node] = {}
    edges, numeric = [], {name for at, name in enumerate(heading) if name != "id" and _is_numeric(rows, at)}
    for number, row in rows:
        try:
            if any(cell and not _cell(heading, at) for at, cell in enumerate(row)):
                raise ValueError("a value has no heading; name its column, or quote the value that holds a comma")
            cells = {name: cell for name, cell in zip(heading, row, strict=False) if cell}
            if "from" in heading and "to" in heading:
                edges.append(_edge(cells, numeric, path.name))
            else:
                _add(_node(cells, numeric), nodes)
        except ValueError as error:
            raise ValueError(f"row {number}: {error}") from None
    return Facts(nodes=list(nodes.values()), edges=edges)


def _cell(row: list[str], at: int) -> str:
    return row[at] if at < len(row) else ""


def _headed(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The heading, with our name for each column that we know, and the rows under it."""
    for index, (_, row) in enumerate(rows[:_ROWS_ABOVE_THE_HEADING]):
        for roles, needed in ((_EDGE, _EDGE[:3]), (_NODE, _NODE[:1])):
            found = _columns(row, roles)
            if set(needed) <= set(found.values()):
                heading = [found.get(at) or (cell and term(cell)) for at, cell in enumerate(row)]
                return heading, [other for other in rows[index + 1 :] if other[1] != row]
    raise ValueError("no heading is found; give the columns `name` and `label`, or `from`, `relation` and `to`")


def _columns(row: list[str], roles: tuple[str, ...]) -> dict[int, str]:
    spelt, found = ["_".join(split_name(cell)) for cell in row], {}
    for role in roles:
        fitting = (spelt.index(name) for name in in_every_language("graph_columns", role) if name in spelt)
        if (at := next((at for at in fitting if at not in found), None)) is not None:
            found[at] = role
    return found


def _taken(cells: dict[str, str], column: str) -> str:
    if not (text := " ".join(cells.pop(column, "").replace("\0", "").split())):
        raise ValueError(f"`{column}` is empty; fill it in, or remove the row")
    if len(text) > MAX_NAME_CHARS:
        raise ValueError(f"`{column}` is longer than {MAX_NAME_CHARS} characters; put long text in another column")
    return text


def _node(cells: dict[str, str], numeric: set[str]) -> Node:
    return Node(
        name=_taken(cells, "name"), label=term(cells.pop("label", UNLABELLED)), properties=_typed(cells, numeric)
    )


def _add(node: Node, nodes: dict[tuple[str, str], Node]) -> None:
    first = nodes.get(node.key, node)
    if spelling(str(first.properties.get("id"))) != spelling(str(node.properties.get("id"))):
        raise ValueError(f"another {node.label} is named {node.name!r} too; give each a name of its own")
    nodes[node.key] = first.model_copy(update={"properties": first.properties | node.properties})


def _edge(cells: dict[str, str], numeric: set[str], file: str) -> Edge:
    start, end = (
        Node(name=_taken(cells, side), label=term(cells.pop(f"{side}_label", UNLABELLED))) for side in ("from", "to")
    )
    kind, source = term(_taken(cells, "relation")), cells.pop("source", file)
    return Edge(start=start, type=kind, end=end, properties=_typed(cells, numeric), sources=[source])


def _is_numeric(rows: list[Row], at: int) -> bool:
    cells = [cell for _, row in rows if (cell := _cell(row, at)) and not _NO_NUMBER.fullmatch(cell)]
    return bool(cells) and all(_number(cell) is not None for cell in cells)


def _number(cell: str) -> int | float | None:
    """A code with a leading zero, or too long for a float, is none."""
    found = _NUMBER.fullmatch(fold(cell))
    return None if not found else float(found[0]) if found[1] else int(found[0])


def _typed(cells: dict[str, str], numeric: set[str]) -> dict[str, Value]:
    values = {name: _number(cell) if name in numeric else cell for name, cell in cells.items()}
    return {name: value for name, value in values.items() if value is not None}

"""Facts from a document's text, read by the model and checked against that text."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from agent_reach.contracts.chat import Counsel
from agent_reach.knowledge.graph.facts import MAX_NAME_CHARS, UNLABELLED, Edge, Facts, Node, spelling, term
from agent_reach.knowledge.graph.names import Names, stands_alone
from agent_reach.knowledge.graph.schema import GraphSchema

PASSAGE_CHARS = 1200
MAX_PASSAGES = 500
_LINKS_SHOWN = 40
_FIELDS = ["from", "from_label", "relation", "to", "to_label"]
_RELATION = {"type": "object", "properties": {name: {"type": "string"} for name in _FIELDS}, "required": _FIELDS}
_REPLY = {
    "type": "object",
    "properties": {"relations": {"type": "array", "items": _RELATION}},
    "required": ["relations"],
}


async def extract(
    pages: Iterable[tuple[str, str]], model: Callable[[], Counsel], schema: GraphSchema, names: Names
) -> tuple[Facts, int]:
    """The facts of each `(source, text)`, and how many relations were dropped. Raises `ModelError`, `ValueError`."""
    passages = [(source, passage) for source, text in pages for passage in _passages(text)]
    if len(passages) > MAX_PASSAGES:
        raise ValueError(f"it would take {len(passages)} model calls, and the limit is {MAX_PASSAGES}; split it")
    read, links = [], schema.link_lines()[:_LINKS_SHOWN]
    for source, passage in passages:
        reply = await model().ask("graph_extract", passage, schema=_REPLY, links=links)
        read += [_edge(relation, spelling(passage), source, names) for relation in reply.data["relations"]]
    return Facts(edges=[edge for edge in read if edge]), read.count(None)


def _passages(text: str) -> Iterator[str]:
    passage = ""
    for sentence in re.split(r"(?<=[。！？\n])|(?<=[.!?] )", text):
        for start in range(0, len(sentence), PASSAGE_CHARS):
            piece = sentence[start : start + PASSAGE_CHARS]
            if len(passage) + len(piece) > PASSAGE_CHARS:
                yield from [passage] if passage.strip() else []
                passage = ""
            passage += piece
    yield from [passage] if passage.strip() else []


def _edge(relation: dict[str, Any], text: str, source: str, names: Names) -> Edge | None:
    try:
        start, end = (_entity(relation[side], relation[f"{side}_label"], text, names) for side in ("from", "to"))
        kind = term(relation["relation"])
    except ValueError:
        return None
    return Edge(start=start, type=kind, end=end, sources=[source]) if start.key != end.key else None


def _entity(name: str, label: str, text: str, names: Names) -> Node:
    name = " ".join(name.split())
    places = re.finditer(re.escape(spelling(name)), text) if 0 < len(name) <= MAX_NAME_CHARS else ()
    if not any(stands_alone(text, *place.span()) for place in places):
        raise ValueError("it is not in the text")
    if len(known := names.called(name)) == 1:  # the graph knows its label better than the model does
        return Node(label=known[0].label, name=known[0].name)
    return Node(label=term(label or UNLABELLED), name=name)

"""The node and relationship patterns among a query's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_reach.knowledge.graph.tokens import Token, text_at, with_depth


@dataclass(frozen=True)
class Element:
    """What one pair of brackets holds. Its numbers are indexes of tokens."""

    start: int
    end: int
    variable: str | None
    labels: list[int]
    repeats: bool = False


@dataclass(frozen=True)
class Hop:
    left: Element
    relationship: Element
    right: Element
    heads: tuple[bool, bool]
    """Whether an arrow points to the left, and to the right."""


def patterns(tokens: Sequence[Token]) -> tuple[list[Element], list[Hop]]:
    opened: dict[int, int] = {}
    closes = {}
    for at, depth in with_depth(tokens):
        if tokens[at].text in ("(", "["):
            opened[depth] = at
        elif tokens[at].text in (")", "]") and depth in opened:
            closes[opened.pop(depth)] = at
    elements = {start: _element(tokens, start, end) for start, end in sorted(closes.items())}
    nodes = {start: element for start, element in elements.items() if tokens[start].text == "("}
    hops = []
    for left in nodes.values():
        to_left = text_at(tokens, left.end + 1) == "<"
        dash = left.end + 1 + to_left
        if text_at(tokens, dash) != "-":
            continue
        bare = Element(dash + 1, dash, None, [])
        middle = elements.get(dash + 1, bare) if text_at(tokens, dash + 1) == "[" else bare
        to_right = text_at(tokens, middle.end + 2) == ">"
        if text_at(tokens, middle.end + 1) == "-" and (right := nodes.get(middle.end + 2 + to_right)):
            hops.append(Hop(left, middle, right, (to_left, to_right)))
    return list(nodes.values()), hops


def _element(tokens: Sequence[Token], start: int, end: int) -> Element:
    variable = tokens[start + 1].name
    at, labels = start + 1 + (variable is not None), []
    while at < end and tokens[at].text in (":", "|", "&"):
        at += 1
        if tokens[at].name is not None:
            labels.append(at)
            at += 1
    return Element(start, end, variable, labels, text_at(tokens, at) == "*")

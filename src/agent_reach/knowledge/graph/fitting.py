"""A query made to fit the graph: its labels, its names and the direction of its arrows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent_reach.errors import suggest
from agent_reach.knowledge.graph.names import Names
from agent_reach.knowledge.graph.patterns import Element, Hop, patterns
from agent_reach.knowledge.graph.schema import GraphSchema
from agent_reach.knowledge.graph.tokens import CypherError, Token, identifier, literal, text_at, tokenize, written


@dataclass(frozen=True)
class Fitted:
    tokens: list[Token]
    turned: list[str]
    """The relationships that were written the wrong way round."""


def fitted(query: Sequence[Token], schema: GraphSchema, names: Names, undirected: Collection[str] = ()) -> Fitted:
    """Raises `CypherError` for a label or relationship that the graph does not have."""
    tokens = list(query)
    nodes, hops = patterns(tokens)
    for at in (at for node in nodes for at in node.labels):
        tokens[at] = _known(tokens[at], schema.labels, "label")
    for at in (at for hop in hops for at in hop.relationship.labels):
        tokens[at] = _known(tokens[at], schema.types, "relationship")
    named = _respell_names(tokens, names)
    labels: dict[object, set[str]] = {}
    for node in nodes:
        by_name = [label for at, found in named.items() if node.start < at < node.end for label in found]
        labels.setdefault(_identity(node), set()).update(_names(tokens, node) or by_name)
    turned = []
    for hop in hops:
        types = _names(tokens, hop.relationship)
        either_way = bool(types) and {kind.lower() for kind in types} <= {kind.lower() for kind in undirected}
        heads = (False, False) if either_way else hop.heads
        if not hop.relationship.repeats:  # a longer path may pass through any label
            heads = _heads(heads, labels[_identity(hop.left)], types, labels[_identity(hop.right)], schema)
        if heads != hop.heads:
            _point(tokens, hop, heads)
            turned += [] if either_way else ["|".join(types)]
    return Fitted(tokenize(written(tokens)), turned)


def _identity(node: Element) -> object:
    return node.variable or node.start


def _names(tokens: Sequence[Token], element: Element) -> list[str]:
    return [str(tokens[at].name) for at in element.labels]


def _known(token: Token, known: Collection[str], kind: str) -> Token:
    name = str(token.name)
    if name in known:
        return token
    if same := [one for one in known if one.lower() == name.lower()]:
        return Token("quoted", identifier(same[0]), token.spaced)
    raise CypherError(f"the graph has no {kind} {name!r}: {suggest(name, known)}")


def _respell_names(tokens: list[Token], names: Names) -> dict[int, list[str]]:
    """Put the stored name for an alias or another spelling. Gives the labels that each such string may have."""
    labels = {}
    for at, token in enumerate(tokens):
        compared = token.kind == "string" and text_at(tokens, at - 2) == "name" and tokens[at - 1].text in ":="
        if compared and (found := names.called(token.value)):
            labels[at] = [node.label for node in found]
            if len({node.name for node in found}) == 1 and found[0].name != token.value:
                tokens[at] = token._replace(text=literal(found[0].name))
    return labels


def _heads(
    heads: tuple[bool, bool], left: set[str], types: list[str], right: set[str], schema: GraphSchema
) -> tuple[bool, bool]:
    def exists(starts: set[str], ends: set[str]) -> bool:
        return any(
            (not starts or a in starts) and (not types or kind in types) and (not ends or b in ends)
            for a, kind, b in schema.links
        )

    leftwards, rightwards = exists(right, left), exists(left, right)
    if not leftwards and not rightwards:
        there = ", ".join(schema.link_lines(types or None)[:10]) or "none"
        between = " and ".join("|".join(sorted(side)) or "anything" for side in (left, right))
        raise CypherError(f"no {'|'.join(types) or 'relationship'} joins {between}; the graph has {there}")
    wrong = (heads == (True, False) and not leftwards) or (heads == (False, True) and not rightwards)
    return (heads[1], heads[0]) if wrong else heads


def _point(tokens: list[Token], hop: Hop, heads: tuple[bool, bool]) -> None:
    """No token is added or removed, so the indexes of the other hops still hold."""
    middle = hop.relationship
    for at in (*range(hop.left.end + 1, middle.start), *range(middle.end + 1, hop.right.start)):
        tokens[at] = Token("mark", "")
    tokens[hop.left.end + 1] = Token("mark", "<-" if heads[0] else "-")
    tokens[hop.right.start - 1] = Token("mark", "->" if heads[1] else "-")

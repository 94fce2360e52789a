"""The paths behind a query's rows, whatever the query chose to return."""

from collections.abc import Iterator, Sequence
from typing import Any

from agent_reach.knowledge.graph.facts import Relation, Rows
from agent_reach.knowledge.graph.tokens import Token, keyword_at, text_at, with_depth, written


def limited(tokens: Sequence[Token], rows: int) -> str:
    """With a LIMIT where one can be added, so that the database stops early."""
    outer = [word for _, word in _outer(tokens)]
    last = outer[len(outer) - outer[::-1].index("RETURN") :] if "RETURN" in outer else ["LIMIT"]
    return written(tokens) + ("" if "UNION" in outer or "LIMIT" in last else f" LIMIT {rows}")


def path_queries(tokens: Sequence[Token], rows: int) -> Iterator[str]:
    """For each part that ends in WITH or RETURN: the query up to there, returning the paths that the part matched."""
    marked, start, matching = list(tokens), 0, False
    paths: list[str] = []
    for at, word in _outer(tokens):
        if word == "UNION":
            start = at + 1 + (keyword_at(tokens, at + 1) == "ALL")
        elif word == "RETURN" or (word == "WITH" and keyword_at(tokens, at - 1) not in ("STARTS", "ENDS")):
            if paths:
                yield f"{written(marked[start:at])} RETURN {', '.join(paths)} LIMIT {rows}"
            marked, paths, matching = list(tokens), [], False
        elif word in ("WHERE", "UNWIND"):
            matching = False
        elif word == "MATCH" or (matching and tokens[at].text == ","):
            matching = True
            if text_at(tokens, at + 2) == "=":
                paths.append(tokens[at + 1].text)
            elif text_at(tokens, at + 1) == "(" and _has_a_hop(tokens, at + 1):
                paths.append(f"evidence_{at}")
                marked[at] = tokens[at]._replace(text=f"{tokens[at].text} {paths[-1]} =")


def supporting(matches: Rows, rows: Sequence[dict[str, Any]]) -> list[list[Relation]]:
    """The paths of the matches that agree with a row: ORDER BY and LIMIT may have left the others out."""
    touched = [{end for path in paths for hop in path for end in (hop.start, hop.end)} for paths in matches.paths]
    every = set().union(*touched)
    wanted = {frozenset(every.intersection(map(_named, row.values()))) for row in rows}
    agreeing = (paths for paths, names in zip(matches.paths, touched, strict=True) if any(w <= names for w in wanted))
    return [path for paths in agreeing for path in paths]


def _named(value: Any) -> str | None:
    name = value.get("name") if isinstance(value, dict) else value
    return name if isinstance(name, str) else None


def _outer(tokens: Sequence[Token]) -> list[tuple[int, str]]:
    return [(at, keyword_at(tokens, at)) for at, depth in with_depth(tokens) if not depth]


def _has_a_hop(tokens: Sequence[Token], opening: int) -> bool:
    closing = next((at for at, depth in with_depth(tokens) if at > opening and not depth), opening)
    return text_at(tokens, closing + 1) in ("-", "<")

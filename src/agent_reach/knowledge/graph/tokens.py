"""Cypher as tokens, and text as Cypher."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<space>(?:\s|//[^\r\n]*|/\*.*?\*/)+)
    |(?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    |(?P<quoted>(?:`[^`\\]*`)+)
    |(?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE]-?[0-9]+)?(?!\w))
    |(?P<word>[^\W\d]\w*)
    |(?P<mark>(?!/\*)[-()\[\]{}<>=:;,.|*+/%^~!&])""",
    re.VERBOSE | re.DOTALL,
)
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")


class CypherError(ValueError):
    """A query is refused, or fails. Whoever wrote it can correct it from the message."""


class Token(NamedTuple):
    kind: str
    text: str
    spaced: bool = False

    @property
    def name(self) -> str | None:
        """What it names, if it is an identifier."""
        if self.kind == "quoted":
            return self.text[1:-1].replace("``", "`")
        return self.text if self.kind == "word" else None

    @property
    def value(self) -> str:
        return re.sub(r"""\\(['"\\])""", r"\1", self.text[1:-1])


def tokenize(query: str) -> list[Token]:
    """Comments are dropped, since databases disagree on where one ends. Raises `CypherError`."""
    if re.search(r"\\[uU]|\x00", query):  # Neo4j reads such an escape before it looks for the end of a string
        raise CypherError("write each character itself, with no \\u escape or null")
    tokens, at, spaced = [], 0, False
    while at < len(query):
        if not (found := _TOKEN.match(query, at)):
            raise CypherError(f"cannot read {query[at : at + 20]!r}; close every quote, and use no $parameter")
        if found.lastgroup != "space":
            tokens.append(Token(str(found.lastgroup), found[0], spaced))
        at, spaced = found.end(), found.lastgroup == "space"
    return tokens


def written(tokens: Iterable[Token]) -> str:
    return "".join(" " * token.spaced + token.text for token in tokens).strip()


def text_at(tokens: Sequence[Token], at: int) -> str:
    return tokens[at].text if 0 <= at < len(tokens) else ""


def keyword_at(tokens: Sequence[Token], at: int) -> str:
    """The word in upper case, unless it stands where only a property, a label or a map's key can."""
    if not 0 <= at < len(tokens) or tokens[at].kind != "word":
        return ""
    before = text_at(tokens, at - 1)
    is_property = before == "." and at > 1 and tokens[at - 2].kind != "number"
    return "" if is_property or ":" in (before, text_at(tokens, at + 1)) else tokens[at].text.upper()


def with_depth(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Each index, with the number of brackets around it."""
    depth = 0
    for at, token in enumerate(tokens):
        depth -= token.text in CLOSING
        yield at, depth
        depth += token.text in OPENING


def identifier(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

"""The checks of a free query's tokens. They leave no text that the parser and a server could read differently."""

import re
from collections.abc import Collection
from itertools import pairwise

from sqlglot import Dialect
from sqlglot.tokenizer_core import Token, TokenType

from agent_reach.gateway.sql.functions import FUNCTIONS, SYNTAX

_QUOTED = {TokenType.STRING, TokenType.NATIONAL_STRING, TokenType.IDENTIFIER}
_EXECUTABLE = re.compile(r"/\*(?:M?!|\+)", re.IGNORECASE)
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_BARE = re.compile(r"[^\W\d]\w*(?:[ \t\r\n]+[A-Za-z]+)*|[-+*/%<>=!~^&|(),.:\[\]]+")
_POSTGRES_OPERATOR = re.compile(r"@>|<@|#>>?|\?[|&]?")
_REFUSED = {"into", "table", "procedure", ":="}


class RefusedError(ValueError):
    """The message says what to write instead."""


class WriteError(RefusedError):
    def __init__(self) -> None:
        super().__init__("this statement would change something; only a SELECT is run")


def without_comments(sql: str, dialect: Dialect) -> str:
    """Also without a closing semicolon. Servers disagree on where a comment ends, and MySQL runs some."""
    tokens, pieces, done = dialect.tokenize(sql), [], 0
    if _EXECUTABLE.search(sql):
        raise RefusedError("executable comments and hints are not allowed; remove them")
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    for token in tokens:
        gap = sql[done : token.start]
        pieces += [" " if gap.strip(" \t\r\n") else gap, sql[max(token.start, done) : token.end + 1]]
        done = token.end + 1
    return "".join(pieces).strip()


def check_tokens(sql: str, tokens: list[Token], dialect: str, aliases: Collection[int]) -> None:
    """`aliases` are the places of names that take a list of columns, and so are no calls."""
    for token in tokens:
        written = sql[token.start : token.end + 1]
        if token.token_type in _QUOTED:
            if re.search(r"""\\['"`]|\x00""", written):  # where it ends would depend on the server's settings
                raise RefusedError("a backslash before a quote is not allowed; double the quote instead")
        elif written.lower() in _REFUSED or not _is_plain(written, dialect):
            raise RefusedError(f"{written[:40]!r} is not allowed here; write a plain SELECT")
    for index, (token, following) in enumerate(pairwise(tokens)):
        if following.token_type != TokenType.L_PAREN or token.start in aliases:
            continue
        name = sql[token.start : token.end + 1]
        if token.token_type not in _QUOTED and not re.search(r"\w", name):
            continue
        if index and tokens[index - 1].token_type == TokenType.DOT:
            raise RefusedError(f"the function {name} may not be called through a schema; write its name alone")
        if token.token_type in _QUOTED or (name.lower() not in FUNCTIONS and name.lower().split()[-1] not in SYNTAX):
            raise RefusedError(f"the function {name[:60]} is not allowed; use the database's ordinary functions")


def _is_plain(written: str, dialect: str) -> bool:
    """`1e0from` is one word to the parser, and two to MySQL."""
    operator = dialect == "postgres" and _POSTGRES_OPERATOR.fullmatch(written)
    return bool(operator or _NUMBER.fullmatch(written) or _BARE.fullmatch(written))

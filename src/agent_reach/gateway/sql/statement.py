"""A SQL template read into a `Statement`, from its parse tree."""

import re
from collections import Counter
from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from agent_reach.gateway.sql.parsed import Bind, Statement, bind_key

_BIND = re.compile(r"(?<![\w:]):([^\W\d]\w*)")
_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
_DIALECTS = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql"}
_BEFORE_A_CONDITION = {"(", "AND", "OR", "NOT", "WHERE", "WHEN", "ON", "HAVING"}


def parse_statement(sql: str, backend: str) -> Statement:
    """`backend` is SQLAlchemy's name for the kind of database. Raises `ValueError`."""
    dialect = sqlglot.Dialect.get(_DIALECTS.get(backend, backend)) or sqlglot.Dialect
    try:
        tokens = dialect().tokenize(sql)
        pieces, binds = _split(sql, tokens, backend)
        tree = _only_statement(dialect(), "".join(pieces), tokens)
    except ParseError as error:
        fault = error.errors[0] if error.errors else {}
        near = f" at line {fault['line']}, near {fault['highlight']!r}" if fault else ""
        raise ValueError(f"the SQL does not parse{near}; correct it") from None
    except SqlglotError:
        raise ValueError("the SQL does not parse; look for a quote or comment that is not closed") from None
    selected = _selected(tree)
    columns = [item.output_name for item in selected if isinstance(item, exp.Alias | exp.Column) and not item.is_star]
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise ValueError(f"two columns are called {repeated[0]!r}; rename one with AS")
    pieces[::2] = [piece.replace(":", r"\:") for piece in pieces[::2]]
    return Statement(
        text="".join(pieces),
        binds=tuple(binds),
        columns=tuple(columns),
        has_star=any(item.is_star for item in selected),
        returns_rows=bool(selected),
        writes=tree.find(*_CHANGES, exp.Into) is not None,
        targets=tuple(_targets(tree)),
    )


def _split(sql: str, tokens: list[Token], backend: str) -> tuple[list[str], list[Bind]]:
    """Plain SQL and placeholders in turn. Binds are renamed, so that `:from` and `:客户` suit every driver."""
    pieces: list[str] = []
    binds: list[Bind] = []
    done = 0
    for start, end, bind in _find_binds(sql, tokens):
        if bind not in binds:
            binds.append(bind)
        mark = f":{bind_key(binds.index(bind))}"
        untyped = bind.place == "null_test" and backend == "postgresql"  # which refuses a parameter of no known type
        pieces += [sql[done:start], f" CAST({mark} AS TEXT) " if untyped else f" {mark} "]
        done = end
    last = max((token.end + 1 for token in tokens if token.token_type != TokenType.SEMICOLON), default=0)
    return [*pieces, sql[done:last]], binds


def _find_binds(sql: str, tokens: list[Token]) -> Iterator[tuple[int, int, Bind]]:
    kinds = [token.token_type for token in tokens]
    for index, token in enumerate(tokens):
        if kinds[index] != TokenType.COLON or not (found := _BIND.match(sql, token.start)):
            continue
        before, after = kinds[max(index - 2, 0) : index], kinds[index + 2 : index + 3]
        if before == [TokenType.IN, TokenType.L_PAREN] and after == [TokenType.R_PAREN]:
            yield tokens[index - 1].start, tokens[index + 2].end + 1, Bind(found[1], "list")
            continue
        previous = tokens[index - 1].text.upper() if index else ""
        if before[-1:] == [TokenType.IN]:
            bind = Bind(found[1], "list")
        elif previous in ("LIMIT", "OFFSET"):
            bind = Bind(found[1], "limit")
        elif previous in _BEFORE_A_CONDITION and _tests_null(kinds[index + 2 : index + 5]):
            bind = Bind(found[1], "null_test")
        else:
            bind = Bind(found[1], "value")
        yield found.start(), found.end(), bind


def _tests_null(following: list[TokenType]) -> bool:
    return [kind for kind in following if kind != TokenType.NOT][:2] == [TokenType.IS, TokenType.NULL]


def _only_statement(dialect: sqlglot.Dialect, sql: str, tokens: list[Token]) -> exp.Expr:
    refusal = ValueError("write one SELECT, INSERT, UPDATE, DELETE or MERGE statement; list several as items of `sql`")
    if not tokens or tokens[0].token_type in dialect.tokenizer_class.COMMANDS:
        raise refusal
    trees = [tree for tree in dialect.parse(sql) if tree is not None]
    if len(trees) != 1 or not isinstance(tree := trees[0], (exp.Query, *_CHANGES)):
        raise refusal
    if any(not mark.this for mark in tree.find_all(exp.Placeholder)):
        raise ValueError("name each parameter, as in :order_id")
    return tree


def _targets(tree: exp.Expr) -> Iterator[str]:
    for change in tree.find_all(*_CHANGES):
        if isinstance(change.this, exp.Expr) and (table := change.this.find(exp.Table)):
            yield ".".join(filter(None, (table.db, table.name)))


def _selected(tree: exp.Expr) -> list[exp.Expr]:
    if isinstance(tree, exp.Query):
        return [] if tree.args.get("into") else list(tree.selects)
    returning = tree.args.get("returning")
    return list(returning.expressions) if returning else []

"""Whether a free query only reads, and only what its user may. It gives the exact text to send."""

from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError

from agent_reach.errors import suggest
from agent_reach.gateway.sql.access import Sight
from agent_reach.gateway.sql.catalog import SYSTEM_PREFIXES
from agent_reach.gateway.sql.functions import FUNCTIONS
from agent_reach.gateway.sql.wording import RefusedError, WriteError, check_tokens, without_comments

MOST_CHARS = 20_000

_CHANGING_WORDS = {"insert", "update", "delete", "merge", "replace", "create", "alter", "drop", "truncate", "grant"}
_CHANGES = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Drop, exp.Alter, exp.TruncateTable)
_REFUSED: dict[type[exp.Expr], str] = {
    exp.Lock: "locking rows",
    exp.NextValueFor: "a sequence",
    exp.Command: "a command",
    exp.Placeholder: "a parameter",
    exp.ObjectIdentifier: "a catalog type",
    exp.Dot: "selecting a field of a value",  # PostgreSQL reads `(1).pg_sleep` as a call
}
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)


def guarded(sql: str, sight: Sight) -> str:
    """Raises `RefusedError`.

    A table with hidden columns is replaced by a subquery of the others. So no `*`, whole row or NATURAL JOIN can
    reach them, however the server resolves names.
    """
    if len(sql) > MOST_CHARS:
        raise RefusedError(f"the statement is over {MOST_CHARS} characters; shorten it")
    try:
        sql, tree = _parsed(sql, sight.catalog.dialect)
    except ParseError as error:
        near = f" near {error.errors[0]['highlight']!r}" if error.errors else ""
        raise RefusedError(f"the SQL does not parse{near}; correct it") from None
    except SqlglotError:
        raise RefusedError("the SQL does not parse; look for a quote or comment that is not closed") from None
    except RecursionError:
        raise RefusedError("the statement is nested too deeply; simplify it") from None
    tables = list(_tables(tree, sight))
    _check_hidden(tree, {name for _, name in tables}, sight)
    _check_qualified(tree, tables, sight)
    narrowed = [_narrowing(sql, table, name, sight) for table, name in tables if not sight.is_whole(name)]
    for start, end, text in sorted(narrowed, reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql


def _parsed(sql: str, dialect_name: str) -> tuple[str, exp.Expr]:
    dialect = Dialect.get_or_raise(dialect_name)
    sql = without_comments(sql, dialect)
    tokens = dialect.tokenize(sql)
    first = tokens[0].text.lower() if tokens else ""
    if first in _CHANGING_WORDS:
        raise WriteError
    if first not in ("select", "with", "("):
        raise RefusedError("write one SELECT statement")
    trees = dialect.parse(sql)
    if any(tree and tree.find(*_CHANGES) for tree in trees):
        raise WriteError
    if len(trees) != 1 or not isinstance(tree := trees[0], exp.Query):
        raise RefusedError("write one SELECT statement, and no more")
    aliases = [alias.this for alias in tree.find_all(exp.TableAlias) if alias.this and alias.columns]
    check_tokens(sql, tokens, dialect_name, {name.meta.get("start", -1) for name in aliases})
    for node in tree.walk():
        if what := _REFUSED.get(type(node)):
            raise RefusedError(f"{what} is not allowed; write a plain SELECT")
        if isinstance(node, exp.In) and node.args.get("field"):  # SQLite's `IN table`
            raise RefusedError("write IN with a list or a subquery in parentheses")
        if isinstance(node, exp.DataType) and node.this == exp.DataType.Type.USERDEFINED:  # a table is a type too
            raise RefusedError("cast only to the database's standard types")
    return sql, tree


def _resolved(name: exp.Identifier, dialect: str) -> str:
    """A table's name as the server compares it."""
    exact = dialect == "mysql" or (dialect == "postgres" and name.quoted)
    return name.name if exact else name.name.translate(_LOWER)


def _tables(tree: exp.Expr, sight: Sight) -> Iterator[tuple[exp.Table, str]]:
    """Each mention of a stored table, with its name in the catalog."""
    dialect = sight.catalog.dialect
    closed = {name.lower() for name in sight.catalog.relations if not sight.is_whole(name)}
    for cte in tree.find_all(exp.CTE):
        if cte.alias.lower() in closed or cte.alias.lower().startswith(SYSTEM_PREFIXES):
            raise RefusedError(f"a WITH query may not be called {cte.alias}; give it another name")
    known = {name.translate(_LOWER) if dialect == "sqlite" else name: name for name in sight.relations}
    for table in tree.find_all(exp.Table):
        schema = table.args.get("db")
        if table.catalog or (schema and _resolved(schema, dialect) != sight.catalog.schema):
            raise RefusedError(f"the schema {table.db} may not be read; use only the tables listed")
        if isinstance(table.this, exp.Func):
            continue
        if not isinstance(table.this, exp.Identifier):
            raise RefusedError("name a table or a subquery after FROM")
        name = _resolved(table.this, dialect)
        if not schema and name in _ctes_around(table, dialect):
            continue
        if name not in known:
            remedy = suggest(table.name, sight.relations)
            raise RefusedError(f"there is no table {table.name} that you may read: {remedy}")
        yield table, known[name]


def _ctes_around(node: exp.Expr, dialect: str) -> Iterator[str]:
    while parent := node.parent:
        visible = []
        if isinstance(parent, exp.With) and node.index is not None:
            visible = parent.expressions[: node.index + bool(parent.recursive or dialect == "sqlite")]
        elif isinstance(parent, exp.Query) and not isinstance(node, exp.With):
            visible = parent.ctes
        yield from (_resolved(cte.args["alias"].this, dialect) for cte in visible)
        node = parent


def _check_hidden(tree: exp.Expr, tables: set[str], sight: Sight) -> None:
    """Narrowing is what hides a column. This words the refusal, where SQLite would take `"salary"` for a text."""
    hidden = {name.lower() for table in tables for name in sight.hidden_columns(table)}
    hidden -= {name.lower() for table in tables for name in sight.relations[table].column_names}
    hidden -= {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
    hidden -= {name.name.lower() for alias in tree.find_all(exp.TableAlias) for name in alias.columns}
    joined = [name for join in tree.find_all(exp.Join) for name in join.args.get("using") or ()]
    for column in (*tree.find_all(exp.Column), *joined):
        if column.name.lower() in hidden:
            raise RefusedError(f"there is no column {column.name} that you may read; use only the columns listed")


def _check_qualified(tree: exp.Expr, tables: list[tuple[exp.Table, str]], sight: Sight) -> None:
    """PostgreSQL reads `t.f` as the call `f(t)` when `t` has no such column."""
    if sight.catalog.dialect != "postgres":
        return
    stored = {id(table): sight.relations[name].column_names for table, name in tables}
    offered: dict[str, set[str]] = {}
    derived, computed = set[str](), set[str]()
    for source in tree.find_all(exp.Table, exp.Subquery, exp.Lateral, exp.Unnest, exp.Values):
        alias = source.alias_or_name.lower()
        names = offered.setdefault(alias, {"*"})
        names.update(name.lower() for name in (*source.alias_column_names, *stored.get(id(source), ())))
        if isinstance(source, exp.Unnest) or isinstance(source.this, exp.Func):
            computed |= {alias} if source.alias else FUNCTIONS  # with no alias, it goes by the function's name
            names.update(("key", "value") if source.alias_column_names == [] else ())
        elif id(source) not in stored:
            derived.add(alias)
    for column in tree.find_all(exp.Column):
        alias = column.table.lower()
        if alias and alias not in derived - computed and column.name.lower() not in offered.get(alias, ()):
            remedy = "check the table's alias and its columns"
            raise RefusedError(f"there is no column {column.table}.{column.name} that you may read; {remedy}")


def _narrowing(sql: str, table: exp.Table, name: str, sight: Sight) -> tuple[int, int, str]:
    first, last = table.parts[0].meta, table.parts[-1].meta
    if "start" not in first or "end" not in last:
        raise RefusedError(f"write the table's name plainly: {name}")
    start, end = first["start"], last["end"] + 1
    quoted = (exp.to_identifier(column, quoted=True) for column in sight.relations[name].column_names)
    columns = ", ".join(column.sql(sight.catalog.dialect) for column in quoted)
    alias = "" if table.alias else f" AS {sql[last['start'] : end]}"
    return start, end, f"(SELECT {columns} FROM {sql[start:end]}){alias}"

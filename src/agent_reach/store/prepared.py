"""The few statements that every run or write needs, compiled once and sent straight to the driver."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Connection, Dialect
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.compiler import SQLCompiler

Values = Mapping[str, Any]


def send(connection: Connection, statement: ClauseElement, *rows: Values) -> DBAPICursor:
    """`connection.execute` without the layers that cost more than the statement itself.

    `rows` give every parameter, and are converted by its type. What comes back is as the driver gives it.
    """
    text, arranged = _compiled(statement, connection.dialect, tuple(rows[0]))
    cursor = connection.connection.cursor()
    if len(rows) == 1:
        cursor.execute(text, arranged(rows[0]))
    else:
        cursor.executemany(text, [arranged(row) for row in rows])
    return cursor


@lru_cache(maxsize=64)
def _compiled(
    statement: ClauseElement, dialect: Dialect, names: tuple[str, ...]
) -> tuple[str, Callable[[Values], Any]]:
    compiled = statement.compile(dialect=dialect, column_keys=list(names))
    assert isinstance(compiled, SQLCompiler)
    order = compiled.positiontup or compiled.bind_names.values()
    binds = [(name, compiled.binds[name].type.dialect_impl(dialect).bind_processor(dialect)) for name in order]
    if not compiled.positional:
        return compiled.string, lambda row: {n: convert(row[n]) if convert else row[n] for n, convert in binds}
    return compiled.string, lambda row: [convert(row[name]) if convert else row[name] for name, convert in binds]

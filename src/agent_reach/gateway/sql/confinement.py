"""Runs a free query on a connection that could not do harm even if the guard had missed something."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from agent_reach.gateway.sql.access import Sight
from agent_reach.gateway.sql.faults import explain
from agent_reach.gateway.sql.functions import FUNCTIONS
from agent_reach.gateway.sql.values import to_json
from agent_reach.gateway.tool import ToolError

_VALUE_CHARS, _RESULT_CHARS = 100_000, 20_000_000
_SQLITE_VALUE_BYTES = 10_000_000
_SQLITE_OPERATORS = {"like", "->", "->>"}
_SQLITE_TABLE_FUNCTIONS = ("json_each", "json_tree")


def read_rows(connection: Connection, sql: str, sight: Sight, most: int) -> tuple[list[dict[str, Any]], bool]:
    """At most `most` rows, and whether there were more. Raises `ToolError`."""
    rows: list[dict[str, Any]] = []
    size, options = 0, {"stream_results": True, "no_parameters": True}
    try:
        with _confined(connection, sight), connection.exec_driver_sql(sql, execution_options=options) as result:
            names = _distinct(list(result.keys()))
            for row in result:
                if len(rows) == most:
                    return rows, True
                rows.append(dict(zip(names, map(to_json, row), strict=True)))
                size += _checked_size(rows[-1])
                if size > _RESULT_CHARS:
                    raise ToolError(f"the result is over {_RESULT_CHARS} characters; select less", fault="request")
    except DBAPIError as error:
        reply = explain(error, "running").reply
        # A wrong query says nothing of the database's health, so it is not retried and opens no breaker.
        raise ToolError(reply.message.partition("\nLINE ")[0], fault=reply.fault or "request") from None
    return rows, False


def _checked_size(row: dict[str, Any]) -> int:
    sizes = {name: len(str(value)) for name, value in row.items()}
    for name, size in sizes.items():
        if size > _VALUE_CHARS:
            message = f"a value of {name} is over {_VALUE_CHARS} characters; leave it out, or cut it with substr"
            raise ToolError(message, fault="request")
    return sum(sizes.values())


def _distinct(names: list[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        free, number = name, 1
        while free in found or (number > 1 and free in names):
            number += 1
            free = f"{name}_{number}"
        found.append(free)
    return found


@contextmanager
def _confined(connection: Connection, sight: Sight) -> Iterator[None]:
    """On a server, the account is what confines: see `Explorer`."""
    driver = connection.connection.driver_connection
    if not isinstance(driver, sqlite3.Connection):
        yield
        return
    for name in _SQLITE_TABLE_FUNCTIONS:  # their first use looks like a write to the authorizer
        driver.execute(f"SELECT 1 FROM {name}('[]')").close()
    length = driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _SQLITE_VALUE_BYTES)
    driver.set_authorizer(partial(_authorize, sight))
    try:
        yield
    finally:
        driver.set_authorizer(None)
        driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, length)


def _authorize(
    sight: Sight, action: int, table: str | None, name: str | None, _: str | None, within: str | None
) -> int:
    relations, table, within = sight.catalog.relations, table or "", within or ""
    in_view = within in relations and relations[within].is_view
    if action == sqlite3.SQLITE_FUNCTION:
        allowed = in_view or name in FUNCTIONS or name in _SQLITE_OPERATORS
    elif action == sqlite3.SQLITE_READ:
        # With no name, only rows are counted; SQLite does not say then whether that is for a view or a WITH query.
        own = table in sight.relations and (name in sight.relations[table].column_names or sight.is_whole(table))
        allowed = own or in_view or not name or table in _SQLITE_TABLE_FUNCTIONS
    else:
        allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

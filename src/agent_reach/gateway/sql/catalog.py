"""A database's tables and views, as it describes them itself."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Inspector, inspect
from sqlalchemy.engine.reflection import ObjectKind
from sqlalchemy.exc import DBAPIError, InvalidRequestError
from sqlalchemy.types import NullType, String

SYSTEM_PREFIXES = ("pg_", "sqlite_")

_MYSQL_COLUMNS = """
SELECT table_name, column_name, data_type, column_comment, column_key FROM information_schema.columns
WHERE table_schema = DATABASE() ORDER BY ordinal_position
"""
_REMARK = re.compile(r"""^\s*["`\[]?(\w+).*?--\s*(.+)$""", re.MULTILINE)


@dataclass(frozen=True)
class Column:
    name: str
    type: str = ""
    comment: str = ""
    is_text: bool = False
    is_key: bool = False
    refers_to: tuple[str, str] | None = None
    """A table and its column."""
    values: tuple[str, ...] = ()
    """Those that it takes, when they are few."""


@dataclass(frozen=True)
class Relation:
    name: str
    columns: tuple[Column, ...]
    comment: str = ""
    is_view: bool = False

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]


@dataclass(frozen=True)
class Catalog:
    dialect: str
    """sqlglot's name for it."""
    schema: str
    """The connection's own. No other is read."""
    relations: Mapping[str, Relation]


def read_catalog(connection: Connection, dialect: str) -> Catalog:
    inspector = inspect(connection)
    views = set(inspector.get_view_names())
    if dialect == "postgres":
        views.update(inspector.get_materialized_view_names())
        readers = inspector.get_multi_columns, inspector.get_multi_pk_constraint, inspector.get_multi_foreign_keys
        parts: list[Any] = [read(kind=ObjectKind.ANY) for read in (*readers, inspector.get_multi_table_comment)]
        described = {key[1]: [part[key] for part in parts] for key in parts[0]}
    else:
        described = {}
        for name in [*inspector.get_table_names(), *views]:
            with suppress(DBAPIError, InvalidRequestError):  # a view that no longer works must not hide the rest
                described[name] = _described(connection, inspector, name)
    found = {name: _relation(name, name in views, *parts) for name, parts in described.items()}
    if dialect == "mysql":
        found = _listed(connection, views) | found
    relations = {name: found[name] for name in sorted(found) if not name.startswith(SYSTEM_PREFIXES)}
    return Catalog(dialect, inspector.default_schema_name or "", relations)


def _listed(connection: Connection, views: set[str]) -> dict[str, Relation]:
    """MySQL shows no definition of a view, or of a table granted by column, to an account with only SELECT."""
    columns: dict[str, list[Column]] = {}
    for table, name, kind, comment, key in connection.exec_driver_sql(_MYSQL_COLUMNS):
        column = Column(name, kind, comment, is_text=kind.endswith(("char", "text")), is_key=key == "PRI")
        columns.setdefault(table, []).append(column)
    return {name: Relation(name, tuple(own), is_view=name in views) for name, own in columns.items()}


def _described(connection: Connection, inspector: Inspector, name: str) -> list[Any]:
    columns, keys = inspector.get_columns(name), [inspector.get_pk_constraint(name), inspector.get_foreign_keys(name)]
    if connection.dialect.name != "sqlite":
        return [columns, *keys, inspector.get_table_comment(name)]
    source = connection.exec_driver_sql("SELECT sql FROM sqlite_master WHERE name = ?", (name,)).scalar()
    remarks = dict(_REMARK.findall(source or ""))  # SQLite keeps comments only in the text of CREATE TABLE
    return [[{**column, "comment": remarks.get(column["name"])} for column in columns], *keys, {}]


def _relation(name: str, is_view: bool, columns: Any, primary: Any, foreign: Any, comment: Any) -> Relation:
    targets = {
        own: (key["referred_table"], other)
        for key in foreign
        if not key["referred_schema"]
        for own, other in zip(key["constrained_columns"], key["referred_columns"], strict=False)
    }
    found = tuple(
        Column(
            name=column["name"],
            type="" if isinstance(column["type"], NullType) else type(column["type"]).__name__.lower(),
            comment=column.get("comment") or "",
            is_text=isinstance(column["type"], String) and not hasattr(column["type"], "enums"),
            is_key=column["name"] in primary["constrained_columns"],
            refers_to=targets.get(column["name"]),
            values=tuple(getattr(column["type"], "enums", ())),
        )
        for column in columns
    )
    return Relation(name, found, comment.get("text") or "", is_view)

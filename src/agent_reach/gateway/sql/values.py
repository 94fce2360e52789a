"""Values on their way between JSON and a database driver."""

import base64
import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import BindParameter, Connection, TextClause, bindparam, text

from agent_reach.contracts.schema import Schema, types_of
from agent_reach.contracts.values import as_json, exact
from agent_reach.gateway.sql.backends import MYSQL
from agent_reach.gateway.sql.parsed import Statement
from agent_reach.gateway.tool import ToolError

_DECIMAL = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_MYSQL_EXPONENT = 30
"""A float beyond this power of ten, either way, does not fit MySQL's decimals."""


class _Typed(str):
    """Text for SQLite and inside JSON, and `value` for a server."""

    value: Decimal | datetime


def typed(value: Any, field: Schema) -> Any:
    """Mark the text that the argument's schema says is a decimal, or a time with a zone. Raises `ToolError`."""
    if isinstance(value, list):
        return [typed(item, field.get("items", {})) for item in value]
    if isinstance(value, float) and types_of(field) - {"null"} == {"integer"}:
        return int(value)
    if isinstance(value, str) and field.get("format") == "decimal":
        if not _DECIMAL.fullmatch(value):
            raise ToolError(f"{value[:40]!r} is not a decimal; write digits, as in 1234.50", fault="request")
        return _marked(value, Decimal(value))
    if isinstance(value, str) and field.get("format") == "date-time":
        with suppress(ValueError):
            if (moment := datetime.fromisoformat(value.upper())).tzinfo:
                return _marked(value, moment)
    return value


def _marked(written: str, value: Decimal | datetime) -> str:
    marked = _Typed(written)
    marked.value = value
    return marked


def bind_values(
    connection: Connection, statement: Statement, arguments: Mapping[str, Any]
) -> tuple[TextClause, dict[str, Any]]:
    sql, values, lists = statement.text, {}, list[BindParameter[Any]]()
    for key, bind in statement.keyed_binds.items():
        value = arguments.get(bind.name)
        if bind.place != "list":
            values[key] = _bound(connection, value)
            continue
        items = value if isinstance(value, list) else [] if value is None else [value]
        if not items and connection.dialect.name == "postgresql":
            sql = _with_empty_array(sql, key)
        if f" :{key} " in sql:
            values[key] = [_bound(connection, item) for item in items]
            lists.append(bindparam(key, expanding=True))
    return text(sql).bindparams(*lists), values


def _with_empty_array(sql: str, key: str) -> str:
    """SQLAlchemy's empty list is one of integers, which PostgreSQL will not compare with text."""
    return re.sub(rf"(?i)\b(NOT\s+)?IN\s+:{key} ", lambda found: " <> ALL('{}') " if found[1] else " = ANY('{}') ", sql)


def _bound(connection: Connection, value: Any) -> Any:
    backend = connection.dialect.name
    if isinstance(value, list | dict):
        return json.dumps(as_json(value), ensure_ascii=False)
    if isinstance(value, _Typed):
        if backend == "sqlite":
            return str(value)
        if backend in MYSQL and isinstance(value.value, datetime):
            return _in_session_zone(connection, value.value)
        return value.value
    if isinstance(value, float) and backend != "sqlite":  # or the server would do `balance - :amount` in floats
        number = Decimal(repr(value))
        return number if number.is_finite() and abs(number.adjusted()) <= _MYSQL_EXPONENT else value
    return value


def _in_session_zone(connection: Connection, moment: datetime) -> Any:
    """MySQL's drivers drop a time's zone, and only the server knows its own."""
    seconds = Decimal((moment - _EPOCH) // _MICROSECOND).scaleb(-6)
    if (local := connection.scalar(text("SELECT FROM_UNIXTIME(:seconds)"), {"seconds": seconds})) is None:
        message = f"this server cannot convert {moment.isoformat()} to its time zone; give the time with no offset"
        raise ToolError(message, fault="request")
    return local


def to_json(value: Any) -> Any:
    """A number that a float cannot hold comes out as text, with all its digits."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case Decimal():
            return exact(value)
        case date() | time():
            return value.isoformat()
        case timedelta():
            return _clock(value)
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case list() | tuple():
            return [to_json(item) for item in value]
        case dict():
            return {str(key): to_json(item) for key, item in value.items()}
    return str(value)


def _clock(span: timedelta) -> str:
    """MySQL's TIME, which may be negative or over a day."""
    hours, rest = divmod(abs(span), timedelta(hours=1))
    return f"{'-' if span < timedelta() else ''}{hours:02}{(_EPOCH + rest).time().isoformat()[2:]}"

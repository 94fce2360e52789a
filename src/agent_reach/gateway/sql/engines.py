"""A database's URL, and the pool of connections to it."""

import json
import sqlite3
from decimal import Decimal
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, QueuePool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError

EXTRAS = {"psycopg": "postgres", "pymysql": "mysql"}
"""The extra that installs each driver."""


def parse_url(url: str) -> URL:
    try:
        return make_url(url)
    except (ArgumentError, ValueError):
        raise ValueError(
            "this is not a database URL: write sqlite:///data/app.db, or postgresql://user:password@host/name"
        ) from None


def sqlite_file(address: URL, root: Path) -> Path:
    if address.host or address.database in (None, "", ":memory:"):
        raise ValueError("name a file: sqlite:///data/app.db within the project, or sqlite:////srv/app.db")
    return (root / Path(str(address.database).removeprefix("file:")).expanduser()).resolve()


def file_engine(file: Path, *, writes: bool) -> Engine:
    address = f"{file.as_uri()}?mode={'rw' if writes else 'ro'}"

    def connect() -> sqlite3.Connection:
        # The driver's own BEGIN misses a write that starts with WITH, so the transaction sends it.
        connection = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, hide_parameters=True)


def server_engine(address: URL) -> Engine:
    """No connection is made yet. Raises `ValueError`, or `ImportError` for a driver that is not installed."""
    if address.drivername in ("mysql", "mariadb") and not find_spec("MySQLdb"):
        address = address.set(drivername=f"{address.drivername}+pymysql")
    try:
        psycopg = address.get_driver_name() == "psycopg"
        options = {"json_deserializer": partial(json.loads, parse_float=Decimal)} if psycopg else {}
        engine = create_engine(address, pool_pre_ping=True, hide_parameters=True, **options)
    except NoSuchModuleError:
        raise ValueError(
            f"SQLAlchemy knows no database {address.drivername!r}: "
            "use sqlite, postgresql, mysql or mariadb, or install that dialect"
        ) from None
    if engine.dialect.is_async:
        raise ValueError(f"{address.drivername} is an async driver: name a plain one, such as psycopg or pymysql")
    if psycopg:
        event.listen(engine, "connect", _adapt_psycopg)
    return engine


def _adapt_psycopg(connection: Any, _: object) -> None:
    from psycopg.types.string import TextLoader

    connection.prepare_threshold = None  # a prepared statement fails once its table has gained a column
    connection.adapters.register_loader("interval", TextLoader)  # a timedelta would make a month 30 days

"""The same small database on SQLite, MariaDB and PostgreSQL."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import pytest
from sqlalchemy import URL, Engine, NullPool, create_engine, make_url, text

from agent_reach.gateway.tool import Call, ToolError
from agent_reach.gateway.toolbox import tool_of

_NUMBERS = count()
_SERIAL = {"sqlite": "INTEGER", "mariadb": "INTEGER AUTO_INCREMENT", "postgresql": "SERIAL"}


@dataclass
class Db:
    kind: str
    name: str
    owner: URL
    """An account with every right in this database, and no other."""
    admin: Engine

    def __call__(self, *statements):
        """Runs statements as the superuser, and gives the rows of the last."""
        with self.admin.begin() as connection:
            for statement in statements:
                result = connection.execute(text(statement))
            return [tuple(row) for row in result] if result.returns_rows else None

    def url(self, **changes):
        return self.owner.set(**changes).render_as_string(hide_password=False)

    def account(self, role, *grants):
        """The URL of a new account. A grant is such as `SELECT ON stock`."""
        user = f"{self.name}_{role}"
        secret = "PASSWORD" if self.kind == "postgresql" else "IDENTIFIED BY"
        self(f"CREATE USER {user} {secret} 'pw@{role}/1'", *(f"GRANT {grant} TO {user}" for grant in grants))
        return self.url(username=user, password=f"pw@{role}/1")

    async def until_busy(self, statements):
        """Waits until the server is running this many of the owner's statements on `stock`."""
        running = {
            "postgresql": "pg_stat_activity WHERE state = 'active' AND query ~ 'stock|FETCH' AND usename",
            "mariadb": "information_schema.processlist WHERE info REGEXP 'stock' AND user",
        }
        query = f"SELECT count(*) FROM {running[self.kind]} = '{self.owner.username}'"
        async with asyncio.timeout(60):
            while self(query) != [(statements,)]:
                await asyncio.sleep(0.02)


@pytest.fixture(params=["sqlite", "mariadb", "postgresql"])
def db(request, tmp_path):
    kind, name = request.param, f"app{next(_NUMBERS)}"
    if kind == "sqlite":
        url = make_url(f"sqlite:///{tmp_path}/app.db")
        made = Db(kind, name, url, create_engine(url, poolclass=NullPool))
    else:
        made = _on_server(kind, name, request.getfixturevalue(kind))
    made(
        "CREATE TABLE stock (sku VARCHAR(20) PRIMARY KEY, units INTEGER NOT NULL CHECK (units >= 0))",
        f"CREATE TABLE orders (id {_SERIAL[kind]} PRIMARY KEY, sku VARCHAR(20) NOT NULL, note TEXT, "
        "FOREIGN KEY (sku) REFERENCES stock (sku))",
        "INSERT INTO stock VALUES ('tea', 10), ('茶杯', 5), ('pot', 0)",
    )
    if kind == "postgresql":
        made(*(f"ALTER TABLE {table} OWNER TO {made.owner.username}" for table in ("stock", "orders")))
    return made


def _on_server(kind, name, root):
    """In PostgreSQL a schema stands for the database, being much quicker to make."""
    owner = root.set(drivername=root.get_backend_name())
    if kind == "postgresql":
        own = {"options": f"-csearch_path={name}"}
        setup, admin, owner = [f"CREATE SCHEMA {name}"], root.set(query=own), owner.set(query=own)
        setup.append(f"GRANT USAGE ON SCHEMA {name} TO PUBLIC")
    else:
        setup, admin, owner = [f"CREATE DATABASE {name}"], root.set(database=name), owner.set(database=name)
    Db(kind, name, owner, create_engine(root, poolclass=NullPool))(*setup)
    made = Db(kind, name, owner, create_engine(admin, poolclass=NullPool))
    made.owner = make_url(made.account("owner", f"ALL ON SCHEMA {name}" if kind == "postgresql" else "ALL ON *"))
    return made


@pytest.fixture
def sql_tool(make_tool, db):
    """Besides being called through the gateway, the tool can make one `attempt`, with no retry."""

    async def make(sql, database=None, limits=None, **fields):
        settings = {"databases": {"app": {"url": db.url()} | (database or {})}, "limits": limits or {}}
        tool = await make_tool(settings | {"approval": "never"}, tool_type="sql", database="app", sql=sql, **fields)
        tool.connector = tool_of(tool.center.agents[0], "probe").connector

        async def attempt(key="key", timeout_s=120, **arguments):
            try:
                return await tool.connector.send(Call(arguments, timeout_s, tool.skill.effect == "write", key))
            except ToolError as error:
                return error.reply

        tool.attempt = attempt
        return tool

    return make


class Proxy:
    """Passes a database's traffic on, and can drop one connection at a statement."""

    def __init__(self, port):
        self.port, self.cuts, self._cut, self._open = port, 0, None, []

    def cut(self, word, *, delivered):
        """With `delivered`, the server runs the statement, and its answer is lost."""
        self._cut = re.compile(rb"(?<![A-Z])%b(?![A-Z])" % word.encode()), delivered

    def drop_all(self):
        for writer in self._open:
            writer.close()

    async def serve(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self.port)
        self._open += [to_client, to_server]
        answer_is_lost = False

        async def upward():
            nonlocal answer_is_lost
            while data := await from_client.read(1 << 16):
                if self._cut and self._cut[0].search(data):
                    answer_is_lost, self._cut, self.cuts = self._cut[1], None, self.cuts + 1
                    if not answer_is_lost:
                        return
                to_server.write(data)

        async def downward():
            while (data := await from_server.read(1 << 16)) and not answer_is_lost:
                to_client.write(data)

        async def pump(direction):
            with suppress(ConnectionError):
                await direction()
            to_client.close()
            to_server.close()

        await asyncio.gather(pump(upward), pump(downward))


@pytest.fixture
async def proxy(db):
    made = Proxy(db.owner.port)
    async with await asyncio.start_server(made.serve, "127.0.0.1", 0) as listener:
        made.url = db.url(port=listener.sockets[0].getsockname()[1])
        yield made
        made.drop_all()

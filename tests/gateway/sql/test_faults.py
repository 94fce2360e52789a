import asyncio
import socket

import pytest
from sqlalchemy import text

servers = pytest.mark.parametrize("db", ["mariadb", "postgresql"], indirect=True)


def sleeping(db):
    """A condition that takes ten minutes."""
    return "pg_sleep(600) IS NULL" if db.kind == "postgresql" else "SLEEP(600) = 9"


@servers
@pytest.mark.parametrize("start", ["SELECT sku FROM stock", "DELETE FROM stock"])
async def test_a_cancelled_call_stops_its_statement_on_the_server(db, sql_tool, start):
    tool = await sql_tool(f"{start} WHERE sku = :sku AND {sleeping(db)}")
    call = asyncio.ensure_future(tool.attempt(timeout_s=600, sku="tea"))
    await db.until_busy(1)
    call.cancel()
    await db.until_busy(0)
    assert (await tool.attempt(sku=None)).status == "ok"


@servers
async def test_the_server_stops_a_slow_read_with_no_word_from_the_caller(db, sql_tool):
    tool = await sql_tool(f"SELECT sku FROM stock WHERE {sleeping(db)}")
    reply = await tool.attempt(timeout_s=0.3)
    assert (reply.status, reply.fault) == ("failed", "timeout")
    await db.until_busy(0)


@servers
async def test_a_write_that_times_out_is_known_to_have_changed_nothing(db, sql_tool):
    tool = await sql_tool(["UPDATE stock SET units = 1", f"DELETE FROM stock WHERE {sleeping(db)}"], timeout_ms=2000)
    reply = await tool()
    assert (reply.status, reply.message) == ("failed", "probe: timed out after 2 s, and nothing was changed")
    await db.until_busy(0)
    assert db("SELECT units FROM stock WHERE sku = 'tea' FOR UPDATE") == [(10,)]


async def test_a_lock_is_a_passing_fault(db, sql_tool):
    tool = await sql_tool("UPDATE stock SET units = 1 WHERE sku = 'tea'")
    assert (await tool.attempt()).status == "ok"
    with db.admin.begin() as rival:
        rival.execute(text("UPDATE stock SET units = 2"))
        reply = await tool.attempt(timeout_s=3)
    assert (reply.status, reply.fault, "lock" in reply.message.lower()) == ("failed", "passing", True)


@servers
async def test_a_deadlock_is_a_passing_fault_and_its_victim_is_undone(db, sql_tool):
    add = "UPDATE stock SET units = units + 1 WHERE sku = {}"
    tool = await sql_tool([add.format(":first"), add.format("'茶杯'"), add.format(":second")])
    with db.admin.begin() as gate:  # holds both calls until each has its first row
        gate.execute(text("SELECT 1 FROM stock WHERE sku = '茶杯' FOR UPDATE"))
        calls = asyncio.gather(tool.attempt(first="tea", second="pot"), tool.attempt(first="pot", second="tea"))
        while db(WAITING[db.kind]) != [(2,)]:
            assert not calls.done()
            await asyncio.sleep(0.2)
    victim, winner = sorted(await calls, key=lambda reply: reply.status)
    assert (victim.status, victim.fault, "deadlock" in victim.message.lower()) == ("failed", "passing", True)
    assert (winner.status, db("SELECT sum(units) FROM stock")) == ("ok", [(18,)])


WAITING = {
    "postgresql": "SELECT count(*) FROM pg_locks WHERE NOT granted",
    "mariadb": "SELECT count(*) FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'",
}


async def test_a_refused_value_is_the_fault_of_the_request(db, sql_tool):
    tool = await sql_tool(["INSERT INTO stock VALUES (:sku, :units)", "INSERT INTO orders (sku) VALUES (:of)"])
    good = {"sku": "new", "units": 1, "of": "tea"}
    for bad in ({"sku": "tea"}, {"units": -1}, {"units": None}, {"units": 10**30}, {"of": "no"}, {"sku": "\ud800"}):
        reply = await tool.attempt(**good | bad)
        assert (reply.status, reply.fault) == ("failed", "request"), reply.message
    assert (await tool.attempt(**good)).output == {"affected": 2}


@pytest.mark.parametrize("db", ["sqlite", "postgresql"], indirect=True)
async def test_a_constraint_that_fails_at_the_commit_leaves_nothing_behind(db, sql_tool):
    db("CREATE TABLE gifts (sku VARCHAR(20) REFERENCES stock (sku) DEFERRABLE INITIALLY DEFERRED)")
    if db.kind == "postgresql":
        db(f"GRANT ALL ON gifts TO {db.owner.username}")
    tool = await sql_tool("INSERT INTO gifts VALUES (:sku)")
    reply = await tool(sku="no")
    assert (reply.status, reply.fault) == ("failed", "request")
    db("INSERT INTO gifts VALUES ('pot')")
    assert (await tool(sku="tea")).status == "ok"
    assert db("SELECT sku FROM gifts ORDER BY sku") == [("pot",), ("tea",)]


@servers
async def test_a_server_that_is_down_was_never_sent_the_write(db, sql_tool):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        tool = await sql_tool("DELETE FROM orders", {"url": db.url(port=closed.getsockname()[1])})
        reply = await tool()
        assert (reply.status, reply.fault) == ("failed", "unsent")
        assert "could not be checked" in (await tool.connector.warnings(writes=True))[0]


@servers
async def test_a_read_is_made_again_when_its_connection_drops(sql_tool, proxy):
    tool = await sql_tool("SELECT units FROM stock WHERE sku = 'tea'", {"url": proxy.url}, returns="one")
    proxy.cut("stock", delivered=True)
    assert ((await tool()).output, proxy.cuts) == ({"units": 10}, 1)


@servers
async def test_a_connection_that_died_in_the_pool_costs_no_write(sql_tool, proxy):
    tool = await sql_tool("INSERT INTO orders (sku) VALUES ('tea')", {"url": proxy.url})
    assert (await tool()).status == "ok"
    proxy.drop_all()
    assert (await tool()).status == "ok"

import asyncio

import pytest

from agent_reach.errors import ConfigError

servers = pytest.mark.parametrize("db", ["mariadb", "postgresql"], indirect=True)
sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)

KEYS = {"idempotency_table": "reach_writes"}
ORDER = [
    {"sql": "INSERT INTO orders (sku) VALUES (:sku) RETURNING id", "affects": 1},
    {"sql": "UPDATE stock SET units = units - 1 WHERE sku = :sku AND units > 0", "affects": 1, "message": "库存不足"},
]


def state(db):
    return db("SELECT (SELECT count(*) FROM orders), units FROM stock WHERE sku = 'tea'")[0]


async def order(tool):
    return await tool.center.run({"steps": [{"step_id": 1, "skill": "probe", "params": {"sku": "tea"}}]})


async def test_statements_commit_together_and_a_miss_undoes_them_all(db, sql_tool):
    tool = await sql_tool(ORDER, returns="one")
    assert (tool.skill.effect, tool.skill.idempotent) == ("write", False)
    assert (await tool(sku="tea")).output == {"id": 1}
    missed = await tool(sku="pot")
    assert (missed.status, missed.message) == ("declined", "库存不足")
    assert state(db) == (1, 9)


async def test_a_fault_in_a_later_statement_undoes_the_earlier(db, sql_tool):
    tool = await sql_tool([*ORDER, "UPDATE stock SET units = -1"])
    reply = await tool(sku="tea")
    assert (reply.status, reply.fault, state(db)) == ("failed", "request", (0, 10))


async def test_a_row_that_matches_counts_though_its_value_is_the_same(db, sql_tool):
    step = {"sql": "UPDATE stock SET units = units WHERE units >= :least", "affects": {"min": 1, "max": 2}}
    tool = await sql_tool([step, "INSERT INTO orders (sku) VALUES ('tea')"])
    assert (await tool(least=5)).output == {"affected": 3}
    assert "statement 1 affected 3 rows, and should affect 1 to 2" in (await tool(least=0)).message
    assert "affected 0 rows" in (await tool(least=99)).message
    assert state(db) == (1, 10)


async def test_rows_past_the_limit_of_the_reply_are_counted(db, sql_tool):
    tool = await sql_tool({"sql": "DELETE FROM stock RETURNING sku", "affects": {"max": 2}}, limits={"sql_rows": 1})
    assert "affected 3 rows" in (await tool()).message
    assert state(db) == (0, 10)


async def test_the_columns_of_one_row_are_values_for_later_statements(db, sql_tool):
    tool = await sql_tool([ORDER[0], "UPDATE orders SET note = 'second' WHERE id = :id AND :id > 1"], returns="one")
    assert list(tool.skill.input_schema["properties"]) == ["sku"]
    assert [(await tool(sku="tea")).output for _ in range(2)] == [{"id": 1}, {"id": 2}]
    assert db("SELECT note FROM orders ORDER BY id") == [(None,), ("second",)]


async def test_concurrent_orders_never_oversell(db, sql_tool):
    tool = await sql_tool(ORDER[::-1], KEYS)
    replies = await asyncio.gather(*(tool.attempt(f"key {n}", sku="tea") for n in range(16)))
    assert sorted(reply.status for reply in replies) == ["declined"] * 6 + ["ok"] * 10
    assert (state(db), db("SELECT count(*) FROM reach_writes")) == ((10, 0), [(10,)])


async def test_concurrent_resends_from_two_centers_run_once_and_all_get_the_reply(db, sql_tool):
    tools = [await sql_tool(ORDER, KEYS, returns="one") for _ in range(2)]
    assert tools[0].skill.idempotent
    replies = await asyncio.gather(*(tool.attempt(sku="tea") for tool in tools * 10))
    assert [(reply.message, reply.output) for reply in replies] == [("", {"id": 1})] * 20
    assert state(db) == (1, 9)
    assert (await tools[0].attempt("KEY", sku="tea")).output == {"id": 2}


async def test_a_key_is_spent_only_by_a_write_that_commits_and_only_on_its_arguments(db, sql_tool):
    tool = await sql_tool(ORDER, KEYS)
    assert (await tool.attempt(sku="pot")).status == "declined"
    assert (await tool.attempt(sku="tea")).status == "ok"
    other = await tool.attempt(sku="茶杯")
    assert (other.fault, "other arguments" in other.message, state(db)) == ("request", True, (1, 9))


@sqlite
async def test_a_tool_that_is_declared_not_idempotent_keeps_no_key(db, sql_tool):
    tool = await sql_tool(ORDER, KEYS, idempotent=False)
    assert (tool.skill.idempotent, (await tool(sku="tea")).status) == (False, "ok")
    assert db("SELECT name FROM sqlite_master WHERE name = 'reach_writes'") == []


@servers
@pytest.mark.parametrize(("word", "delivered"), [("COMMIT", True), ("COMMIT", False), ("stock", True)])
async def test_a_write_whose_connection_drops_happens_exactly_once(db, sql_tool, proxy, word, delivered):
    tool = await sql_tool(ORDER, KEYS | {"url": proxy.url}, returns="one")
    await tool.attempt(sku="pot")  # makes the table, which has a commit of its own
    proxy.cut(word, delivered=delivered)
    result = await order(tool)
    assert (result.status, proxy.cuts, state(db)) == ("done", 1, (1, 9))
    assert [(result.outputs[1]["id"],)] == db("SELECT id FROM orders")


@servers
@pytest.mark.parametrize(
    ("word", "delivered", "status", "left"),
    [
        ("COMMIT", True, "unknown_outcome", (1, 9)),
        ("COMMIT", False, "unknown_outcome", (0, 10)),
        ("stock", True, "failed", (0, 10)),
    ],
)
async def test_with_no_table_a_drop_is_unknown_only_at_the_commit(db, sql_tool, proxy, word, delivered, status, left):
    tool = await sql_tool(ORDER, {"url": proxy.url})
    proxy.cut(word, delivered=delivered)
    assert ((await order(tool)).status, state(db)) == (status, left)


@servers
async def test_an_account_that_cannot_make_the_table_is_told_how(db, sql_tool):
    tool = await sql_tool("UPDATE stock SET units = units - 1", KEYS | {"url": db.account("clerk", "ALL ON stock")})
    reply, (warning,) = await tool(), await tool.connector.warnings(writes=True)
    statement = warning.split("`")[1]
    assert (reply.status, statement in reply.message, state(db)) == ("failed", True, (0, 10))
    db(
        statement,
        f"GRANT SELECT, INSERT, UPDATE ON reach_writes TO {db.name}_clerk",
        "DELETE FROM stock WHERE units = 0",
    )
    assert [(await tool()).output for _ in range(2)] == [{"affected": 2}] * 2
    assert (state(db), await tool.connector.warnings(writes=True)) == ((0, 9), [])


@sqlite
@pytest.mark.parametrize(
    ("sql", "database", "complaint"),
    [
        ([], {}, "sql: "),
        (["DELETE FROM orders", "DROP TABLE stock"], {}, "sql.1: write one SELECT"),
        (["SELECT 1 AS a", "SELECT 2 AS b"], {}, "only a write takes several statements"),
        ({"sql": "DELETE FROM orders", "affects": {"min": 2, "max": 1}}, {}, "`max` is below `min`"),
        ({"sql": "DELETE FROM orders", "affect": 1}, {}, "did you mean 'affects'"),
        ({"sql": "DELETE FROM orders", "message": "no"}, {}, "add `affects`"),
        ("DELETE FROM orders", {"idempotency_table": "a; b"}, "must be a plain name"),
        ("DELETE FROM orders", {"read_url": "sqlite:///app.db"}, "remove `read_url`"),
        ("DELETE FROM orders", {"url": "postgresql://db.test/a", "read_url": "mysql://db.test/a"}, "a postgresql URL"),
    ],
)
async def test_a_write_that_cannot_work_is_refused_on_loading(sql_tool, sql, database, complaint):
    with pytest.raises(ConfigError, match=complaint):
        await sql_tool(sql, database)

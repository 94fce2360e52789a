"""`execute_sql` and `describe_schema`, on each kind of database."""

import json

import pytest

from agent_reach import ReachCenter
from agent_reach.contracts.user import User
from agent_reach.gateway.sql import explorer
from agent_reach.gateway.tool import Call, ToolError
from agent_reach.gateway.toolbox import tool_of

ACCESS = {"*": {"stock": "*", "staff": {"except": ["salary", "grade"]}, "shelf": "*"}, "hr": {"*": "*"}}


@pytest.fixture
async def tools(db, tmp_path):
    db(
        "CREATE TABLE staff (id INTEGER PRIMARY KEY, full_name TEXT, team TEXT, grade TEXT, info TEXT, salary INTEGER)",
        *(f"INSERT INTO staff VALUES ({n}, 'Ann', 'east', 'g7', 'ann@example.com', {7770 + n})" for n in (1, 2, 3)),
        "CREATE VIEW shelf AS SELECT sku FROM stock WHERE units > 0 AND sku NOT IN (SELECT sku FROM orders)",
    )
    database = {"url": db.url()}
    if db.kind != "sqlite":
        every = f"ALL TABLES IN SCHEMA {db.name}" if db.kind == "postgresql" else "*"
        database["read_url"] = db.account("reader", f"SELECT ON {every}")
    centers = []

    async def make(limits=None, reader=True, **fields):
        agent = {"agent_id": "sqler", "builtin": "sqler", "database": "app", "execute_sql": True, "access": ACCESS}
        settings = {"databases": {"app": database if reader else db.url()}, "limits": limits or {}}
        for name, content in {"config/settings.json": settings, "agents/sqler.json": agent | fields}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(json.dumps(content))
        centers.append(center := ReachCenter.from_project(tmp_path))
        await center.start()

        async def send(sql=None, roles=(), whole=False, timeout_s=60):
            name, arguments = ("describe_schema", {"question": "?"}) if sql is None else ("execute_sql", {"sql": sql})
            call = Call(arguments, timeout_s, user=User(id="u", roles=list(roles)), whole=whole)
            try:
                return await tool_of(center.agents[0], name).connector.send(call)
            except ToolError as error:
                return error.reply

        return send

    yield make
    for center in centers:
        await center.close()


async def test_no_form_of_query_reaches_a_hidden_column(tools, db):
    send = await tools()
    reads = [
        "SELECT * FROM staff",
        "SELECT staff.* FROM staff",
        "WITH s AS (SELECT * FROM staff) SELECT * FROM s",
        "SELECT * FROM (SELECT * FROM staff AS a) b",
        f"SELECT * FROM {'main' if db.kind == 'sqlite' else db.name}.staff",
        "SELECT id FROM staff NATURAL JOIN (SELECT 1 AS salary) guess",
    ]
    if db.kind == "postgresql":
        reads += ["SELECT s FROM staff s", "SELECT to_json(staff) FROM staff", "SELECT * FROM staff s(a, b, c, d)"]
    for sql in reads:
        rows = (await send(sql)).output["rows"]
        assert len(rows) == 3
        assert "777" not in str(rows)
    assert (await send("SELECT id AS salary FROM staff s ORDER BY s.salary")).status == "failed"
    assert (await send("SELECT max(salary) AS top FROM staff", roles=["hr"])).output["rows"] == [{"top": 7773}]


async def test_the_schema_shows_only_what_the_role_may_read_and_no_personal_values(tools):
    queries = [
        {"question": "pay", "sql": "SELECT salary FROM staff"},
        {"question": "skus", "sql": "SELECT * FROM stock"},
    ]
    send = await tools(notes={"staff.salary": "in yuan", "stock": "on hand"}, queries=queries)
    plain, whole = str((await send()).output), str((await send(roles=["hr"])).output)
    for text in ("salary", "in yuan", "g7", "orders", "-> stock.sku"):
        assert text in whole
        assert text not in plain
    for text in ("east", "on hand", "shelf(", "skus", "id integer PK"):
        assert text in plain
    assert "ann" not in whole.lower()


async def test_ordinary_reads_give_their_rows(tools, db):
    send = await tools()
    reads = {
        "WITH x AS (SELECT 1 AS n) SELECT n FROM x": [{"n": 1}],
        "SELECT count(*) AS n FROM shelf": [{"n": 2}],
        "SELECT sku FROM shelf WHERE sku LIKE 't%' AND sku <> ':a'": [{"sku": "tea"}],
        "SELECT a.id, b.id FROM staff a JOIN staff b ON b.id = a.id + 2": [{"id": 1, "id_2": 3}],
    }
    if db.kind == "sqlite":
        reads["SELECT value FROM json_each('[4]')"] = [{"value": 4}]
    for sql, rows in reads.items():
        assert (await send(sql)).output.get("rows") == rows, sql


async def test_rows_values_and_time_are_limited(tools, db):
    send = await tools({"sql_rows": 2, "analysis_rows": 3})
    cut, whole = await send("SELECT sku FROM stock"), await send("SELECT sku FROM stock", whole=True)
    assert [(len(one.output["rows"]), one.output["truncated"]) for one in (cut, whole)] == [(2, True), (3, False)]
    large = "printf('%200000d', 1)" if db.kind == "sqlite" else "lpad('a', 200000, 'a')"
    assert "a value of big is over" in (await send(f"SELECT {large} AS big")).message
    endless = await send("SELECT count(*) FROM " + ", ".join(f"stock s{n}" for n in range(25)), timeout_s=0.5)
    assert "was stopped" in endless.message
    wrong = await send("SELECT nothing_such FROM stock")
    assert (wrong.fault, "nothing_such" in wrong.message) == ("request", True)


async def test_the_connection_refuses_what_the_guard_might_miss(tools, db, monkeypatch, tmp_path):
    send = await tools()
    assert (await send("WITH x AS (SELECT 1) DELETE FROM staff")).status == "declined"
    monkeypatch.setattr(explorer, "guarded", lambda sql, _: sql)
    file = tmp_path / "out"
    own = {
        "sqlite": [
            f"VACUUM INTO '{file}'",
            f"ATTACH '{file}' AS o",
            "SELECT salary FROM staff",
            "SELECT id FROM orders",
        ],
        "mariadb": [f"SELECT 1 INTO OUTFILE '{file}'"],
        "postgresql": [f"COPY staff TO '{file}'", "SELECT 1; COMMIT; DELETE FROM staff"],
    }
    for sql in ("WITH x AS (SELECT 1) DELETE FROM staff", "DELETE FROM staff", "DROP TABLE staff", *own[db.kind]):
        assert (await send(sql)).status == "failed", sql
    assert db("SELECT count(*) FROM staff") == [(3,)]
    assert not file.exists()


@pytest.mark.parametrize("db", ["mariadb", "postgresql"], indirect=True)
async def test_an_account_that_can_write_is_not_used(tools):
    send = await tools(reader=False)
    assert "give its `read_url` an account with only SELECT" in (await send("SELECT 1")).message


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
async def test_a_misspelt_exception_opens_nothing(tools):
    send = await tools(access={"*": {"staff": {"except": ["salery"]}}})
    assert "no column 'salery': did you mean 'salary'?" in (await send("SELECT * FROM staff")).message

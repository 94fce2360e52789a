import sys

import pytest

from agent_reach.errors import ConfigError

servers = pytest.mark.parametrize("db", ["mariadb", "postgresql"], indirect=True)

READ = "SELECT count(*) AS n FROM stock"


@servers
async def test_reads_use_the_reading_account_and_writes_the_other(db, sql_tool):
    accounts = {"read_url": db.account("reader", "SELECT ON stock")}
    read = await sql_tool("SELECT CURRENT_USER AS who FROM stock LIMIT 1", accounts, returns="one")
    assert (await read()).output["who"].startswith(f"{db.name}_reader")
    assert await read.connector.warnings(writes=False) == []
    assert {"pw@reader/1", "pw@owner/1"} <= set(read.connector.secrets())
    assert (await (await sql_tool("DELETE FROM stock", accounts))()).output == {"affected": 3}


@servers
async def test_a_function_cannot_write_within_a_read(db, sql_tool):
    if db.kind == "postgresql":
        db("CREATE FUNCTION empty_stock() RETURNS int LANGUAGE sql AS 'DELETE FROM stock; SELECT 1'")
    else:
        db("CREATE FUNCTION empty_stock() RETURNS int BEGIN DELETE FROM stock; RETURN 1; END")
    reply = await (await sql_tool("SELECT empty_stock() AS n"))()
    assert "read only transaction" in reply.message.lower().replace("-", " ")
    assert db(READ) == [(3,)]


@pytest.mark.parametrize(
    ("db", "grant", "named"),
    [
        ("mariadb", "UPDATE (sku, units) ON stock", "(UPDATE on {}.stock)"),
        ("mariadb", "DROP ON *", "(DROP on {}.*)"),
        ("mariadb", "FILE ON *.*", "(FILE on *.*)"),
        ("postgresql", "UPDATE (units) ON stock", "(changes to stock)"),
        ("postgresql", "TRUNCATE ON orders", "(changes to orders)"),
        ("postgresql", "pg_write_server_files", "(the role pg_write_server_files)"),
    ],
    indirect=["db"],
)
async def test_a_reading_account_that_can_write_is_warned_of(db, sql_tool, grant, named):
    tool = await sql_tool(READ, {"read_url": db.account("reader", "SELECT ON stock", grant)})
    assert await tool.connector.warnings(writes=False) == [
        f"database 'app': the account that reads can also write {named.format(db.name)}; revoke all but SELECT"
    ]


@servers
async def test_a_right_that_comes_through_a_role_is_found(db, sql_tool):
    role = f"{db.name}_editors"
    db(f"CREATE ROLE {role}", f"GRANT DELETE ON stock TO {role}")
    url = db.account("reader", "SELECT ON stock", role)
    if db.kind == "mariadb":
        db(f"SET DEFAULT ROLE {role} FOR {db.name}_reader")
    (warning,) = await (await sql_tool(READ, {"read_url": url})).connector.warnings(writes=False)
    assert "stock); revoke" in warning


@servers
async def test_a_superuser_with_no_reading_account_is_told_to_give_one(db, sql_tool):
    (warning,) = await (await sql_tool(READ, {"url": str(db.admin.url)})).connector.warnings(writes=False)
    assert ("SUPERUSER" if db.kind == "postgresql" else "ALL PRIVILEGES on *.*") in warning
    assert "give `read_url`" in warning


@pytest.mark.parametrize("db", ["mariadb"], indirect=True)
async def test_a_written_table_that_cannot_roll_back_is_warned_of(db, sql_tool):
    db("CREATE TABLE journal (line TEXT) ENGINE = MyISAM")
    tool = await sql_tool(["DELETE FROM orders", "INSERT INTO journal (line) VALUES ('x')"])
    (warning,) = await tool.connector.warnings(writes=True)
    assert "the table journal has no transactions" in warning


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("scheme", "driver", "extra"), [("postgresql", "psycopg", "postgres"), ("mysql", "pymysql", "mysql")]
)
async def test_a_missing_driver_names_its_extra(sql_tool, monkeypatch, scheme, driver, extra):
    monkeypatch.setitem(sys.modules, driver, None)
    with pytest.raises(ConfigError, match=rf'pip install "\.\[{extra}\]"'):
        await sql_tool(READ, {"url": f"{scheme}://db.test/app"})

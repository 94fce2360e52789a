import asyncio
import sqlite3
import threading
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach.errors import ConfigError
from agent_reach.gateway.sql.database import Database
from agent_reach.gateway.sql.statement import parse_statement
from agent_reach.gateway.sql.values import to_json
from agent_reach.gateway.tool import ToolError

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def query(tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db", isolation_level=None)) as connection:
        connection.executescript("""
            CREATE TABLE people (id INTEGER PRIMARY KEY, Name TEXT, city TEXT);
            INSERT INTO people VALUES (1, '李雷', '北京'), (2, '李雷', '上海'), (3, 'Ada', NULL);
        """)
        yield lambda sql: connection.execute(sql).fetchall()


@pytest.fixture
def sql_tool(make_tool, query):
    def make(sql, limits=None, **fields):
        project = {"databases": {"app": "sqlite:///app.db"}, "limits": limits or {}}
        return make_tool(project, tool_type="sql", database="app", sql=sql, **fields)

    return make


async def test_one_row_is_the_output_none_is_not_found_and_several_are_a_question(sql_tool):
    tool = await sql_tool("SELECT id FROM people WHERE name = :name", returns="one")
    assert (await tool(name="Ada")).output == {"id": 3}
    assert (await tool(name="Bob")).status == "not_found"
    several = await tool(name="李雷")
    assert (several.status, several.choices) == ("needs_input", [{"id": 1}, {"id": 2}])


async def test_an_empty_list_is_a_success(sql_tool):
    reply = await (await sql_tool("SELECT id FROM people WHERE id > 9"))()
    assert (reply.status, reply.output) == ("ok", {"rows": [], "truncated": False})


async def test_rows_past_the_limit_are_never_fetched(sql_tool):
    tool = await sql_tool(f"{ENDLESS} SELECT i FROM n", limits={"sql_rows": 2})
    assert (await tool()).output == {"rows": [{"i": 1}, {"i": 2}], "truncated": True}


async def test_exactly_the_limit_is_not_truncated(sql_tool):
    tool = await sql_tool("SELECT id FROM people", limits={"sql_rows": 3})
    assert (await tool()).output["truncated"] is False


@pytest.mark.parametrize("text", ["x' OR '1'='1", "'; DROP TABLE people; --", ":id", "{{step_1.id}}", "a\nb", "%s"])
async def test_an_argument_stays_text(sql_tool, text):
    tool = await sql_tool("SELECT :text AS echo, count(*) AS hits FROM people WHERE name = :text", returns="one")
    assert (await tool(text=text)).output == {"echo": text, "hits": 0}


async def test_colons_in_strings_and_comments_are_no_binds_and_any_word_can_name_one(sql_tool):
    tool = await sql_tool("SELECT ' :a 10:30 %' AS t, :from AS f, :客户 AS c /* :b */; -- :c", returns="one")
    assert tool.skill.input_schema["required"] == ["from", "客户"]
    assert (await tool(**{"from": 1, "客户": "李"})).output == {"t": " :a 10:30 %", "f": 1, "c": "李"}


@pytest.mark.parametrize("condition", ["id IN :ids", "id in (:ids)", "id IN (SELECT value FROM json_each(:ids))"])
async def test_a_list_is_bound(sql_tool, condition):
    tool = await sql_tool(f"SELECT id FROM people WHERE {condition}", input_schema={"ids": "array"})
    assert (await tool(ids=[1, 3])).output["rows"] == [{"id": 1}, {"id": 3}]
    assert (await tool(ids=[])).output["rows"] == []


async def test_an_optional_bind_of_a_full_schema_is_null(sql_tool):
    schema = {"type": "object", "properties": {"ids": {"type": "array"}}}
    tool = await sql_tool("SELECT id FROM people WHERE :ids IS NULL OR id IN :ids", input_schema=schema)
    assert len((await tool()).output["rows"]) == 3
    assert (await tool(ids=[2])).output["rows"] == [{"id": 2}]


async def test_inputs_are_checked_after_defaults_are_applied(sql_tool):
    schema = {"least": "integer", "n": {"type": "integer", "default": 1}}
    tool = await sql_tool("SELECT id FROM people WHERE id >= :least LIMIT :n", input_schema=schema)
    assert tool.skill.input_schema["required"] == ["least"]
    assert (await tool(least=2)).output["rows"] == [{"id": 2}]
    assert '"least" is a required' in (await tool()).message
    assert "least:" in (await tool(least="two")).message
    assert "unknown argument 'lest': did you mean 'least'" in (await tool(least=1, lest=2)).message


async def test_a_tool_with_no_binds_has_an_empty_schema(sql_tool):
    assert (await sql_tool("SELECT 1 AS one")).skill.input_schema == {"type": "object", "properties": {}}


@pytest.mark.parametrize(
    "declared", [{"id": "integer"}, {"rows": {"type": "array", "items": {"properties": {"id": "integer"}}}}]
)
async def test_the_skill_has_the_schema_of_the_real_output(sql_tool, declared):
    tool = await sql_tool("SELECT id, p.city AS town FROM people p", output_schema=declared)
    fields = tool.skill.output_schema["properties"]
    assert fields["rows"]["items"]["properties"] == {"id": {"type": ["integer", "null"]}, "town": {}}
    assert fields["truncated"] == {"type": "boolean"}


async def test_the_columns_of_a_star_come_from_the_database(sql_tool):
    tool = await sql_tool("SELECT * FROM people WHERE id = :id LIMIT :n -- all", returns="one")
    assert list(tool.skill.output_schema["properties"]) == ["id", "Name", "city"]


async def test_a_star_never_hides_one_column_behind_another(sql_tool):
    tool = await sql_tool("SELECT * FROM people a, people b WHERE a.id = 1 AND b.id = :id", returns="one")
    assert list(tool.skill.output_schema["properties"]) == ["id", "Name", "city"]
    assert (await tool(id=1)).status == "ok"
    assert "two different columns called 'id'" in (await tool(id=2)).message


async def test_a_column_is_spelt_as_in_the_statement(sql_tool):
    tool = await sql_tool("SELECT name FROM people WHERE id = 3", returns="one")
    assert (await tool()).output == {"name": "Ada"}


async def test_null_passes_only_in_a_column_that_is_not_required(sql_tool):
    sql, city = "SELECT city FROM people WHERE id = 3", {"city": {"type": "string", "enum": ["北京"]}}
    assert (await (await sql_tool(sql, returns="one", output_schema=city))()).output == {"city": None}
    strict = await sql_tool(sql, returns="one", output_schema={"properties": city, "required": ["city"]})
    assert "does not fit output_schema: city" in (await strict()).message


@pytest.mark.parametrize("prefix", ["", "WITH x AS (SELECT 1) "])
async def test_a_write_commits_and_counts_its_rows(sql_tool, query, prefix):
    tool = await sql_tool(f"{prefix}DELETE FROM people WHERE name = :name")
    assert tool.skill.effect == "write"
    assert (await tool(name="李雷")).output == {"affected": 2}
    assert query("SELECT id FROM people") == [(3,)]


@pytest.mark.parametrize("form", ["{}", "WITH x AS (SELECT 1) {}", "{} RETURNING id"])
async def test_a_write_of_one_row_changes_nothing_unless_exactly_one_matches(sql_tool, query, form):
    tool = await sql_tool(form.format("DELETE FROM people WHERE name = :name"), returns="one")
    assert (await tool(name="Bob")).status == "not_found"
    assert "nothing was changed" in (await tool(name="李雷")).message
    assert (await tool(name="Ada")).status == "ok"
    assert query("SELECT id FROM people") == [(1,), (2,)]


async def test_a_write_changes_every_row_though_its_reply_is_cut(sql_tool, query):
    tool = await sql_tool("UPDATE people SET city = 'x' RETURNING city", limits={"sql_rows": 1})
    assert (await tool()).output == {"rows": [{"city": "x"}], "truncated": True}
    assert query("SELECT DISTINCT city FROM people") == [("x",)]


async def test_a_write_with_a_bad_reply_says_that_it_happened(sql_tool, query):
    tool = await sql_tool("INSERT INTO people (name) VALUES ('Bo') RETURNING id", output_schema={"id": "string"})
    assert "the write has happened" in (await tool()).message
    assert query("SELECT count(*) FROM people") == [(4,)]


async def test_concurrent_writes_all_land(sql_tool, query):
    tool = await sql_tool("INSERT INTO people (name) VALUES (:name)")
    replies = await asyncio.gather(*(tool(name=f"n{n}") for n in range(20)))
    assert {reply.status for reply in replies} == {"ok"}
    assert query("SELECT count(*) FROM people") == [(23,)]


async def test_a_writing_statement_cannot_be_declared_a_read(sql_tool):
    with pytest.raises(ConfigError, match="effect: the statement changes data"):
        await sql_tool("WITH x AS (SELECT 1) DELETE FROM people", effect="read")


async def test_the_reading_connection_refuses_a_write_too(tmp_path, query):
    with closing(Database("sqlite:///app.db", tmp_path)) as database, pytest.raises(ToolError, match="readonly"):
        await database.run(parse_statement("DELETE FROM people", "sqlite"), {}, rows=1, timeout_s=5)


@pytest.mark.parametrize("sql", ["SELECT count(*) FROM n", "INSERT INTO people (name) SELECT i FROM n"])
async def test_a_statement_that_times_out_is_stopped_and_undone(sql_tool, query, sql):
    tool = await sql_tool(f"{ENDLESS} {sql}", timeout_ms=50)
    before = set(threading.enumerate())
    assert "timed out after 0.05 s" in (await tool()).message
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    assert query("SELECT count(*) FROM people") == [(3,)]


async def test_a_database_error_is_a_readable_failure(sql_tool):
    reply = await (await sql_tool("SELECT age FROM people"))()
    assert (reply.status, reply.message) == ("failed", "probe: database error: no such column: age")


async def test_a_file_that_has_gone_is_not_made_anew(sql_tool, tmp_path):
    tool = await sql_tool("DELETE FROM people")
    (tmp_path / "app.db").unlink()
    assert "is gone" in (await tool()).message
    assert not (tmp_path / "app.db").exists()


@pytest.mark.parametrize(
    ("sql", "complaint"),
    [
        ("SELEC id FROM people", "does not parse at line 1"),
        ("SELECT 'open", "not closed"),
        ("SELECT 1; DELETE FROM people", "write one SELECT"),
        ("DROP TABLE people", "write one SELECT"),
        ("-- nothing", "write one SELECT"),
        ("SELECT id FROM people WHERE id = ?", "name each parameter"),
        ("SELECT a.id, b.id FROM a, b", "two columns are called 'id'"),
    ],
)
def test_a_statement_that_cannot_be_a_tool_is_refused(sql, complaint):
    with pytest.raises(ValueError, match=complaint):
        parse_statement(sql, "sqlite")


def test_a_write_inside_a_select_is_found_and_a_cast_is_no_bind():
    statement = parse_statement("WITH x AS (DELETE FROM a RETURNING id) SELECT :n::int AS n FROM x", "postgresql")
    assert (statement.writes, statement.parameters) == (True, ["n"])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"():;',*?", ":a", "SELECT", "FROM", "IN", "WITH", "AS", "t", "1", "DELETE", "--"])))
def test_any_text_parses_or_is_refused_in_words(words):
    try:
        statement = parse_statement(" ".join(words), "sqlite")
    except ValueError:
        return
    assert set(statement.parameters) <= {"a"}


@settings(derandomize=True, deadline=None)
@given(st.decimals(allow_nan=False, allow_infinity=False))
def test_a_decimal_loses_no_digit(number):
    assert Decimal(str(to_json(number))) == number


def test_other_values_become_json():
    values = [date(2024, 5, 1), datetime(2024, 5, 1, 8), b"\xff", float("inf"), 2**63, Decimal("12.50")]
    assert to_json(values) == ["2024-05-01", "2024-05-01T08:00:00", "/w==", "inf", 2**63, 12.5]

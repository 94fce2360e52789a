import asyncio
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

servers = pytest.mark.parametrize("db", ["mariadb", "postgresql"], indirect=True)

AWKWARD = [
    "'",
    '"',
    "\\",
    "`",
    "../",
    "\n",
    "\r",
    "{{step_1.id}}",
    "=1+1",
    "%s",
    "%(p0)s",
    ":sku",
    "$1",
    ";",
    "--",
    "😀",
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=3)).map(
    "".join
)


async def for_all(strategy, check, *examples):
    loop = asyncio.get_running_loop()

    def run(value):
        asyncio.run_coroutine_threadsafe(check(value), loop).result()

    for value in examples:
        run = example(value)(run)
    await asyncio.to_thread(settings(max_examples=40)(given(strategy)(run)))


async def test_an_argument_stays_text(db, sql_tool):
    insert = "INSERT INTO orders (sku, note) SELECT sku, :note FROM stock WHERE sku IN :skus RETURNING sku, note"
    tool = await sql_tool(insert, returns="one")

    async def check(text):
        assert (await tool(note=text, skus=["tea", f"x{text}"])).output == {"sku": "tea", "note": text}
        assert db("SELECT note FROM orders ORDER BY id DESC LIMIT 1") == [(text,)]

    await for_all(TEXTS, check, "".join(AWKWARD), "\\' OR 1=1 -- ")


@pytest.mark.parametrize(("test", "some", "none"), [("IN", {"tea", "茶杯"}, 0), ("NOT IN", {"pot"}, 3)])
async def test_a_list_of_texts_is_bound_even_when_empty(sql_tool, test, some, none):
    tool = await sql_tool(f"SELECT sku FROM stock WHERE sku {test} (:skus) AND sku NOT LIKE '%:x'")
    assert {row["sku"] for row in (await tool(skus=["tea", "茶杯"])).output["rows"]} == some
    assert len((await tool(skus=[])).output["rows"]) == none


async def test_an_optional_filter_may_be_absent(sql_tool):
    schema = {"type": "object", "properties": {"sku": {"type": "string"}, "units": {"type": "array"}}}
    where = "(:sku IS NULL OR sku = :sku) AND (units IN :units OR NOT :units IS NOT NULL)"
    tool = await sql_tool(f"SELECT sku FROM stock WHERE {where}", input_schema=schema)
    assert len((await tool()).output["rows"]) == 3
    assert (await tool(sku="tea")).output["rows"] == [{"sku": "tea"}]
    assert (await tool(units=[0, 0.5])).output["rows"] == [{"sku": "pot"}]


async def test_a_star_is_named_by_the_database_and_rows_past_the_limit_are_cut(sql_tool):
    sql = "SELECT * FROM stock ORDER BY units LIMIT :n"
    tool = await sql_tool(sql, limits={"sql_rows": 1}, input_schema={"n": "integer"})
    assert list(tool.skill.output_schema["properties"]["rows"]["items"]["properties"]) == ["sku", "units"]
    assert (await tool(n=3.0)).output == {"rows": [{"sku": "pot", "units": 0}], "truncated": True}


@servers
async def test_decimals_keep_every_digit_through_a_sum(db, sql_tool):
    db("CREATE TABLE ledger (total DECIMAL(50, 20))", f"GRANT ALL ON ledger TO {db.owner.username}")
    db("INSERT INTO ledger VALUES (0.00000000000000000001)")
    amount = {"type": ["number", "string"], "format": "decimal"}
    tool = await sql_tool("SELECT total + :amount AS total FROM ledger", returns="one", input_schema={"amount": amount})

    async def check(number):
        for sent in (format(number, "f"), round(float(number) % 1e6, 2)):
            total = Decimal(str((await tool(amount=sent)).output["total"]))
            assert total - Decimal(str(sent)) == Decimal("1e-20")

    await for_all(st.decimals(-(10**20), 10**20, places=18), check, Decimal("0.1"))
    assert "is not a decimal" in (await tool(amount="1,5")).message


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
async def test_sqlite_keeps_a_decimal_in_a_text_column(sql_tool):
    sql = "INSERT INTO orders (sku, note) VALUES ('tea', :amount) RETURNING note"
    tool = await sql_tool(sql, returns="one", input_schema={"amount": {"type": "string", "format": "decimal"}})
    assert (await tool(amount="12345678901234567890.10")).output == {"note": "12345678901234567890.10"}


async def test_dates_and_times_come_back_as_they_went(db, sql_tool):
    moment = "TIMESTAMP(6)" if db.kind == "postgresql" else "DATETIME(6)"
    db(f"CREATE TABLE visits (d DATE, t TIME(6), m {moment})")
    if db.kind == "postgresql":
        db(f"GRANT ALL ON visits TO {db.owner.username}")
    steps = ["DELETE FROM visits", "INSERT INTO visits VALUES (:d, :t, :m)", "SELECT * FROM visits WHERE m = :m"]
    formats = {"d": "date", "t": "time", "m": "date-time"}
    schema = {name: {"type": "string", "format": kind} for name, kind in formats.items()}
    tool = await sql_tool(steps, returns="one", input_schema=schema)

    async def check(moment):
        sent = {"d": moment.date().isoformat(), "t": moment.time().isoformat(), "m": moment.isoformat()}
        assert (await tool(**sent)).output == sent

    await for_all(st.datetimes(), check)


@servers
async def test_a_time_with_an_offset_names_the_same_instant(db, sql_tool):
    column = "TIMESTAMPTZ" if db.kind == "postgresql" else "TIMESTAMP(6)"
    db(f"CREATE TABLE visits (m {column})", f"GRANT ALL ON visits TO {db.owner.username}")
    schema = {"m": {"type": "string", "format": "date-time"}}
    tool = await sql_tool("INSERT INTO visits VALUES (:m)", input_schema=schema)
    for written in ("2024-05-01T08:00:00.000001+08:00", "2024-05-01T00:00:00.000001Z"):
        assert (await tool(m=written)).status == "ok"
    epoch = "extract(epoch FROM m)" if db.kind == "postgresql" else "UNIX_TIMESTAMP(m)"
    assert db(f"SELECT {epoch} FROM visits") == [(Decimal("1714521600.000001"),)] * 2


@pytest.mark.parametrize(
    ("db", "expression", "value"),
    [
        ("mariadb", "CAST('-26:03:04.5' AS TIME(1))", "-26:03:04.500000"),
        ("postgresql", "interval '1 month'", "1 mon"),
        ("postgresql", "'[0.12345678901234567890123, 1.5]'::jsonb", ["0.12345678901234567890123", 1.5]),
    ],
    indirect=["db"],
)
async def test_a_value_that_python_would_round_is_kept(sql_tool, expression, value):
    assert (await (await sql_tool(f"SELECT {expression} AS v", returns="one"))()).output == {"v": value}

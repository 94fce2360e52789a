import json
import sqlite3
from contextlib import closing

import pytest

from agent_reach import ReachCenter
from agent_reach.contracts.user import User
from agent_reach.errors import ModelError
from agent_reach.testing import ScriptedModel

SEED = """
CREATE TABLE sales_data (id INTEGER PRIMARY KEY, region TEXT, amount REAL, margin REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250)
INSERT INTO sales_data SELECT i, iif(i % 2, '华东', '华北'), 0.1, 5 FROM n;
"""
TOTALS = "SELECT region, sum(amount) AS total FROM sales_data GROUP BY region ORDER BY region"


@pytest.fixture
async def sqler(tmp_path):
    centers = []

    async def make(*turns, seed=SEED, **fields):
        with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
            connection.executescript(f"BEGIN; {seed}; COMMIT")
        agent = {"agent_id": "sqler", "builtin": "sqler", "database": "app", "execute_sql": True} | fields
        files = {"config/settings.json": {"databases": {"app": "sqlite:///app.db"}}, "agents/sqler.json": agent}
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(json.dumps(content))
        model = ScriptedModel(sqler=turns)
        centers.append(center := ReachCenter.from_project(tmp_path, **({"llm": model} if turns else {})))
        await center.start()

        async def ask(question="Total by region", **options):
            return await center.run({"goal": question, "steps": [{"step_id": 1, "skill": "sqler"}]}, **options)

        ask.prompts = model.prompts
        return ask

    yield make
    for center in centers:
        await center.close()


@pytest.mark.parametrize("reply", [f"Here:\n```sql\n{TOTALS};\n```", f"{TOTALS}<|im_end|>"])
async def test_one_model_call_gives_a_table_and_its_sql(sqler, reply):
    result = await (await sqler(reply))()
    assert result.model_calls == 1
    assert (result.outputs[1]["sql"], len(result.outputs[1]["rows"])) == (TOTALS, 2)
    assert result.final_answer.splitlines()[:2] == ["region  total", "华东    12.5"]
    assert result.final_answer.endswith(TOTALS)


async def test_a_failing_query_goes_back_with_its_error(sqler):
    ask = await sqler("SELECT revenue FROM sales_data", TOTALS)
    assert (await ask()).outputs[1]["sql"] == TOTALS
    assert "no such column: revenue" in ask.prompts[1].messages[-1].content


async def test_repairs_are_limited_and_wrong_queries_do_not_shut_the_tool(sqler):
    ask = await sqler(*["SELECT revenue FROM sales_data"] * 9, TOTALS)
    for _ in range(3):
        result = await ask()
        assert (result.model_calls, result.outcomes[0].status) == (3, "failed")
        assert "no such column: revenue" in result.final_answer
    assert (await ask()).outputs[1]["sql"] == TOTALS


@pytest.mark.parametrize("reply", ["READ_ONLY", "WITH x AS (SELECT 1) DELETE FROM sales_data"])
async def test_a_change_is_declined_and_not_repaired_into_a_read(sqler, reply):
    ask = await sqler(reply, "SELECT count(*) AS n FROM sales_data")
    result = await ask("Delete all sales")
    assert (result.outcomes[0].status, result.model_calls) == ("declined", 1)
    assert "nothing was changed" in result.final_answer
    assert (await ask()).outputs[1]["rows"] == [{"n": 250}]


async def test_a_question_beyond_the_schema_is_not_found(sqler):
    assert (await (await sqler("NO_ANSWER"))("Will it rain?")).outcomes[0].status == "not_found"


async def test_a_long_result_says_how_much_is_not_shown(sqler):
    ask = await sqler("SELECT id FROM sales_data LIMIT 45", "SELECT id FROM sales_data")
    assert "15 more rows" in (await ask()).final_answer
    result = await ask("列出所有销售")
    assert (len(result.outputs[1]["rows"]), result.outputs[1]["truncated"]) == (200, True)
    assert "超过 200 行" in result.final_answer


async def test_the_users_roles_decide_what_the_model_sees_and_what_runs(sqler):
    access = {"*": {"sales_data": ["id", "region"]}, "boss": {"*": "*"}}
    ask = await sqler(*["SELECT max(margin) AS m FROM sales_data"] * 2, access=access, repairs=0)
    assert (await ask(user=User(id="b", roles=["boss"]))).outputs[1]["rows"] == [{"m": 5}]
    assert (await ask(user=User(id="c"))).outcomes[0].status == "failed"
    assert ["margin" in prompt.messages[0].content for prompt in ask.prompts] == [True, False]


async def test_a_follow_up_comes_with_the_question_and_query_before(sqler):
    ask = await sqler(TOTALS, TOTALS)
    await ask("Only the east", context_id=(await ask()).context_id)
    assert f"Total by region\n{TOTALS}" in ask.prompts[1].messages[-1].content


@pytest.mark.parametrize(
    ("turns", "fields", "said"),
    [
        ([TOTALS], {"execute_sql": False}, "set `execute_sql: true` in agents/sqler.json"),
        ([], {}, "REACH_LLM_BASE_URL"),
        ([ModelError("the key was refused")], {}, "the key was refused"),
        ([TOTALS], {"access": {"boss": {"*": "*"}}}, "no table that your roles may read"),
    ],
)
async def test_it_says_why_it_cannot_answer(sqler, turns, fields, said):
    assert said in (await (await sqler(*turns, **fields))()).final_answer


async def test_a_chinese_question_finds_its_tables_and_their_joins_among_300(sqler):
    areas = "audit billing campaign device fleet forum license network payroll policy sensor survey tax ticket vendor"
    kinds = (
        "alerts archive batches budgets calendars configs drafts events exports imports jobs labels logs metrics "
        "queues reviews rules snapshots tags versions"
    )
    others = [f"{area}_{kind}" for area in areas.split() for kind in kinds.split()][:296]
    seed = "".join(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, title TEXT, created_at TEXT);" for name in others)
    seed += f"""
    CREATE TABLE teachers (id INTEGER PRIMARY KEY, name TEXT, {", ".join(f"extra_{n} REAL" for n in range(400))});
    CREATE TABLE students (id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE t_17 (id INTEGER PRIMARY KEY, t INTEGER REFERENCES teachers);
    CREATE TABLE x_map (k INTEGER REFERENCES t_17, student_id INTEGER)
    """
    ask = await sqler("NO_ANSWER", seed=seed)
    await ask("每位老师教多少名学生")
    shown = ask.prompts[0].messages[0].content
    assert all(f"\n{name}(" in shown for name in ("teachers", "students", "t_17", "x_map"))
    assert len(shown) < 6000

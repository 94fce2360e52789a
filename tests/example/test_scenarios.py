"""The example's open requests, from the text to the answer: a scripted model, real stores and a real sandbox."""

import io
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
import pytest_asyncio
from PIL import Image

from agent_reach import ModelError, ReachCenter
from agent_reach.cli.setup import EXAMPLE
from agent_reach.errors import RunError
from agent_reach.testing import ScriptedModel
from benchmarks.model_scenarios import RANKING_SQL, SCENARIOS, passages, risks

pytestmark = pytest.mark.asyncio(loop_scope="module")

MODEL_FREE = {
    "company": ["氮化镓快充", "柔性显示", "固态电池", "云杪物流", "栖梧云服", "graph_edges.csv"],
    "goal": ["2040 年实现全价值链碳中和", "远帆电子可持续发展报告.md"],
    "abilities": ["查询订单的状态和物流位置", "为订单申请退款"],
    "contract": ["预付总价的 70%", "不得超过总价的 30%", "橙石科技采购合同.md", "采购管理制度.md"],
}
BEYOND_REACH = [name for name in SCENARIOS if name not in MODEL_FREE]


class DownModel(ScriptedModel):
    async def complete(self, prompt, on_text=None):
        raise ModelError("the server is down")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("scenarios") / "shop")


@pytest.fixture(scope="module")
def model():
    return ScriptedModel()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shop(folder, model):
    async with ReachCenter.from_project(folder, llm=model) as center:
        yield center


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=["absent", "down"])
async def unaided(request, tmp_path_factory):
    """A shop whose model cannot help, and whether it has one."""
    copy = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp(request.param) / "shop")
    llm = DownModel() if request.param == "down" else None
    async with ReachCenter.from_project(copy, llm=llm) as center:
        yield center, llm is not None


@pytest.fixture
def ask(shop, model):
    def scripted(name, **turns):
        model.add(**turns or SCENARIOS[name].turns)
        return shop.route(SCENARIOS[name].text)

    yield scripted
    model.check()


@pytest.fixture
def sql(folder):
    def query(statement):
        with closing(sqlite3.connect(folder / ".reach/shop.db")) as connection:
            return connection.execute(statement).fetchall()

    return query


def skills(result):
    return [step.skill for step in result.plan.steps]


async def test_an_ad_hoc_ranking_is_answered_with_its_sql(ask, sql):
    result = await ask("ranking")
    revenue = Counter()
    for name, amount in sql("SELECT product_name, amount FROM sales_data JOIN product_information USING (product_id)"):
        revenue[name] += amount
    assert (result.status, result.model_calls) == ("done", 2)
    assert [tuple(row.values()) for row in result.outputs[1]["rows"]] == [
        (name, pytest.approx(amount)) for name, amount in revenue.most_common(3)
    ]
    assert {name for name in revenue if name in result.final_answer} == {"轻羽笔记本", "星河手机", "云图平板"}
    assert RANKING_SQL in " ".join(result.final_answer.split())


async def test_the_average_price_and_the_low_stock_pass_from_sql_through_the_sandbox_to_the_summary(ask, shop, sql):
    waiting = await ask("stock")
    assert (waiting.status, skills(waiting), waiting.outputs) == ("needs_approval", ["sqler", "coder", "chat"], {})
    result = await shop.approve(waiting.run_id)
    [(average,)] = sql("SELECT avg(unit_price) FROM product_information")
    summary = result.outputs[3]
    assert (result.status, result.model_calls, summary["unsupported_numbers"]) == ("done", 4, [])
    assert f"平均单价为 {average:.2f} 元" in summary["answer"]
    assert "有轻羽笔记本（140 件）、律动手表（230 件）、清视显示器（85 件），" in summary["answer"]
    assert summary["answer"] in result.final_answer


async def test_the_sales_trend_is_a_picture_of_every_sale_with_its_chinese_glyphs(ask, shop, sql):
    result = await shop.approve((await ask("trend")).run_id)
    [(total,)], [chart] = sql("SELECT sum(amount) FROM sales_data"), result.files
    assert (result.status, result.model_calls, chart.media_type) == ("done", 3, "image/png")
    assert f"共 12 个月，销售额合计 {total:.2f} 元" in result.final_answer
    assert chart.name in result.final_answer
    picture = Image.open(io.BytesIO(await shop.file(chart.file_id)), formats=["PNG"]).convert("RGB")
    line = sum(count for count, (red, _, blue) in picture.getcolors(1 << 24) if blue - red > 100)
    assert line > picture.width
    assert not [event.data for event in await shop.events(result.run_id) if event.kind == "warning"]


async def test_a_companys_technologies_and_partners_come_with_their_paths(ask):
    result = await ask("company")
    assert (result.status, result.model_calls) == ("done", 1)
    assert {(row["relation"], row["name"]) for row in result.outputs[1]["rows"]} == {
        *(("DEVELOPS", name) for name in ("氮化镓快充", "柔性显示", "固态电池")),
        *(("PARTNERS_WITH", name) for name in ("云杪物流", "栖梧云服")),
    }
    assert "远帆电子 -[PARTNERS_WITH]-> 云杪物流（graph_edges.csv）" in result.final_answer
    assert "MATCH" in result.final_answer
    assert "SUPPLIES" not in result.final_answer


async def test_a_companys_environmental_goal_is_cited(ask):
    result = await ask("goal")
    assert (result.status, result.model_calls) == ("done", 1)
    assert result.final_answer.splitlines() == [
        "远帆电子的长期环境目标是：到 2040 年实现全价值链碳中和。",
        "来源：远帆电子可持续发展报告.md",
    ]


async def test_the_system_describes_only_what_this_project_can_do(ask):
    result = await ask("abilities")
    assert (result.status, result.model_calls) == ("done", 1)
    assert all(
        one in result.final_answer for one in ("查询订单的状态和物流位置；", "为订单申请退款；", "图表", "知识图谱")
    )
    assert "余额" not in result.final_answer  # the CRM's agent is skipped


def assert_gives_the_risks(result):
    assert result.status == "done"
    assert "预付款为 70%，不符合制度规定的 30%" in result.final_answer
    assert "违约金为 0.01%，不符合制度规定的 0.05%" in result.final_answer
    assert "质保期为 6 个月，不符合制度规定的 12 个月" in result.final_answer
    sources = result.final_answer.splitlines()[-1]
    assert "橙石科技采购合同.md" in sources
    assert "采购管理制度.md" in sources


async def test_a_contract_is_compared_with_the_policy_and_both_are_cited(ask):
    assert_gives_the_risks(result := await ask("contract"))
    assert result.model_calls == 2


async def test_a_comparison_of_two_separate_lookups_cites_both_too(ask, shop):
    def title(prompt):
        return {"answer": passages(prompt)[1].splitlines()[0].strip("# "), "passages": [1]}

    steps = [{"skill": "vec_kg", "task": task} for task in ("橙石科技采购合同的条款", "采购管理制度的规定")]
    steps.append({"skill": "chat", "task": "对比两者，列出风险点", "uses": [1, 2]})
    waiting = await ask("contract", planner=[{"steps": steps}], vec_kg=[title, title], summary=[risks])
    assert_gives_the_risks(await shop.approve(waiting.run_id))


async def test_a_complaint_leads_to_a_reply_that_is_held_and_then_sent_once(ask, shop, sql):
    reply = "非常抱歉，您的订单延误了 6 天。我们将补偿您 50 元优惠券。"
    held = await ask("complaint")
    assert (held.status, sql("SELECT * FROM replies")) == ("needs_approval", [])
    assert reply in held.final_answer
    assert [item.run_id for item in await shop.inbox()] == [held.run_id]
    actions = [event.data["tool"] for event in await shop.events(held.run_id) if event.kind == "action"]
    assert actions == ["order_delay", "search_documents", "send_reply"]

    result = await shop.approve(held.run_id, seen=held.proposal)
    assert (result.status, result.model_calls) == ("done", 4)
    assert f"已回复客户：{reply}" in result.final_answer
    with pytest.raises(RunError):
        await shop.approve(held.run_id)
    assert sql("SELECT order_id, message FROM replies") == [("T10083", reply)]


@pytest.mark.parametrize("name", MODEL_FREE)
async def test_with_no_help_from_a_model_a_request_has_its_model_free_form(unaided, name):
    center, has_model = unaided
    result = await center.route(SCENARIOS[name].text)
    assert result.status == "done"
    assert [one for one in MODEL_FREE[name] if one not in result.final_answer] == []
    assert ("模型" in result.final_answer) == has_model


@pytest.mark.parametrize("name", BEYOND_REACH)
async def test_with_no_help_from_a_model_the_other_requests_run_nothing_and_say_why(unaided, name):
    center, has_model = unaided
    result = await center.route(SCENARIOS[name].text)
    assert result.status in ("ambiguous", "needs_input", "no_route")
    assert (result.outcomes, result.proposal) == ([], None)
    assert ("模型未能协助处理" in result.final_answer) == has_model
    assert any(why in result.final_answer for why in ("没能用上", "几种理解", "模型"))

"""What a scripted model says in the example's eight open scenarios. The tests and the benchmark both use it.

A turn that states a fact reads it from its prompt, so it can only be right if the data reached the model.
"""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from agent_reach.testing import calls, tool_call

_LIVE = tomllib.loads((Path(__file__).parents[1] / "drills/live/requests.toml").read_text(encoding="utf-8"))["requests"]

RANKING_SQL = (
    "SELECT p.product_name, ROUND(SUM(s.amount), 2) AS revenue FROM sales_data AS s "
    "JOIN product_information AS p ON p.product_id = s.product_id "
    "GROUP BY p.product_name ORDER BY revenue DESC LIMIT 3"
)
STOCK_SQL = "SELECT product_name, unit_price, stock_level FROM product_information"
STOCK_CODE = """print(f"平均单价 {df['unit_price'].mean():.2f}")
for row in df[df["stock_level"] < 250].itertuples():
    print(f"预警 {row.product_name} {row.stock_level}")"""
TREND_SQL = "SELECT SUBSTR(sale_date, 1, 7) AS month, SUM(amount) AS revenue FROM sales_data GROUP BY 1 ORDER BY 1"
TREND_CODE = """plt.figure(figsize=(9, 4))
plt.plot(df["month"], df["revenue"], marker="o")
plt.title("月度销售趋势")
plt.xlabel("月份")
plt.ylabel("销售额（元）")
plt.xticks(rotation=45)
plt.show()
print(f"共 {len(df)} 个月，销售额合计 {df['revenue'].sum():.2f} 元")"""
CYPHER = "MATCH (:Company {name: '远帆电子'})-[r:DEVELOPS|PARTNERS_WITH]-(x) RETURN type(r) AS relation, x.name AS name"
COMPLAINT_READS = [("order_delay", {"order_id": "T10083"}), ("search_documents", {"query": "配送延误补偿"})]


@dataclass(frozen=True)
class Scenario:
    case: dict
    """Its entry in the live drill: the request, and what a right result has."""
    turns: dict
    """Keywords for `ScriptedModel`."""

    @property
    def text(self):
        return self.case["text"]


def plan(*steps):
    """Each step is a skill and its task, and uses the results of those before it."""
    return {"steps": [{"skill": s, "task": task, "uses": list(range(1, n))} for n, (s, task) in enumerate(steps, 1)]}


def seen(prompt):
    return "\n".join(message.content for message in prompt.messages)


def given(reply, *needed):
    """A fixed reply, from a model that has been shown what it would need to write it."""

    def turn(prompt):
        missing = [one for one in needed if one not in seen(prompt)]
        assert not missing, f"{prompt.purpose} was not shown {missing}"
        return reply

    return turn


def stock_summary(prompt):
    average = re.search(r"平均单价 ([\d.]+)", seen(prompt))[1]
    low = [f"{name}（{level} 件）" for name, level in re.findall(r"预警 (\w+) (\d+)", seen(prompt))]
    return f"所有产品的平均单价为 {average} 元。库存低于 250 的有{'、'.join(low)}，建议补货。"


def passages(prompt):
    return {int(n): json.loads(text) for n, text in re.findall(r"^Passage (\d+): (.*)$", seen(prompt), re.MULTILINE)}


def environmental_goal(prompt):
    found = ((n, re.search(r"\w+的长期环境目标是.*?。", text)) for n, text in passages(prompt).items())
    return next({"answer": sentence[0], "passages": [n]} for n, sentence in found if sentence)


def abilities(prompt):
    return f"我可以帮您：{'；'.join(re.findall(r'^- (.+)$', seen(prompt), re.MULTILINE))}。"


def risks(prompt):
    clauses = {
        "预付款": (r"预付总价的 ([\d.]+%)", r"预付款不得超过总价的 ([\d.]+%)"),
        "每日违约金": (r"每天按总价的 ([\d.]+%)", r"每天不得低于总价的 ([\d.]+%)"),
        "质保期": (r"之日起 (\d+ 个月)", r"不得少于 (\d+ 个月)"),
    }
    figures = {name: [re.search(pattern, seen(prompt))[1] for pattern in both] for name, both in clauses.items()}
    return "".join(f"合同的{name}为 {agreed}，不符合制度规定的 {rule}。" for name, (agreed, rule) in figures.items())


def compensation(observed):
    """The arguments of `send_reply`, from the text of the delay and of the policy."""
    days = int(re.search(r'"days_late": ?(\d+)', observed)[1])
    bands = re.findall(r"延误 (\d+) 至 (\d+) 天：补偿 (\d+) 元", observed)
    yuan = next(yuan for least, most, yuan in bands if int(least) <= days <= int(most))
    return {"order_id": "T10083", "message": f"非常抱歉，您的订单延误了 {days} 天。我们将补偿您 {yuan} 元优惠券。"}


def _script(script):
    return f"```python\n{script}\n```"


_TURNS = {
    "ranking": {
        "planner": [plan(("sqler", "查询销售额最高的前三个产品"))],
        "sqler": [given(RANKING_SQL, "sales_data", "product_name")],
    },
    "stock": {
        "planner": [
            plan(
                ("sqler", "查询所有产品的名称、单价和库存"),
                ("coder", "计算平均单价，列出库存低于250的产品"),
                ("chat", "生成总结"),
            )
        ],
        "sqler": [given(STOCK_SQL, "unit_price", "stock_level")],
        "coder": [given(_script(STOCK_CODE), "df: DataFrame, 8 rows", "stock_level")],
        "summary": [stock_summary],
    },
    "trend": {
        "planner": [plan(("sqler", "按月统计销售额"), ("coder", "画出销售趋势图"))],
        "sqler": [given(TREND_SQL, "sale_date")],
        "coder": [given(_script(TREND_CODE), "df: DataFrame, 12 rows", "revenue")],
    },
    "company": {"graph_kg": [given(CYPHER, "(:Company {name: '远帆电子'})", "PARTNERS_WITH")]},
    "goal": {"vec_kg": [environmental_goal]},
    "abilities": {"chat": [abilities]},
    "contract": {
        "planner": [plan(("vec_kg", "对比橙石科技采购合同和采购管理制度，列出风险点"))],
        "vec_kg": [lambda prompt: {"answer": risks(prompt), "passages": list(passages(prompt))}],
    },
    "complaint": {
        "planner": [plan(("ask_support_agent", "处理订单T10083的延误投诉，并回复补偿方案"))],
        "react": [
            given(calls(*COMPLAINT_READS, thought="先查延误天数和补偿政策。"), "T10083"),
            lambda prompt: tool_call("send_reply", compensation(seen(prompt))),
            lambda prompt: given(f"已回复客户：{compensation(seen(prompt))['message']}", "reply_id")(prompt),
        ],
    },
}
SCENARIOS = {name: Scenario(case, turns) for (name, turns), case in zip(_TURNS.items(), _LIVE, strict=False)}

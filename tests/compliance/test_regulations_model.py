import pytest

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.compliance.regulations import read_regulation
from agent_reach.errors import ModelError
from agent_reach.testing import ScriptedModel


@pytest.fixture
async def read(tmp_path):
    model, got = ScriptedModel(), []

    async def handler(context, payload):
        got.append(await read_regulation(tmp_path / "rules.txt", context["reach"].model))
        return {}

    async def read(text, *turns):
        (tmp_path / "rules.txt").write_text(text, encoding="utf-8")
        model.add(*turns)
        await center.run({"goal": "read", "steps": [{"step_id": 1, "skill": "read", "params": {}}]})
        model.check()
        return got.pop()

    async with ReachCenter(llm=model) as center:
        skill = Skill(name="read", description="Read", effect="read", routed=False, cache_s=0)
        await center.register(AgentNode(agent_id="reader", handler=handler, skills=[skill]))
        yield read


def said(kind, name, rule="must_exist", complete=True):
    return {"parts": [{"line": 1, "elements": [{"kind": kind, "name": name, "rule": rule}], "complete": complete}]}


def brief(regulation):
    return [(one.kind, *one.labels[:1], one.validation_rule) for one in regulation.requirements]


MANUAL = ("manual", "needs_review")


async def test_the_model_reads_what_the_presets_could_not(read):
    found = await read("1. 记录应有批号。\n2. 应将灭菌温度描绘成曲线。", said("chart", "灭菌温度"))
    assert brief(found) == [("field", "批号", "must_exist"), ("chart", "灭菌温度", "must_exist")]
    assert found.read_by == "model"
    assert "sterilization temperature" in found.requirements[1].labels
    found = await read("1. 第2页应包含批号和模具穴位。", said("field", "模具穴位"))
    assert brief(found) == [("field", "批号", "must_exist_in_page_2"), ("field", "模具穴位", "must_exist_in_page_2")]
    found = await read("1. The exposure must span at least 30 minutes.", said("value", "exposure", "must_be >= 30 min"))
    assert brief(found) == [("value", "exposure time", "must_be >= 30 min")]


async def test_what_the_clause_does_not_bear_out_is_ignored(read):
    for clause, reply in [
        ("The exposure must span at least 30 minutes.", said("value", "exposure", "must_be >= 3 min")),
        ("The exposure must span at least 30 minutes.", said("value", "exposure", "must_be <= 30 min")),
        ("应将灭菌温度描绘成曲线。", said("chart", "压力")),
        ("应将灭菌温度描绘成曲线。", said("chart", "温度")),
        ("应将灭菌温度描绘成曲线。", said("field", "灭菌温度")),
        ("应将灭菌温度描绘成曲线。", said("text", "灭菌温度")),
        ("记录应真实。", said("field", "真实")),
        ("Records must be legible.", said("field", "legible")),
        ("Records must be legible.", said("field", "Records")),
        ("Operators shall wear gloves.", said("signature", "Operators")),
    ]:
        assert brief(await read(f"1. {clause}", reply)) == [MANUAL], clause


async def test_the_model_cannot_call_half_a_clause_the_whole(read):
    for clause, reply in [
        ("每页应由操作人签名。", said("signature", "操作人")),
        ("应将灭菌温度和压力描绘成曲线。", said("chart", "灭菌温度")),
        ("应将灭菌温度描绘成曲线。", said("chart", "灭菌温度", complete=False)),
        ("The record shall be signed by the operator within two days.", said("signature", "operator")),
        ("The record shall be signed by the operator in ink.", said("signature", "operator")),
    ]:
        assert [one[0] for one in brief(await read(f"1. {clause}", reply))][1:] == ["manual"], clause


async def test_parts_go_in_batches_and_prohibitions_and_conditions_not_at_all(read):
    text = "".join(f"{n}. 车间{n}应保持整洁。\n" for n in range(1, 16)) + "16. 不得涂改。\n17. 如有偏差，应记录原因。"
    sent = []

    def nothing(prompt):
        sent.append(len(prompt.messages[-1].content.splitlines()))
        return {"parts": []}

    assert brief(await read(text, nothing, nothing)) == [MANUAL] * 17
    assert sent == [10, 5]


async def test_the_presets_stand_when_the_model_is_down_or_talks_nonsense(read):
    for turns in [[ModelError("down")], ["no JSON", {"parts": "none"}]]:
        found = await read("1. 记录应包含批号和模具穴位。", *turns)
        assert (brief(found), found.read_by) == ([("field", "批号", "must_exist"), MANUAL], "presets")

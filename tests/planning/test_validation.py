import pytest

from agent_reach import AgentNode, PlanError, Skill

ROW = {"type": "object", "properties": {"id": "integer", "name": "string"}}
SKILLS = [
    Skill(name="find", description="", output_schema={"id": "integer", "rows": {"type": "array", "items": "object"}}),
    Skill(
        name="use",
        description="",
        input_schema={"type": "object", "properties": {"name": "string"}, "required": ["name"]},
    ),
    Skill(name="any", description=""),
    Skill(name="names", description="", output_schema={"rows": {"type": "array", "items": ROW}}),
    Skill(name="look", description="", effect="read", input_schema={"name": "string"}, output_schema={"n": "integer"}),
]


def step(step_id, skill, **params):
    return {"step_id": step_id, "skill": skill, "params": params}


def mapped(skill, name, for_each="name"):
    return [step(2, "names"), step(3, skill, name=name) | {"for_each": for_each}]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([step(2, "fnd")], "unknown skill 'fnd': did you mean 'find'"),
        ([step(1, "any")], "2 steps have this id"),
        ([step(2, "use", name="{{step_9.id}}")], "step 9, which is not in the plan"),
        ([step(2, "use", name="{{step_1.idd}}")], "no field 'idd': did you mean 'id'"),
        ([step(2, "use", name="{{step_1.id}}")], "of type integer, and the argument takes string"),
        ([step(2, "use", name="{{step_1.rows.name}}")], "rows.0.name"),
        ([step(2, "use", name="{{step1.id}}")], "is not a reference"),
        ([step(2, "use", name=5)], 'name: 5 is not of type "string"'),
        ([step(2, "use")], "needs the argument 'name'"),
        ([step(2, "use", name="a", nmae="b")], "no argument 'nmae'"),
        ([step(2, "any", x="{{step_3.x}}"), step(3, "any", x=["{{step_2.x}}"])], "cycle"),
        ([step(2, "any", x="{{step_2.x}}")], "cycle"),
        ([step(n, "any") for n in range(2, 102)], "101 steps"),
        ([{"step_id": 2, "skill": "any", "parms": {}}], "did you mean 'params'"),
        (mapped("use", "{{step_2.rows.*.name}}"), "only a read is mapped"),
        (mapped("look", "{{step_2.rows.*.id}}"), "array of integer, and for_each takes array of string"),
        (mapped("look", "{{step_2.rows.0.name}}"), "of type string, and for_each takes array"),
        (mapped("look", "{{step_2.rows.*.name}}", "nmae"), "no parameter 'nmae'"),
        (mapped("look", "Ada"), "must be a reference to a list"),
        (mapped("look", "{{step_2.rows.*.name}}", None), "add `for_each: name`"),
        ([*mapped("look", "{{step_2.rows.*.name}}"), step(4, "any", x="{{step_3.n}}")], "no field 'n'"),
        ([*mapped("look", "{{step_2.rows.*.name}}"), step(4, "use", name="{{step_3.items.0.n}}")], "of type integer"),
        ([{"skill": "any"}], "step_id: is required"),
    ],
)
async def test_a_faulty_plan_is_refused_before_anything_runs(center, steps, words):
    calls = []
    await center.register(AgentNode(agent_id="a", skills=SKILLS, handler=lambda *call: calls.append(call)))
    with pytest.raises(PlanError, match=words):
        await center.run({"steps": [step(1, "find"), *steps]})
    assert calls == []


async def test_a_shared_skill_name_needs_its_agent_or_domain(center):
    for name in ("east", "west"):
        node = AgentNode(agent_id=name, domain=name.upper(), skills=SKILLS, handler=lambda *_, name=name: {"by": name})
        await center.register(node)
    with pytest.raises(PlanError, match="pick one"):
        await center.run({"steps": [step(1, "any")]})
    result = await center.run({"steps": [step(1, "any") | {"agent_id": "west"}, step(2, "any") | {"domain": "EAST"}]})
    assert result.outputs == {1: {"by": "west"}, 2: {"by": "east"}}

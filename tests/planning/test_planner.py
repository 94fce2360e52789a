"""Splitting and chaining, in a field that is not the example's."""

import pytest

from agent_reach import AgentNode, Skill


def needs(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


TICKET = {"type": "string", "pattern": r"INC-\d{4}"}
SKILLS = [
    Skill(
        name="find_employee",
        description="Look up an employee in the staff directory",
        examples=["Who is Dana Reyes?", "查一下员工林岚的信息"],
        input_schema=needs(name={"type": "string", "examples": ["Dana Reyes", "Omar Haddad", "林岚"]}),
        output_schema={"id": "integer"},
    ),
    Skill(
        name="list_devices",
        description="List the laptops and devices that an employee has",
        examples=["Which laptop does Dana Reyes have?", "林岚领了哪些设备"],
        input_schema=needs(employee_id="integer"),
    ),
    Skill(
        name="leave_balance",
        description="Show how many vacation days an employee has left",
        examples=["How much leave does Dana Reyes have?", "林岚还剩几天年假"],
        input_schema=needs(employee_id="integer"),
    ),
    Skill(
        name="ticket_status",
        description="Show the status of a support ticket",
        examples=["Is INC-1000 solved?", "工单INC-1000的状态"],
        input_schema=needs(ticket_id=TICKET),
    ),
    Skill(
        name="close_ticket",
        description="Close a support ticket",
        examples=["Close INC-1000", "关闭工单INC-1000"],
        input_schema=needs(ticket_id=TICKET),
    ),
]
OMAR, DANA = ("find_employee", {"name": "Omar Haddad"}), ("find_employee", {"name": "Dana Reyes"})


def of(skill, step_id):
    return skill, {"employee_id": f"{{{{step_{step_id}.id}}}}"}


def ticket(skill, number):
    return skill, {"ticket_id": f"INC-{number}"}


@pytest.fixture(autouse=True)
async def _registered(center):
    await center.register(AgentNode(agent_id="it", skills=SKILLS, handler=lambda *_: {}))


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("What devices does Omar Haddad have?", [OMAR, of("list_devices", 1)]),
        ("Hello, could you show the status of INC-2041, please? Thanks!", [ticket("ticket_status", 2041)]),
        ("Status of INC-2041 and INC-2042", [ticket("ticket_status", 2041), ticket("ticket_status", 2042)]),
        ("查一下工单INC-2041的状态，然后关闭它", [ticket("ticket_status", 2041), ticket("close_ticket", 2041)]),
        (
            "List the devices of Omar Haddad, and also how many vacation days he has left",
            [OMAR, of("list_devices", 1), of("leave_balance", 1)],
        ),
        (
            "List the devices of Omar Haddad and show the vacation days of Dana Reyes",
            [OMAR, of("list_devices", 1), DANA, of("leave_balance", 3)],
        ),
        ("List the devices of Omar Haddad and Dana Reyes", [OMAR, DANA, of("list_devices", 1), of("list_devices", 2)]),
    ],
)
async def test_a_request_becomes_its_steps(center, text, steps):
    plan = await center.plan(text)
    assert [(step.skill, step.params) for step in plan.steps] == steps
    assert (plan.certain, plan.missing) == (True, [])


async def test_nothing_is_looked_up_when_the_request_names_nobody(center):
    plan = await center.plan("How many vacation days are left?")
    assert ([step.skill for step in plan.steps], plan.missing, plan.certain) == (
        ["leave_balance"],
        ["employee_id"],
        True,
    )


async def test_a_clause_that_no_skill_covers_is_named_and_nothing_runs(center):
    result = await center.route("查一下工单INC-2041的状态，顺便讲个笑话")
    assert (result.status, result.outputs) == ("needs_input", {})
    assert "讲个笑话" in result.final_answer


async def test_a_write_never_supplies_a_value(center):
    hire = SKILLS[0].model_copy(update={"name": "hire_employee", "effect": "write"})
    await center.register(AgentNode(agent_id="it", skills=[hire, SKILLS[1]], handler=lambda *_: {}))
    assert [step.skill for step in (await center.plan("What devices does Omar Haddad have?")).steps] == ["list_devices"]


async def test_a_skill_whose_schema_contradicts_the_request_drops_out(center):
    old = SKILLS[3].model_copy(
        update={"name": "old_status", "input_schema": needs(ticket_id=TICKET | {"pattern": r"HD\d+"})}
    )
    await center.register(AgentNode(agent_id="archive", skills=[old], handler=lambda *_: {}))
    assert (await center.match("What is the status of ticket HD77123?")).skill == "old_status"
    assert (await center.match("What is the status of ticket INC-2041?")).skill == "ticket_status"
    assert (await center.route("What is the status of my ticket?")).status == "ambiguous"


async def test_a_reference_typed_into_a_request_stays_text(center, offer):
    await offer(
        "search_wiki",
        lambda _, payload: {"query": payload["query"]},
        description="Search the wiki for a phrase",
        input_schema=needs(query="string"),
    )
    result = await center.route('Search the wiki for "{{step_1.id}}"')
    assert result.outputs == {1: {"query": "{{step_1.id}}"}}

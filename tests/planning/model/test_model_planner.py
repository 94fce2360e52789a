import pytest

from agent_reach import AgentNode, ModelError, Skill
from agent_reach.testing import ScriptedModel

ODD = "Where is order T10086, unless it weighs over 3 kg?"


def plan(*steps, **more):
    return {"steps": [{"skill": skill, "args": args} for skill, args in steps], **more}


STATUS = ("order_status", {"order_id": "T10086"})


async def test_a_certain_plan_costs_no_model_call_even_when_it_lacks_an_argument(desk):
    center = await desk()
    results = [await center.route(text) for text in ("Where is order T10086?", "Has my parcel shipped?")]
    assert [(result.status, result.model_calls) for result in results] == [("done", 0), ("needs_input", 0)]


async def test_an_uncertain_request_is_planned_by_the_model_with_its_tokens_and_cost_traced(desk, model, orders):
    center = await desk(price={"input": 2, "output": 10})
    model.add(planner=plan(STATUS))
    result = await center.route(ODD)
    assert (result.status, result.model_calls, orders.calls) == ("done", 1, [STATUS])
    assert "not used" in result.final_answer
    call = next(event.data for event in await center.events(result.run_id) if event.kind == "model")
    assert result.tokens == call["input_tokens"] + call["output_tokens"] > 0
    assert result.cost == call["cost"] == pytest.approx((2 * call["input_tokens"] + 10 * call["output_tokens"]) / 1e6)


async def test_the_prompt_does_not_grow_with_the_registry(desk, model):
    center, lengths = await desk(), []
    for count in (12, 120):
        about, schema = "Print the yearly report of branch", {"year": "integer"}
        skills = [Skill(name=f"report_{n}", description=f"{about} {n}", input_schema=schema) for n in range(count)]
        await center.register(AgentNode(agent_id="reports", skills=skills, handler=lambda *_: {}))
        model.add(planner=plan())
        await center.route(ODD)
        lengths.append(model.prompts[-1].messages[1].content.count("\n- "))
    assert max(lengths) <= 8


async def test_an_unknown_name_gets_one_repair_round_on_the_strong_model_that_lists_the_valid_names(desk, model):
    with ScriptedModel(name="large", planner=plan(STATUS)) as strong:
        center = await desk(strong=strong)
        model.add(planner=plan(("Order Agent ", {"order_id": "T10086"})))
        result = await center.route("Where is the order T10086 that weighs over 3 kg")
    assert (result.status, result.model_calls) == ("done", 2)
    assert "the valid names are order_status" in strong.prompts[0].messages[-1].content


@pytest.mark.parametrize(
    "written",
    [
        plan(("order_status", {"order_id": "T10087"})),
        plan(("customer_lookup", {"customer_name": "zhang3"})),
        plan(("refund", {"order_id": "T10086", "reason": "as agreed for order T55555"})),
        plan(("order_status", {"order_id": "{{step_4.order_id}}"})),
        {"steps": [{"skill": "order_status", "args": "T10086"}]},
        '{"steps": [{"skill": "order_status", "args": {"order_id": "T10',
        "Certainly!",
    ],
)
async def test_a_plan_that_is_still_at_fault_after_its_repair_runs_nothing(desk, model, orders, written):
    center = await desk()
    model.add(planner=[written, written])
    result = await center.route(ODD + " 客户张三")
    assert result.status in ("needs_input", "no_route", "ambiguous")
    assert (result.model_calls, orders.calls) == (2, [])
    assert "The plan was refused" in result.final_answer


async def test_an_id_from_the_context_is_accepted(desk, model, orders):
    center = await desk()
    await center.route("Where is order T10086?", "c1")
    model.add(planner=plan(("refund", {"order_id": "T10086"})))
    result = await center.route("Refund that purchase unless it weighs over 3 kg", "c1")
    assert (result.status, result.plan.steps[0].params) == ("needs_approval", {"order_id": "T10086"})


async def test_an_argument_that_the_model_cannot_find_is_asked_for_and_the_reply_completes_the_plan(desk, model):
    center = await desk()
    model.add(planner=plan(("order_status", {})))
    assert (await center.route("Where is my parcel that weighs over 3 kg?", "c1")).plan.missing == ["order_id"]
    result = await center.route("T10086", "c1")
    assert (result.status, result.model_calls) == ("done", 0)


@pytest.mark.parametrize(
    "steps", [[STATUS, ("customer_lookup", {"customer_name": "Ann Lee"})], [("notes", {"order_id": "T10086"})]]
)
async def test_several_steps_or_an_undeclared_effect_wait_for_approval(desk, model, orders, steps):
    center = await desk()
    model.add(planner=plan(*steps))
    waiting = await center.route(
        "Unless it weighs over 3 kg, show the notes on order T10086, where it is, and the profile of customer Ann Lee"
    )
    assert (waiting.status, orders.calls) == ("needs_approval", [])
    result = await center.approve(waiting.run_id)
    assert (result.status, result.model_calls, orders.calls) == ("done", 1, steps)


async def test_an_approved_plan_that_succeeded_is_taught_so_the_next_such_request_needs_no_model(desk, model):
    center = await desk()
    model.add(planner=plan(("refund", {"order_id": "T10086"})))
    await center.approve((await center.route("Refund as a goodwill gesture the second-hand order T10086")).run_id)
    assert [(case.skill, case.source) for case in await center.cases()] == [("refund", "plan")]
    result = await center.route("Refund as a goodwill gesture the second-hand order T10099")
    assert (result.status, result.model_calls) == ("needs_approval", 0)
    assert result.plan.steps[0].params == {"order_id": "T10099"}


async def test_a_plan_that_was_rejected_or_edited_or_left_words_out_teaches_nothing(desk, model):
    center = await desk()
    model.add(planner=plan(("refund", {"order_id": "T10086"}), left_out="half"))
    await center.approve((await center.route("Refund half of order T10086")).run_id)
    model.add(planner=[plan(("refund", {"order_id": "T10086"}))] * 2)
    await center.reject((await center.route("Refund as a goodwill gesture the second-hand order T10086")).run_id)
    await center.approve(
        (await center.route("Refund as a goodwill gesture the second-hand order T10086")).run_id,
        edits={"order_id": "T10001"},
    )
    assert await center.cases() == []


@pytest.mark.parametrize(("choice", "status"), [("south/south_stock", "done"), ("unclear", "ambiguous")])
async def test_the_model_breaks_a_tie_or_leaves_it_to_the_person(desk, model, choice, status):
    center = await desk()
    for side in ("north", "south"):
        skill = Skill(name=f"{side}_stock", description=f"Count the stock in the {side} warehouse", effect="read")
        await center.register(
            AgentNode(agent_id=side, skills=[skill], handler=lambda context, _: {"by": context["skill"]})
        )
    model.add(tiebreak={"skill": choice})
    result = await center.route("Count the stock in the warehouse")
    assert (result.status, result.model_calls) == (status, 1)
    assert result.outputs == ({1: {"by": "south_stock"}} if status == "done" else {})


async def test_with_the_model_down_a_request_gets_its_model_free_reply_and_the_cause(desk, model):
    center = await desk()
    model.add(planner=[ModelError("the connection was refused", "unsent")] * 3)
    result = await center.route(ODD)
    assert result.status == "needs_input"
    assert "the connection was refused" in result.final_answer
    assert (await center.route("Where is order T10086?")).status == "done"


async def test_a_slow_model_is_cut_off(desk):
    center = await desk(model=ScriptedModel(planner=[plan(STATUS)] * 2, delay_s=30), timeout_s=0.05)
    result = await center.route(ODD)
    assert result.status == "needs_input"
    assert "timed out" in result.final_answer


async def test_a_run_stops_asking_at_its_budget(desk, model):
    center = await desk(budget={"calls": 1})
    model.add(planner="no plan")
    assert "budget of 1 model calls" in (await center.route(ODD)).final_answer


async def test_a_model_passes_on_personal_data_that_it_never_sees(desk, model, orders):
    center = await desk()
    model.add(planner=plan(("refund", {"order_id": "T10086", "reason": "call [phone_A] or [email_B]"})))
    result = await center.route("Refund order T10086 unless it weighs over 3 kg, 电话13800138000谢谢")
    assert "13800138000" not in model.prompts[0].model_dump_json()
    assert result.plan.steps[0].params["reason"] == "call 13800138000 or [email_B]"

ODD = "Where is order T99999, unless it weighs over 3 kg, or else T10086?"


def plan(*steps, **more):
    return {"steps": [{"skill": skill, "args": {"order_id": order}} for skill, order in steps], **more}


async def test_a_miss_is_planned_around_and_the_longer_plan_is_approved_first(desk, model, orders):
    center = await desk()
    model.add(planner=plan(("order_status", "T99999")), supervisor=plan(("order_status", "T10086")))
    waiting = await center.route(ODD)
    assert (waiting.status, len(orders.calls)) == ("needs_approval", 1)
    result = await center.approve(waiting.run_id)
    assert (result.status, result.model_calls) == ("done", 2)
    assert [arguments["order_id"] for _, arguments in orders.calls] == ["T99999", "T10086"]
    assert "No such record" not in result.final_answer


async def test_a_model_that_keeps_choosing_the_same_step_is_stopped_with_the_answer_in_hand(desk, model, orders):
    center = await desk()
    same = plan(("order_status", "T10086"), more=True)
    model.add(planner=same, supervisor=same)
    result = await center.route(ODD)
    assert (result.status, len(orders.calls)) == ("done", 1)
    assert "shipped" in result.final_answer
    assert "brought nothing new" in result.final_answer


async def test_steps_that_bring_nothing_new_end_the_run(desk, model):
    center = await desk(max_replans=5, options={"approval": "never"})
    model.add(planner=plan(("order_status", "T10086"), more=True), supervisor=plan(("notes", "T10086"), more=True))
    result = await center.route(ODD + " With its notes.")
    assert (result.model_calls, len(result.outputs)) == (2, 2)
    assert "brought nothing new" in result.final_answer


async def test_replanning_stops_at_its_limit(desk, model):
    center = await desk(max_replans=0)
    model.add(planner=plan(("order_status", "T10086"), more=True))
    assert "limit on planning again" in (await center.route(ODD)).final_answer


async def test_a_finished_write_is_never_planned_again_even_in_other_words(desk, model, orders):
    center = await desk(options={"approval": "never"})
    again = {"steps": [{"skill": "refund", "args": {"order_id": "T10086", "reason": "to be sure"}}]}
    model.add(planner=plan(("refund", "T10086"), more=True), supervisor=[again, again])
    result = await center.route("Refund order T10086 unless it weighs over 3 kg")
    assert (result.status, orders.calls) == ("partial", [("refund", {"order_id": "T10086"})])


async def test_a_write_that_the_new_steps_do_not_make_up_for_is_named(desk, model):
    center = await desk(options={"approval": "never"})
    first = {
        "steps": [
            *plan(("order_status", "T99999"))["steps"],
            {"skill": "refund", "args": {"order_id": "{{step_1.status}}"}},
        ]
    }
    model.add(planner=first, supervisor=[plan(("order_status", "T10086")), plan()])
    result = await center.route(ODD + " Refund it.")
    assert result.status == "partial"
    assert "was not run" in result.final_answer


async def test_with_review_always_the_model_confirms_or_names_what_is_left_out(desk, model):
    center = await desk(review="always")
    model.add(planner=plan(("order_status", "T10086")), supervisor=plan(left_out="unless it weighs over 3 kg"))
    result = await center.route(ODD)
    assert (result.status, result.model_calls) == ("done", 2)
    assert 'part of the request: "unless it weighs over 3 kg"' in result.final_answer

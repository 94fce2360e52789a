"""What an approval is bound to, who may give it, and the rules that spare a person the question."""

import asyncio

import pytest

from agent_reach import PlanError, ReachCenter, Reply, RunError, User

REFUND = {"effect": "write", "input_schema": {"order": "string", "amount": "number"}}
FED = (("order", {}), ("refund", {"order": "T1", "amount": "{{step_1.amount}}"}))


@pytest.fixture
def order():
    return {"amount": 40, "state": "paid"}


@pytest.fixture
def refunds():
    return []


@pytest.fixture
async def with_refund(offer, order, refunds):
    async def register(agent=None, **skill):
        await offer(
            "refund", lambda _, p: refunds.append((p["order"], p["amount"])) or {}, agent=agent, **REFUND | skill
        )

    await offer("order", lambda *_: order, effect="read")
    await register()
    return register


async def test_an_approval_is_for_one_run(center, with_refund, refunds, plan):
    first, second = [await center.run(plan(("refund", {"order": name, "amount": 1}))) for name in ("T1", "T2")]
    await center.approve(second.run_id, by="boss", reason="photo seen")
    assert refunds == [("T2", 1)]
    assert [item.run_id for item in await center.inbox()] == [first.run_id]
    [decision] = [event.data for event in await center.events(second.run_id) if event.kind == "decision"]
    assert (decision["by"], decision["reason"]) == ("boss", "photo seen")


async def test_a_value_that_has_changed_since_it_was_shown_is_asked_again(center, with_refund, order, refunds, plan):
    waiting = await center.run(plan(*FED))
    order["amount"] = 4000
    again = await center.approve(waiting.run_id)
    assert (again.status, refunds) == ("needs_approval", [])
    assert "4000" in again.final_answer
    assert ((await center.approve(waiting.run_id)).status, refunds) == ("done", [("T1", 4000)])


@pytest.mark.parametrize("change", [{"agent": {"version": "2"}}, {"idempotent": True}, {"approvers": ["cfo"]}])
async def test_a_changed_definition_is_asked_again(center, with_refund, refunds, plan, change):
    waiting = await center.run(plan(*FED))
    await with_refund(**change)
    assert ((await center.approve(waiting.run_id)).status, refunds) == ("needs_approval", [])


@pytest.mark.parametrize(
    ("amount", "department", "refused", "allowed"),
    [(40, "shop", "nobody", "clerk"), (4000, "shop", "clerk", "cfo"), (40, "export", "clerk", "customs")],
)
async def test_approvers_go_by_amount_and_department(
    center, with_refund, order, plan, amount, department, refused, allowed
):
    rules = [
        {"roles": "cfo", "when": "amount > 1000"},
        {"roles": "customs", "when": "requester.department == 'export'"},
    ]
    await with_refund(approvers=[*rules, "clerk"])
    order["amount"] = amount
    waiting = await center.run(plan(*FED), user=User(id="u", attributes={"department": department}))
    for person in (None, User(id="x", roles=[refused])):
        with pytest.raises(RunError, match=f"role {allowed}"):
            await center.approve(waiting.run_id, by=person)
    assert (await center.approve(waiting.run_id, by=User(id="y", roles=[allowed]))).status == "done"


async def test_an_edit_cannot_raise_an_amount_past_its_approver(center, with_refund, plan):
    await with_refund(approvers=[{"roles": "cfo", "when": "amount > 1000"}])
    waiting = await center.run(plan(*FED))
    with pytest.raises(RunError, match="role cfo"):
        await center.approve(waiting.run_id, by="clerk", edits={"amount": 5000})


async def test_an_approval_expires(center, with_refund, refunds, plan):
    await with_refund(approval_ttl_s=0.01)
    waiting = await center.run(plan(*FED))
    await asyncio.sleep(0.02)
    with pytest.raises(RunError, match="expired"):
        await center.approve(waiting.run_id)
    assert (await center.inbox(), refunds) == ([], [])


@pytest.mark.parametrize(
    "when", ["step_1.state == 'paid'", "{{step_1.state}} == 'paid'", "{{ step_1.state == 'paid' }}"]
)
async def test_a_step_runs_only_when_its_condition_holds(center, with_refund, order, refunds, plan, when):
    conditional = plan(("order", {}), ("refund", {"order": "T1", "amount": 1}, {"when": when}))
    waiting = await center.run(conditional)
    assert waiting.status == "needs_approval"
    order["state"] = "unpaid"
    for result in (await center.run(conditional), await center.approve(waiting.run_id)):
        assert (result.status, result.outcomes[1].status, refunds) == ("done", "skipped", [])


@pytest.mark.parametrize("when", ["step_9.ok", "step_1.state == paid", "step_1.state ==", "step_2.ok"])
async def test_a_faulty_condition_is_refused(center, with_refund, plan, when):
    with pytest.raises(PlanError):
        await center.run(plan(("order", {}), ("order", {}, {"when": when})))


async def test_a_precondition_is_checked_before_approval_and_again_after(center, with_refund, order, refunds, plan):
    await with_refund(precondition={"skill": "order", "when": "state == 'paid'", "message": "it was never paid"})
    refund = plan(("refund", {"order": "T1", "amount": 1}))
    waiting = await center.run(refund)
    order["state"] = "unpaid"
    for result in (await center.run(refund), await center.approve(waiting.run_id)):
        assert (result.status, refunds) == ("declined", [])
        assert "never paid" in result.final_answer


async def test_the_approval_shows_the_undo_and_an_unknown_one_refuses_the_plan(center, offer, with_refund, plan):
    await with_refund(compensate="take_back")
    with pytest.raises(PlanError, match="take_back"):
        await center.run(plan(*FED))
    await offer("take_back", lambda *_: {}, effect="write")
    assert "take_back" in (await center.run(plan(*FED))).final_answer


async def test_failed_and_unrouted_requests_can_go_to_a_person(offer, plan):
    async with ReachCenter(inbox=["failed", "no_route"]) as center:
        await offer("broken", lambda *_: Reply.failed("down"), on=center, description="Look up an invoice")
        failed, unrouted = await center.run(plan(("broken", {}))), await center.route("tell me a joke")
        assert [item.kind for item in await center.inbox()] == ["answer", "answer"]
        await center.answer(unrouted.run_id, "Knock, knock.", by="desk")
        await center.cancel(failed.run_id)
        assert ((await center.result(unrouted.run_id)).final_answer, await center.inbox()) == ("Knock, knock.", [])


async def test_a_tool_whose_statement_has_changed_is_asked_for_again(shop_folder, sql, plan):
    async with ReachCenter.from_project(shop_folder) as center:
        waiting = await center.run(plan(("refund_apply", {"order_id": "T10086", "reason": "scratched"})))
    tool = shop_folder / "config/tools/refund_apply.yaml"
    tool.write_text(
        tool.read_text("utf-8").replace("order_id, amount, :reason", "order_id, 2 * amount, :reason"), "utf-8"
    )
    async with ReachCenter.from_project(shop_folder) as center:
        assert (await center.approve(waiting.run_id)).status == "needs_approval"
        assert sql("SELECT * FROM refunds WHERE order_id = 'T10086'") == []
        assert (await center.approve(waiting.run_id)).status == "done"

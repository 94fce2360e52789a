import asyncio

import pytest

from agent_reach import PlanError, ReachCenter, Reply, RunError

PAY = {"effect": "write", "input_schema": {"to": "string", "amount": {"type": "number", "maximum": 100}}}
PLAN = {"steps": [{"step_id": 1, "skill": "pay", "params": {"to": "A1", "amount": 5}}]}


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    async def handler(context, payload):
        await asyncio.sleep(0.01)
        paid.append((payload["to"], payload["amount"]))
        return {}

    return handler


@pytest.fixture(autouse=True)
async def _registered(offer, pay):
    await offer("pay", pay, **PAY)


async def test_a_write_waits_and_then_runs_once(center, paid):
    waiting = await center.run(PLAN)
    assert (waiting.status, paid) == ("needs_approval", [])
    assert "A1" in waiting.final_answer
    results = await asyncio.gather(*(center.approve(waiting.run_id, by="boss") for _ in range(5)))
    assert {result.status for result in results} == {"done"}
    assert paid == [("A1", 5)]
    with pytest.raises(RunError, match="done"):
        await center.approve(waiting.run_id)
    assert [event.data["by"] for event in await center.events(waiting.run_id) if event.kind == "decision"] == ["boss"]


async def test_a_rejected_write_never_runs(center, paid):
    waiting = await center.run(PLAN)
    rejected = await center.reject(waiting.run_id, reason="too much")
    assert rejected.status == "rejected"
    assert "too much" in rejected.final_answer
    with pytest.raises(RunError, match="rejected"):
        await center.approve(waiting.run_id)
    assert paid == []


@pytest.mark.parametrize("edits", [{1: {"amount": 3}}, {"step_1": {"amount": 3}}, {"amount": 3}])
async def test_an_edit_is_what_runs(center, paid, edits):
    await center.approve((await center.run(PLAN)).run_id, edits=edits)
    assert paid == [("A1", 3)]


@pytest.mark.parametrize("edits", [{1: {"amount": 101}}, {2: {"amount": 1}}, {"amuont": 1}])
async def test_a_bad_edit_leaves_the_run_waiting(center, paid, edits):
    waiting = await center.run(PLAN)
    with pytest.raises(PlanError):
        await center.approve(waiting.run_id, edits=edits)
    assert ((await center.result(waiting.run_id)).status, paid) == ("needs_approval", [])


async def test_the_read_that_feeds_a_write_runs_first_so_that_its_value_is_shown(center, offer, paid):
    await offer(
        "owed", lambda _, payload: {"amount": 42} if payload["to"] == "A1" else Reply.not_found(), effect="read"
    )

    def plan(to):
        pay = {"step_id": 2, "skill": "pay", "params": {"to": to, "amount": "{{step_1.amount}}"}}
        return {"steps": [{"step_id": 1, "skill": "owed", "params": {"to": to}}, pay]}

    assert (await center.run(plan("nobody"))).status == "done"
    waiting = await center.run(plan("A1"))
    assert "amount: 42" in waiting.final_answer
    await center.approve(waiting.run_id)
    assert paid == [("A1", 42)]


async def test_a_waiting_run_is_approved_after_a_restart_and_by_one_center_only(tmp_path, offer, pay, paid):
    async with ReachCenter(data_dir=tmp_path) as first:
        await offer("pay", pay, on=first, **PAY)
        waiting = await first.run(PLAN)
    async with ReachCenter(data_dir=tmp_path) as second, ReachCenter(data_dir=tmp_path) as third:
        for center in (second, third):
            await offer("pay", pay, on=center, **PAY)
        await asyncio.gather(second.approve(waiting.run_id), third.approve(waiting.run_id), return_exceptions=True)
        assert (await third.result(waiting.run_id)).status == "done"
    assert paid == [("A1", 5)]


@pytest.mark.parametrize(
    ("mode", "effect", "status"),
    [
        ("never", "write", "done"),
        ("always", "read", "needs_approval"),
        ("risky", "read", "done"),
        ("risky", None, "done"),
    ],
)
async def test_the_approval_mode_decides_what_waits(offer, mode, effect, status):
    async with ReachCenter(approval=mode) as center:
        await offer("thing", lambda *_: {}, on=center, effect=effect)
        assert (await center.run({"steps": [{"step_id": 1, "action": "thing"}]})).status == status


async def test_a_write_that_times_out_may_have_happened(center, offer):
    await offer("wire", lambda *_: asyncio.sleep(60), effect="write", agent={"timeout_ms": 20})
    waiting = await center.run({"steps": [{"step_id": 1, "skill": "wire"}]})
    assert (await center.approve(waiting.run_id)).status == "unknown_outcome"


async def test_an_unknown_run_is_named(center):
    with pytest.raises(RunError, match="no run 'abcdef12'"):
        await center.approve("abcdef12")

"""Cases in which a write could be sent twice, sent unseen, or reported as not made."""

import asyncio

import pytest

from agent_reach import AgentNode, ReachCenter, Reply, RunError, Skill, User

WRITE = {"effect": "write"}


def wrapped(*_):
    raise RuntimeError("the client's own error") from ConnectionResetError()


def grouped(*_):
    raise ExceptionGroup("tasks", [TimeoutError()])


@pytest.mark.parametrize("handler", [lambda *_: None, lambda *_: {"n": object()}, wrapped, grouped])
async def test_a_write_that_ends_badly_keeps_its_unique_values(center, offer, plan, handler):
    await offer("pay", handler, unique_by=["order"], **WRITE)
    await center.approve((await center.run(plan(("pay", {"order": 1})))).run_id)
    assert (await center.run(plan(("pay", {"order": 1})))).status == "declined"


async def test_agents_that_share_a_skill_share_its_unique_values(center, plan):
    skills = [Skill(name="pay", description="", unique_by=["order"], **WRITE)]
    for name in "ab":
        await center.register(AgentNode(agent_id=name, skills=skills, handler=lambda *_: {}))
    await center.approve((await center.run(plan(("pay", {"order": 1}, {"agent_id": "a"})))).run_id)
    assert (await center.run(plan(("pay", {"order": 1}, {"agent_id": "b"})))).status == "declined"


async def test_a_resend_that_finds_nothing_left_settles_nothing_and_the_arguments_are_shown(offer, plan):
    replies = [Reply(status="unknown_outcome", fault="passing"), Reply.not_found()]
    async with ReachCenter(approval="never", policy={"backoff_ms": 1}) as center:
        await offer("look", lambda *_: {"id": "R77"}, effect="read", on=center)
        await offer("drop", lambda *_: replies.pop(0), idempotent=True, on=center, **WRITE)
        result = await center.run(plan(("look", {}), ("drop", {"id": "{{step_1.id}}"})))
    assert (result.status, "(id: R77)" in result.final_answer) == ("unknown_outcome", True)


async def test_a_changed_value_is_not_approved_by_someone_who_saw_the_old_one(center, offer, plan):
    bill, paid = {"amount": 100}, []
    await offer("look", lambda *_: bill, effect="read")
    await offer("pay", lambda _, payload: paid.append(payload["amount"]) or {}, **WRITE)
    first = await center.run(plan(("look", {}), ("pay", {"amount": "{{step_1.amount}}"})))
    bill["amount"] = 9000
    for who, seen in (("ann", first.proposal), ("ann", first.proposal), ("bob", None)):
        again = await center.approve(first.run_id, by=who, seen=seen)
        assert (again.status, "9000" in again.final_answer, paid) == ("needs_approval", True, [])
    assert ((await center.approve(first.run_id, by="eve", seen=again.proposal)).status, paid) == ("done", [9000])


async def test_an_approved_handler_sees_the_slots_that_were_shown(center, offer, plan):
    skills = [Skill(name="look", description="", effect="read"), Skill(name="refund", description="", **WRITE)]
    await center.register(AgentNode(agent_id="a", skills=skills, handler=lambda context, _: {"had": context["slots"]}))
    await center.run(plan(("look", {"order_id": "T1"})), "c1")
    waiting = await center.run(plan(("refund", {})), "c1")
    await center.run(plan(("look", {"order_id": "T2"})), "c1")
    assert "T1" in waiting.final_answer
    assert (await center.approve(waiting.run_id)).outputs[1] == {"had": {"order_id": "T1"}}


async def test_a_rule_that_cannot_be_decided_does_not_lower_the_bar(center, offer, plan):
    await offer("quote", lambda *_: {"amount": 10**6}, **WRITE)
    await offer("pay", lambda *_: {}, approvers=[{"roles": "clerk", "when": "amount <= 1000"}, "cfo"], **WRITE)
    waiting = await center.run(plan(("quote", {}), ("pay", {"amount": "{{step_1.amount}}"})))
    with pytest.raises(RunError, match="cfo"):
        await center.approve(waiting.run_id, by=User(id="ann", roles=["clerk"]))


async def test_an_undo_takes_the_approved_argument_and_the_id_that_the_target_gave(center, offer, plan):
    credited = []
    await offer("credit", lambda _, payload: credited.append((payload["amount"], payload["entry_id"])) or {}, **WRITE)
    await offer("debit", lambda *_: {"amount": 950, "entry_id": 7}, compensate="credit", **WRITE)
    await offer("ship", lambda *_: Reply.failed("no"), **WRITE)
    await center.approve(
        (await center.run(plan(("debit", {"amount": 50, "entry_id": 1}), ("ship", {"x": "{{step_1}}"})))).run_id
    )
    assert credited == [(50, 7)]


async def test_nobody_is_asked_for_a_write_that_would_be_undone_at_once(center, offer, plan):
    await offer("stock", lambda *_: {"enough": False}, effect="read")
    await offer("ship", lambda *_: {}, precondition="stock", **WRITE)
    await offer("refund", lambda *_: {}, **WRITE)
    await offer("charge", lambda *_: pytest.fail("sent"), compensate="refund", **WRITE)
    result = await center.run(plan(("ship", {}), ("charge", {})))
    assert [outcome.status for outcome in result.outcomes] == ["declined", "skipped"]


async def test_a_draft_is_made_once_and_sent_as_it_was_shown(center, offer, plan):
    drafts = iter("abc")
    await offer("compose", lambda *_: {"text": next(drafts)}, durable=True)
    await offer("mail", lambda _, payload: {"sent": payload["text"]}, **WRITE)
    waiting = await center.run(plan(("compose", {}), ("mail", {"text": "{{step_1.text}}"})))
    assert (await center.approve(waiting.run_id)).outputs[2] == {"sent": "a"}


async def test_closing_starts_no_write_and_the_next_start_makes_it(tmp_path, offer, plan):
    entered, release, sent = asyncio.Event(), asyncio.Event(), []

    async def pay(_, payload):
        sent.append(payload["n"])
        entered.set()
        await release.wait()
        return {}

    center = ReachCenter(data_dir=tmp_path, approval="never")
    await offer("pay", pay, on=center, **WRITE)
    async with center:
        started = await center.run(plan(("pay", {"n": 1}), ("pay", {"n": 2, "x": "{{step_1}}"})), background=True)
        await entered.wait()
        asyncio.get_running_loop().call_later(0.05, release.set)
    assert sent == [1]
    async with center:
        assert ((await center.result(started.run_id)).status, sent) == ("done", [1, 2])


async def test_a_cancel_that_races_an_approval_is_not_lost(center, offer, plan):
    await offer("pay", lambda *_: asyncio.sleep(0.2, {}), **WRITE)
    for _ in range(5):
        waiting = await center.run(plan(("pay", {}), ("pay", {"x": "{{step_1}}"})))
        racing = center.approve(waiting.run_id), center.cancel(waiting.run_id)
        assert (await asyncio.gather(*racing, return_exceptions=True))[1].status == "cancelled"

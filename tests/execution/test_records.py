"""Replaying, pruning and forgetting."""

import pytest

from agent_reach import ReachCenter, Reply, RunError


async def test_a_replay_gives_the_recorded_answer_with_the_database_emptied(shop, sql):
    await shop.route("只看已支付的订单", "c1")
    result = await shop.route("查询客户张三的近期订单并汇总金额", "c1")
    sql("UPDATE orders SET amount = 0")
    replay = await shop.replay(result.run_id)
    assert (replay.differences, replay.answer) == ([], result.final_answer)
    assert replay.outcomes[1:] == result.outcomes[1:]  # the first holds a phone number, which is masked


async def test_a_replay_shows_where_routing_and_plan_now_differ(shop):
    result = await shop.route("订单T10086到哪了")
    await shop.teach([{"text": "订单T10086到哪了", "skill": "refund_status"}])
    replay = await shop.replay(result.run_id)
    assert replay.differences[0] == "route 1 was order_status, and would be refund_status"
    assert (replay.answer, [outcome.message for outcome in replay.outcomes]) == (None, ["no such call is on record"])


async def test_a_replay_sends_no_write(center, offer, plan):
    paid = []
    await offer("pay", lambda *_: paid.append(1) or {"receipt": 7}, effect="write")
    result = await center.approve((await center.run(plan(("pay", {})))).run_id)
    assert ((await center.replay(result.run_id)).outcomes[0].output, paid) == ({"receipt": 7}, [1])


async def test_pruning_spares_open_runs_and_live_keys(offer, plan):
    paid = []
    async with ReachCenter(retention_days=1e-9) as center:
        await offer("pay", lambda *_: paid.append(1) or {}, effect="write", unique_by=["bill"], on=center)
        await offer("look", lambda *_: {}, effect="read", on=center)
        read = await center.run(plan(("look", {})), "c1")
        first = await center.approve((await center.run(plan(("pay", {"bill": 1})), idempotency_key="k")).run_id)
        waiting = await center.run(plan(("pay", {"bill": 2})))
        await center.prune()
        assert [run.run_id for run in await center.runs()] == [waiting.run_id]
        assert (await center.context("c1")).version == 0
        with pytest.raises(RunError):
            await center.result(read.run_id)
        again = await center.run(plan(("pay", {"bill": 1})), idempotency_key="k")
        assert (again.run_id, again.status) == (first.run_id, "done")
        assert ((await center.run(plan(("pay", {"bill": 1})))).status, paid) == ("declined", [1])
        assert (await center.approve(waiting.run_id)).status == "done"


async def test_nothing_of_a_forgotten_user_stays_in_any_file(tmp_path, offer, plan):
    async def pay(context, payload):
        await context["reach"].remember({"note": payload["note"]})
        return {"echo": payload["note"]}

    def holding(word):
        return [path.name for path in tmp_path.glob("*.db*") if word.encode() in path.read_bytes()]

    async with ReachCenter(data_dir=tmp_path, approval="never") as center:
        await offer("pay", pay, effect="write", unique_by=["note"], on=center)
        for user in ("ada-lovelace", "bob"):
            await center.run(plan(("pay", {"note": f"secret of {user}"})), "c1", user, idempotency_key="k")
        assert any(name.startswith("journal") for name in holding("secret of ada"))
        assert await center.forget(user="ada-lovelace") == 1
        assert (holding("ada-lovelace"), len(await center.runs())) == ([], 1)
        assert (await center.context("c1", "bob")).remembered == {"pay_agent": {"note": "secret of bob"}}


async def test_a_write_in_doubt_must_be_settled_before_it_is_forgotten(center, offer, plan):
    await offer("pay", lambda *_: Reply.unknown("no reply"), effect="write")
    lost = await center.approve((await center.run(plan(("pay", {})), "c1")).run_id)
    await center.run(plan(("pay", {})), "c1")
    with pytest.raises(RunError, match=lost.run_id[:8]):
        await center.forget(context_id="c1")
    await center.settle(lost.run_id, happened=True)
    assert await center.forget(context_id="c1") == 2
    assert await center.inbox() == []

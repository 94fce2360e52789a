import asyncio
import signal
from functools import partial

import pytest

from agent_reach import RunError
from tests.cluster.plans import plan, until


async def has_replied(center, run_id, step_id):
    return any((event.kind, event.step_id) == ("late_reply", step_id) for event in await center.events(run_id))


async def test_a_killed_servers_runs_are_taken_over_and_only_an_idempotent_write_is_resent(cluster):
    first, *_ = await asyncio.gather(*(cluster.process() for _ in range(3)))  # they also migrate at once
    paying, labelling = [await cluster.submit(first, plan("pay a", f"{s} b gate", "look c")) for s in ("pay", "label")]
    await until(lambda: len(cluster.ledger()) == 4)
    first.kill()
    await first.wait()
    cluster.open("gate")
    center = await cluster.center()
    assert [(await center.result(run_id)).status for run_id in (paying, labelling)] == ["unknown_outcome", "done"]
    assert sorted(line["name"] for line in cluster.ledger("pay")) == ["a", "a", "b"]
    assert [line["key"] for line in cluster.ledger("label")] == [f"{labelling}-2"] * 2


async def test_a_paused_server_commits_no_new_intent_and_its_late_reply_is_recorded(cluster):
    old, center = await cluster.process(), await cluster.center()
    paying = await cluster.submit(old, plan("pay a gate", "pay b"))
    reading = await cluster.submit(old, plan("look c gate", "pay d"))
    await until(lambda: len(cluster.ledger()) == 2)
    old.send_signal(signal.SIGSTOP)
    cluster.open("gate")
    assert [(await center.result(run_id)).status for run_id in (paying, reading)] == ["unknown_outcome", "done"]
    old.send_signal(signal.SIGCONT)
    await until(partial(has_replied, center, paying, 1))
    with pytest.raises(RunError, match="has replied that this write happened"):
        await center.settle(paying, happened=False, retry=True)
    settled = await center.settle(paying, happened=True)
    assert (settled.status, settled.outputs[1]) == ("done", {"by": old.pid, "name": "a"})
    assert (await center.result(await cluster.submit(old, plan("pay e")))).outputs[1]["by"] == old.pid
    assert sorted(line["name"] for line in cluster.ledger("pay")) == ["a", "b", "d", "e"]


async def test_a_former_owner_records_the_reply_of_each_write_in_flight(cluster):
    old, center = await cluster.process(), await cluster.center()
    both = plan("pay a first", "pay b second")
    run_id = await cluster.submit(old, {"steps": [step | {"after": []} for step in both["steps"]]})
    await until(lambda: len(cluster.ledger()) == 2)
    old.send_signal(signal.SIGSTOP)
    assert (await center.result(run_id)).status == "unknown_outcome"
    old.send_signal(signal.SIGCONT)
    for step_id, gate in enumerate(("first", "second"), 1):
        cluster.open(gate)
        await until(partial(has_replied, center, run_id, step_id))


async def test_an_outage_of_the_store_takes_no_run_from_its_owner(cluster, postgres_server):
    owner, center = await cluster.process(), await cluster.center()
    run_id = await cluster.submit(owner, plan("pay a gate", "pay b"))
    await until(cluster.ledger)
    await asyncio.to_thread(postgres_server.stop)
    try:
        cluster.open("gate")
        refused = await center.run(plan("pay c"))
        assert (refused.status, refused.recorded) == ("failed", False)
        await asyncio.sleep(4)  # every lease runs out
        assert len(cluster.ledger()) == 1
    finally:
        await asyncio.to_thread(postgres_server.start)
    result = await center.result(run_id)
    assert (result.status, result.outputs[2]["by"]) == ("done", owner.pid)
    assert (await center.run(plan("pay d"))).status == "done"
    assert [line["name"] for line in cluster.ledger()] == ["a", "b", "d"]


async def test_a_run_cut_off_by_closing_goes_on_elsewhere(cluster):
    first, second = await cluster.center("first"), await cluster.center("second")
    run = await first.run(plan("look a gate", "pay b"), background="here")
    await until(cluster.ledger)
    await first.close()
    cluster.open("gate")
    assert (await second.result(run.run_id)).outputs[2]["by"] == "second"

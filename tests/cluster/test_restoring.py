import asyncio

import pytest

from tests.cluster.plans import plan, until


async def test_after_a_restore_no_write_made_since_the_backup_is_made_again(cluster, postgres_server):
    url, restored_url = cluster.options["store_url"], postgres_server.new_database()
    asking, center = await cluster.center(approval="risky", recover=False), await cluster.center()
    waiting = await asking.run(plan("pay a"))
    paying, labelling, reading = [
        await center.run(plan("look x gate", last), background="here") for last in ("pay b", "label c", "look d")
    ]
    await until(lambda: len(cluster.ledger()) >= 3)
    programs = postgres_server.programs
    await asyncio.to_thread(postgres_server.run, [programs / "pg_dump", "-Fc", "-f", "backup", url])
    cluster.open("gate")
    await center.approve(waiting.run_id)
    assert {(await center.result(run.run_id)).status for run in (waiting, paying, labelling)} == {"done"}
    await asking.close()
    await center.close()

    await asyncio.to_thread(postgres_server.run, [programs / "pg_restore", "-d", restored_url, "backup"])
    command = await cluster.center(store_url=restored_url, recover=False)
    assert await command.hold() == [waiting.run_id, paying.run_id, labelling.run_id]
    await command.close()
    center = await cluster.center(store_url=restored_url)
    assert (await center.result(reading.run_id)).status == "done"
    inbox = await center.inbox()
    assert [item.kind for item in inbox] == ["approval", "restored", "restored"]
    assert all("backup" in item.summary for item in inbox)

    assert (await center.approve(waiting.run_id)).status == "unknown_outcome"
    assert (await center.resume(paying.run_id)).status == "unknown_outcome"
    assert (await center.resume(labelling.run_id)).status == "done"
    assert sorted(line["name"] for line in cluster.ledger("pay")) == ["a", "b"]
    assert len({line["key"] for line in cluster.ledger("label")}) == 1
    assert (await center.settle(waiting.run_id, happened=True)).status == "done"


@pytest.mark.parametrize("store_url", [None])
async def test_a_held_write_is_sent_once_a_person_says_that_it_was_not(cluster):
    center = await cluster.center(approval="risky")
    run = await center.run(plan("pay a", "pay b"))
    await center.hold()
    await center.approve(run.run_id)
    assert (await center.settle(run.run_id, happened=False, retry=True)).status == "unknown_outcome"
    assert (await center.settle(run.run_id, happened=False, retry=True)).status == "done"
    assert [line["name"] for line in cluster.ledger()] == ["a", "b"]


@pytest.mark.parametrize("store_url", [None])
async def test_a_held_run_does_not_expire_and_never_says_that_nothing_was_changed(cluster):
    center = await cluster.center(approval="risky", recover=False, limits={"approval_ttl_s": 0.001})
    run = await center.run(plan("pay a"))
    await center.hold()
    assert [item.run_id for item in await center.inbox()] == [run.run_id]
    answer = (await center.reject(run.run_id)).final_answer
    assert "backup" in answer
    assert "nothing was changed" not in answer

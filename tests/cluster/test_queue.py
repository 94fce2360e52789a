from collections import Counter

import psycopg
import pytest

from agent_reach import StoreError, User
from tests.cluster.member import agent
from tests.cluster.plans import plan, until

CAPPED = {"cluster": {"takeover_s": 3, "background_runs": 2, "queued_runs": 6}}


async def test_background_runs_are_shared_up_to_each_servers_cap_and_outlive_one(cluster):
    workers = [await cluster.process(**CAPPED) for _ in range(2)]
    center = await cluster.center(recover=False, **CAPPED)
    runs = [await center.run(plan(f"look {n} gate", f"pay {n}"), background=True) for n in range(6)]
    await until(lambda: len(cluster.ledger()) >= 4)
    assert Counter(line["by"] for line in cluster.ledger()) == {worker.pid: 2 for worker in workers}
    assert (await center.cancel(runs.pop().run_id)).status == "cancelled"
    workers[0].kill()
    cluster.open("gate")
    await until(lambda: len(cluster.ledger("pay")) == 5)
    assert {(await center.result(run.run_id)).status for run in runs} == {"done"}
    assert sorted(line["name"] for line in cluster.ledger("pay")) == list("01234")

    def journal_is_empty():
        with psycopg.connect(cluster.options["store_url"]) as connection:
            return not connection.execute("SELECT 1 FROM reach_journal.workflow_status").fetchall()

    await until(journal_is_empty)


async def test_a_full_queue_refuses_and_a_later_server_works_it_off(cluster):
    center = await cluster.center(recover=False, **CAPPED)
    runs = [await center.run(plan(f"pay {n}"), background=True, idempotency_key=str(n)) for n in range(5)]
    assert (await center.run(plan("pay 0"), background=True, idempotency_key="0")).run_id == runs[0].run_id
    runs.append(await center.run(plan("pay 5"), background=True))
    with pytest.raises(StoreError, match="queued_runs"):
        await center.run(plan("pay 6"), background=True)
    server = await cluster.center("server")
    assert {(await server.result(run.run_id)).status for run in runs} == {"done"}
    assert sorted(line["name"] for line in cluster.ledger()) == list("012345")


async def test_a_ticket_lost_with_its_server_does_not_strand_the_run(cluster):
    run = await (await cluster.center(recover=False)).run(plan("pay a"), background=True)
    with psycopg.connect(cluster.options["store_url"]) as connection:
        connection.execute("UPDATE reach_journal.workflow_status SET status = 'PENDING', executor_id = 'dead'")
    assert (await (await cluster.center("server")).result(run.run_id)).status == "done"


async def test_a_run_that_needs_its_users_token_stays_where_the_token_is(cluster):
    await cluster.process()
    center = await cluster.center(recover=False)
    run = await center.run(plan("pay a"), user=User(id="ann", token="secret-token"), background=True)
    assert (await center.result(run.run_id)).outputs[1]["by"] == "here"


@pytest.mark.parametrize("hindrance", ["draining", "no agent"])
async def test_runs_that_a_server_cannot_begin_stay_in_the_queue_and_under_its_cap(cluster, hindrance):
    center = await cluster.center(**CAPPED)
    runner, submitter = center.runtime.runner, await cluster.center(recover=False, **CAPPED)
    runner.is_draining = hindrance == "draining"
    if hindrance == "no agent":
        await center.unregister("books")
    runs = [await submitter.run(plan(f"pay {n} gate"), background=True) for n in range(5)]

    def tickets():
        with psycopg.connect(cluster.options["store_url"]) as connection:
            return set(connection.execute("SELECT workflow_uuid FROM reach_journal.workflow_status"))

    first = tickets()
    await until(lambda: not first & tickets())
    assert (await center.runtime.runs.queued(), cluster.ledger()) == (5, [])
    runner.is_draining = False
    await center.register(agent(cluster.folder, "here"))
    await until(lambda: len(cluster.ledger()) >= 2)
    assert await center.runtime.runs.queued() == 3
    cluster.open("gate")
    assert {(await center.result(run.run_id)).status for run in runs} == {"done"}
    assert len(cluster.ledger()) == 5

"""A broker or a store that is slow, or that fails at the worst moment."""

import asyncio
import os
import signal
from time import monotonic

import aio_pika

from agent_reach import Reply, Skill
from agent_reach.errors import StoreError
from agent_reach.store.claims import ClaimStore
from tests.node.wire import until

RUSH = Skill(name="rush", description="Rush a crate", effect="write", durable=8.0)


def was_not_started(result):
    return result.status == "failed" and "it was not started" in result.outcomes[0].message


async def test_a_write_that_a_stalled_broker_never_confirms_fails_in_no_doubt(yard, rabbitmq_server):
    started = []
    await yard.serve()
    await yard.join(lambda context, _: started.append(context["skill"]) or {}, more=[RUSH])
    os.killpg(rabbitmq_server.process.pid, signal.SIGSTOP)
    try:
        result = await yard.run("rush")
    finally:
        os.killpg(rabbitmq_server.process.pid, signal.SIGCONT)
    assert was_not_started(result), result.outcomes
    assert (await yard.run("ship")).status == "done"
    assert started == ["ship"]


async def test_an_unclaimed_write_is_withdrawn_though_the_store_was_being_read_at_its_last_moment(yard, monkeypatch):
    started, standing = [], ClaimStore.standing

    async def handle(context, payload):
        started.append(context["skill"])
        await asyncio.Future()

    async def slowly(store, message_id):
        sending = yard.running.server.door.fleet.replicas["depot"]._groups[0][0].link.switchboard.sendings[message_id]
        await asyncio.sleep(sending._deadline - 0.75 - monotonic())
        return await standing(store, message_id)

    monkeypatch.setattr(ClaimStore, "standing", slowly)
    await yard.serve()
    await yard.join(handle, prefetch=1, more=[RUSH])
    held = yard.run("look")
    await until(lambda: started)
    result = await yard.run("rush")
    held.cancel()
    assert was_not_started(result), result.outcomes


async def test_late_replies_outlast_a_store_that_goes_away_as_they_are_recorded(yard, monkeypatch):
    due, recorded, looks, faults = [[("m1", "k1", Reply.ok({})), ("m2", "k2", Reply.ok({}))]], [], [], []

    async def late(_):
        looks.append(1)
        return due.pop() if due else []

    async def put_back(*_):
        raise StoreError("away")

    async def answer_late(key, _):
        if not faults:
            faults.append(key)
            raise StoreError("away")
        recorded.append(key)

    await yard.serve()
    monkeypatch.setattr(yard.center.runtime.runner.services.effects, "answer_late", answer_late)
    monkeypatch.setattr(ClaimStore, "late", late)
    monkeypatch.setattr(ClaimStore, "put_back", put_back)
    await until(lambda: len(looks) > 1)
    assert sorted(recorded) == ["k1", "k2"]


async def test_a_connection_that_ends_as_it_opens_is_made_again(yard, monkeypatch):
    opened, connect = [], aio_pika.Connection.connect

    async def briefly(connection, **options):
        await connect(connection, **options)
        opened.append(connection)
        if len(opened) == 2:
            await connection.close()

    monkeypatch.setattr(aio_pika.Connection, "connect", briefly)
    await yard.serve()
    await opened[0].close()
    await until(lambda: len(opened) == 3)
    await yard.join(lambda *_: {})
    assert (await yard.run("ship")).status == "done"

"""Two centers on one Redis, which crashes and comes back."""

import asyncio
import signal
from datetime import UTC, datetime, timedelta
from time import monotonic

import pytest

from agent_reach import ReachCenter, Reply, User
from agent_reach.errors import ConfigError, StoreError
from drills.servers.process import free_port
from drills.servers.redis import Redis
from tests.servers import started


def once(skill, goal="", **params):
    return {"goal": goal, "steps": [{"step_id": 1, "skill": skill, "params": params}]}


def is_back(*centers):
    return lambda: not any(center.runtime.policy.link.fault for center in centers)


async def keep(context, payload):
    await context["reach"].remember({payload["name"]: 1})
    return {}


class Stock:
    def __init__(self, offer):
        self.offer, self.count, self.reads = offer, 0, 0

    async def on(self, *centers, **skill):
        for center in centers:
            await self.offer("look", self.look, on=center, effect="read", **skill)
            await self.offer("add", self.add, on=center)

    async def look(self, *_):
        self.reads += 1
        return {"count": self.count, "code": "sesame-4711"} if self.count >= 0 else Reply.failed("down")

    async def add(self, *_):
        self.count += 1
        return {}

    async def at(self, center, user=None):
        return (await center.run(once("look"), "c1", user)).outputs[1]["count"]


@pytest.fixture
def stock(offer):
    return Stock(offer)


async def test_a_redis_that_is_down_or_refuses_at_start_is_named_in_one_line_with_no_password():
    with started(Redis("--requirepass", "right")) as guarded:
        for port in (free_port(), guarded.port):
            with pytest.raises(StoreError, match=rf"^Redis at redis://127.0.0.1:{port}/0: [^\n]+$") as raised:
                await ReachCenter(context_store_url=f"redis://:hunter2@127.0.0.1:{port}/0").start()
            assert "hunter2" not in str(raised.value)
        async with ReachCenter(context_store_url=f"redis://:right@127.0.0.1:{guarded.port}") as center:
            assert (await center.context("c1")).turn == 0


@pytest.mark.parametrize("tail", ["/0?prefix=a:b", "/0?prefix=", "/0?prefx=a", "/zero", "?db=x", "?ssl_certfile=a"])
async def test_a_bad_url_is_refused(redis_server, tail):
    with pytest.raises(ConfigError, match="context_store_url"):
        await ReachCenter(context_store_url=redis_server.url.removesuffix("/0") + tail).start()


async def test_two_projects_on_one_redis_share_nothing(start, redis_url, tmp_path, offer):
    one, two = await start(), await start(context_store_url=f"{redis_url}2", data_dir=tmp_path / "two")
    for center, name in ((one, "a"), (two, "b")):
        await offer("keep", keep, on=center)
        await center.run(once("keep", name=name), "c1")
    await one.forget(context_id="c1")
    assert (await two.context("c1")).remembered == {"keep_agent": {"b": 1}}


async def test_a_contexts_key_expires_but_not_while_a_run_waits(start, offer, client, prefix):
    center, key = await start(approval="risky"), f"{prefix}:context:c1:"
    await offer("keep", keep, on=center)
    await offer("pay", lambda *_: {}, on=center, effect="write")
    await center.run(once("keep", name="a"), "c1")
    assert 1700 < client.ttl(key) <= 1920
    waiting = await center.run(once("pay"), "c1")
    assert client.ttl(key) == -1
    await center.reject(waiting.run_id)
    assert 1700 < client.ttl(key) <= 1920
    await center.forget(context_id="c1")
    assert not client.exists(key)


async def test_contexts_from_before_redis_go_on(start, offer):
    before, after = await start(context_store_url=None), await start()
    for center, name in ((before, "a"), (after, "b")):
        await offer("keep", keep, on=center)
        await center.run(once("keep", name=name), "c1")
    context = await after.context("c1")
    assert (context.remembered, context.turn) == ({"keep_agent": {"a": 1, "b": 1}}, 2)


async def test_turns_are_made_anew_from_the_runs_if_redis_loses_them(start, stock, client, prefix):
    await stock.on(center := await start())
    for number in range(3):
        await center.run(once("look", f"turn {number}", order_id=f"T{number}"), "c1")
    before = await center.context("c1")
    assert client.delete(f"{prefix}:context:c1:")
    after = await center.context("c1")
    assert (after.turn, after.model_dump(exclude={"version"})) == (3, before.model_dump(exclude={"version"}))


async def test_nothing_acknowledged_is_lost_in_a_crash_and_no_follow_up_goes_without_its_context(start, offer, outage):
    one, two, entered, release, called = await start(), await start(), asyncio.Event(), asyncio.Event(), []

    async def slow(context, _):
        await context["reach"].remember({"before": 1})
        entered.set()
        await release.wait()
        with pytest.raises(StoreError, match="Redis at"):
            await context["reach"].remember({"during": 1})
        return {"answer": "ok"}

    await offer("slow", slow, on=one, agent={"timeout_ms": 100_000})
    await offer("see", lambda context, _: called.append(1) or {}, on=two)
    running = asyncio.create_task(one.run(once("slow", order_id="T1"), "c1"))
    await entered.wait()
    with outage():
        release.set()
        assert (await running).status == "done"
        await one.close()  # so that only the stored run tells of this turn
        refused = await two.run(once("see"), "c2")
        assert (refused.status, "Redis at" in refused.final_answer, called) == ("failed", True, [])
        for attempt in (two.context("c1"), two.forget(context_id="c1")):
            with pytest.raises(StoreError, match="Redis at"):
                await attempt
        assert (await two.run(once("see"))).status == "done"
    context = await two.context("c1")
    assert (context.remembered, context.turn) == ({"slow_agent": {"before": 1}}, 1)
    assert context.slots["order_id"].value == "T1"


async def test_a_run_that_ends_during_an_outage_lets_its_context_expire(start, offer, outage, client, prefix, until):
    center = await start(approval="risky")
    await offer("pay", lambda *_: {}, on=center, effect="write")
    waiting = await center.run(once("pay"), "c1")
    with outage():
        assert (await center.reject(waiting.run_id)).status == "rejected"
    await until(lambda: client.ttl(f"{prefix}:context:c1:") > 0)


async def test_a_read_is_cached_for_all_until_any_server_writes(start, stock):
    await stock.on(one := await start(), two := await start())
    assert (await stock.at(one), await stock.at(two), stock.reads) == (0, 0, 1)
    await two.run(once("add"))
    assert (await stock.at(one), await stock.at(two), stock.reads) == (1, 1, 2)


async def test_a_read_that_another_servers_write_overtook_is_not_cached(start, stock, offer):
    await stock.on(one := await start(), two := await start())

    async def overtaken(*_):
        count = stock.count
        await two.run(once("add"))
        return {"count": count}

    await offer("look", overtaken, on=one, effect="read")
    assert (await stock.at(one), await stock.at(two)) == (0, 1)


@pytest.mark.parametrize(
    ("skill", "user", "is_shared"),
    [
        ({}, None, True),
        ({"keep": False}, None, False),
        ({"output_schema": {"count": "integer", "code": {"type": "string", "sensitive": True}}}, None, False),
        ({}, User(id="ann", token="sesame-4711"), False),
    ],
)
async def test_a_private_reply_stays_out_of_redis(start, stock, client, prefix, skill, user, is_shared):
    await stock.on(one := await start(), two := await start(), **skill)
    await stock.at(one, user)
    assert ("sesame" in str([client.hgetall(key) for key in client.keys(f"{prefix}:reply:*")])) == is_shared
    await two.run(once("add"))
    assert await stock.at(one, user) == 1


async def test_what_redis_cached_before_a_crash_is_not_served_after_it(start, stock, outage):
    await stock.on(one := await start(), two := await start())
    await stock.at(one)
    with outage():
        assert (await two.run(once("add"))).status == "done"
        assert (await two.run(once("look"))).outputs[1]["count"] == 1
        await two.close()
    assert (await stock.at(one), await stock.at(one), stock.reads) == (1, 1, 3)


async def test_a_redis_that_hangs_is_waited_for_once(start, stock, redis_server, until):
    await stock.on(center := await start())
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        assert (await center.run(once("add"))).status == "done"
        with pytest.raises(StoreError, match="did not answer"):
            await center.runtime.policy.link.call(lambda: pytest.fail("it was asked again"))
        assert (await center.run(once("look"))).outputs[1]["count"] == 1
    finally:
        redis_server.process.send_signal(signal.SIGCONT)
    await until(is_back(center))
    assert (await stock.at(center), await stock.at(center), stock.reads) == (1, 1, 2)


async def test_with_postgresql_alone_no_read_is_cached_but_a_last_value_is_kept(start, stock, store_url):
    one, two = [await start(store_url=store_url, context_store_url=None) for _ in range(2)]
    await stock.on(one, two, stale_s=3600)
    await stock.at(one)
    await two.run(once("add"))
    assert await stock.at(one) == 1
    stock.count = -1
    assert await stock.at(one) == 1


async def test_an_agents_rate_holds_for_all_servers_together_and_for_each_in_an_outage(start, offer, outage):
    one, two = await start(), await start()
    for center in (one, two):
        await offer("ping", lambda *_: {}, on=center, agent={"rate_limit": "1/h"})

    async def admitted(*centers):
        return ["rate limit" not in (await center.run(once("ping"))).final_answer for center in centers]

    assert await admitted(one, two) == [True, False]
    with outage():
        assert await admitted(one, two, two) == [False, True, False]


async def test_calls_from_two_servers_are_spaced_evenly(start, offer):
    centers = await start(), await start()
    for center in centers:
        await offer("ping", lambda *_: {}, on=center, agent={"rate_limit": 20})
    began = monotonic()
    results = await asyncio.gather(*(centers[n % 2].run(once("ping")) for n in range(21)))
    assert ({result.status for result in results}, monotonic() - began >= 0.99) == ({"done"}, True)


async def test_failures_on_any_server_open_the_breaker_for_all(start, stock, outage, until):
    one, two, three = [await start(policy={"breaker_failures": 4, "probe_after_s": 3600}) for _ in range(3)]
    await stock.on(one, two, three)
    stock.count = -1
    for center in (one, two, one, two, two):
        await center.run(once("look"))
    assert "keeps failing" in (await three.run(once("look"))).final_answer
    with outage():
        assert "keeps failing" in (await three.run(once("look"))).final_answer
    assert stock.reads == 4
    await until(is_back(three))
    stock.count = 0
    await three.unregister("look_agent")
    await stock.on(three)
    assert (await stock.at(three), (await two.run(once("look"))).status) == (0, "done")


async def test_one_server_probes_and_its_success_closes_the_breaker_for_all(start, offer):
    one, two = [await start(policy={"breaker_failures": 1, "probe_after_s": 1e-6}) for _ in range(2)]
    replies, entered, release = [Reply.failed("down")], asyncio.Event(), asyncio.Event()

    async def ping(*_):
        if replies:
            return replies.pop()
        entered.set()
        await release.wait()
        return {}

    for center in (one, two):
        await offer("ping", ping, on=center, agent={"timeout_ms": 100_000})
    await one.run(once("ping"))
    probe = asyncio.create_task(one.run(once("ping")))
    await entered.wait()
    assert "keeps failing" in (await two.run(once("ping"))).final_answer
    release.set()
    await probe
    await one.close()
    assert (await two.run(once("ping"))).status == "done"


async def test_old_runs_are_not_counted_twice_and_a_late_decision_is_no_turn(start, stock, offer, monkeypatch):
    monkeypatch.setattr("agent_reach.context.catching_up._DISORDER", timedelta(0))  # as if they were minutes apart
    await stock.on(center := await start(approval="risky"))
    waiting = await center.run(once("add", "restock"), "c1")
    for _ in range(30):
        await center.run(once("look"), "c1")
    await center.approve(waiting.run_id)
    context = await center.context("c1")
    assert (context.turn, context.open_items, context.finished[-1].text) == (31, [], "add()")


async def test_pruning_frees_a_key_that_a_dead_server_left_held_open(start, offer, outage, client, prefix):
    one, two = await start(approval="risky"), await start()
    await offer("pay", lambda *_: {}, on=one, effect="write")
    ended, _ = [await one.run(once("pay"), context_id) for context_id in ("c1", "c2")]
    with outage():
        await one.reject(ended.run_id)
        await one.close()
    await two.runtime.desk.contexts.store.prune(datetime.now(UTC))
    assert (client.ttl(f"{prefix}:context:c1:") > 0, client.ttl(f"{prefix}:context:c2:")) == (True, -1)

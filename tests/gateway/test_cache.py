import asyncio

import pytest

from agent_reach import ReachCenter, User


def once(skill, **params):
    return {"steps": [{"step_id": 1, "skill": skill, "params": params}]}


class Account:
    def __init__(self):
        self.reads, self.balance, self.gate = 0, 10, None

    async def read(self, context, _):
        self.reads += 1
        balance = self.balance
        await (self.gate.wait() if self.gate else asyncio.sleep(0.01))
        if balance is None:
            raise KeyError("down")
        return {"balance": balance, "for": [context["user"] and context["user"].id]}

    async def pay(self, *_):
        self.balance -= 1
        return {}


@pytest.fixture
async def center():
    async with ReachCenter(approval="never") as started:
        yield started


@pytest.fixture
async def account(offer):
    account = Account()
    await offer("balance", account.read, effect="read")
    await offer("pay", account.pay, effect="write")
    return account


async def test_a_read_is_cached_by_context_user_and_arguments(center, account):
    calls = [("c1", "ada", 1), ("c1", "ada", 1), ("c2", "ada", 1), ("c1", "bob", 1), ("c1", None, 1), ("c1", "ada", 2)]
    for context, user, n in calls:
        result = await center.run(once("balance", n=n), context, user)
        assert result.outputs[1]["for"] == [user]
        result.outputs[1]["for"].clear()
    assert account.reads == 5
    await center.run(once("balance", n=1), "c1", User(id="ada", roles=["auditor"]))
    assert account.reads == 6


async def test_identical_calls_in_flight_share_one(center, account):
    results = await asyncio.gather(*(center.run(once("balance"), "c1") for _ in range(20)))
    assert ({result.outputs[1]["balance"] for result in results}, account.reads) == ({10}, 1)


async def test_a_write_clears_what_was_read_before_it_or_during_it(center, account):
    account.gate = asyncio.Event()
    early = asyncio.create_task(center.run(once("balance"), "c1"))
    while not account.reads:
        await asyncio.sleep(0.01)
    await center.run(once("pay"), "another")
    account.gate.set()
    assert (await early).outputs[1]["balance"] == 10
    assert (await center.run(once("balance"), "c1")).outputs[1]["balance"] == 9


async def test_a_read_that_feeds_a_write_is_never_cached(center, account):
    await center.run(once("balance"), "c1")
    account.balance = 3
    paying = {"step_id": 2, "skill": "pay", "params": {"of": "{{step_1.balance}}"}}
    result = await center.run({"steps": [*once("balance")["steps"], paying]}, "c1")
    assert result.outcomes[1].arguments == {"of": 3}


@pytest.mark.parametrize("skill", [{}, {"effect": "read", "cache_s": 0}, {"effect": "read", "keep": False}])
async def test_some_skills_are_never_cached(center, offer, skill):
    account = Account()
    await offer("balance", account.read, **skill)
    for _ in range(2):
        await center.run(once("balance"), "c1")
    assert account.reads == 2


async def test_a_last_value_is_served_with_its_age_only_to_its_own_user(center, offer):
    account = Account()
    await offer("balance", account.read, effect="read", cache_s=0, stale_s=600)
    await center.run(once("balance"), "c1", "ada")
    account.balance = None
    result = await center.run(once("balance"), "c1", "ada")
    assert (result.status, result.outputs[1]["balance"], account.reads) == ("done", 10, 2)
    assert " s ago" in result.final_answer
    assert (await center.run(once("balance"), "c1", "bob")).status == "failed"


async def test_a_sql_tool_is_cached_until_the_shop_writes(shop, sql):
    status = once("refund_status", order_id="T10086")
    await shop.run(once("order_status", order_id="T10086"), "c1")
    sql("UPDATE orders SET status = 'delivered' WHERE order_id = 'T10086'")
    assert (await shop.run(once("order_status", order_id="T10086"), "c1")).outputs[1]["status"] == "shipped"
    before = await shop.run(status, "c1")
    await shop.approve((await shop.run(once("refund_apply", order_id="T10086", reason="x"))).run_id)
    assert (await shop.run(status, "c1")).outputs != before.outputs
    assert (await shop.run(once("order_status", order_id="T10086"), "c1")).outputs[1]["status"] == "delivered"

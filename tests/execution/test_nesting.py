"""Writes that a handler makes through `reach.call`."""

from itertools import count

import pytest

from agent_reach import ReachCenter, Reply, RunError, User

WRITE = {"effect": "write"}


@pytest.fixture
async def center():
    async with ReachCenter(policy={"backoff_ms": 1}) as started:
        yield started


@pytest.fixture
async def paid(offer):
    paid = []
    await offer("pay", lambda _, payload: paid.append(payload.get("n")) or {}, **WRITE)
    return paid


@pytest.fixture
def approved(center, plan):
    async def run(*steps):
        result = await center.run(plan(*steps))
        return await center.approve(result.run_id) if result.status == "needs_approval" else result

    return run


async def test_a_failure_after_a_nested_write_waits_for_a_person_and_a_retry_does_the_rest(
    center, offer, paid, approved
):
    mails = [Reply.unavailable("down"), {}]

    async def refund(context, _):
        await context["reach"].call("pay")
        return await context["reach"].call("mail")

    await offer("mail", lambda *_: mails.pop(0), **WRITE)
    await offer("refund", refund, calls=["pay", "mail"], unique_by=["order"], **WRITE)
    lost = await approved(("refund", {"order": 1}))
    assert (lost.status, (await approved(("refund", {"order": 1}))).status) == ("unknown_outcome", "declined")
    assert ((await center.settle(lost.run_id, happened=False, retry=True)).status, len(paid)) == ("done", 1)


async def test_the_same_call_twice_is_two_writes(offer, paid, approved):
    async def twice(context, _):
        await context["reach"].call("pay", {"n": 50})
        return await context["reach"].call("pay", {"n": 50})

    await offer("outer", twice, calls=["pay"], **WRITE)
    assert ((await approved(("outer", {}))).status, paid) == ("done", [50, 50])


async def test_a_retry_with_other_arguments_does_not_write_again(offer, paid, approved):
    clock = count()

    async def outer(context, _):
        await context["reach"].call("pay", {"n": next(clock)})
        return Reply.unavailable("later")

    await offer("outer", outer, calls=["pay"], idempotent=True, **WRITE)
    assert ((await approved(("outer", {}))).status, paid) == ("unknown_outcome", [0])


async def test_a_write_two_calls_down_is_shown_and_needs_its_approvers(center, offer, plan):
    await offer("wire", lambda *_: {}, approvers=["cfo"], **WRITE)
    await offer("middle", lambda *_: {}, calls=["wire"], **WRITE)
    await offer("outer", lambda *_: {}, calls=["middle"], **WRITE)
    waiting = await center.run(plan(("outer", {})))
    assert "[wire]" in waiting.final_answer
    with pytest.raises(RunError, match="cfo"):
        await center.approve(waiting.run_id, by=User(id="ann"))

"""Envelopes, and the calls that a handler makes through `reach`."""

import asyncio

import pytest

from agent_reach import CallError, Reply, User
from agent_reach.contracts.envelope import Envelope


def once(skill, **params):
    return {"steps": [{"step_id": 1, "skill": skill, "params": params}]}


def calling(skill, **payload):
    async def handler(context, _):
        return await context["reach"].call(skill, payload)

    return handler


@pytest.mark.parametrize(("change", "cause"), [({"context_id": ""}, "no context_id"), ({"ttl": 0}, "deadline")])
async def test_an_envelope_with_no_context_or_no_time_left_is_refused(center, offer, change, cause):
    calls = []
    await offer("a", lambda *_: calls.append(1) or {})
    names = ("message_id", "context_id", "trace_id", "source_agent_id", "target_agent_id", "skill", "idempotency_key")
    envelope = Envelope(**dict.fromkeys(names, "a") | {"payload": {}, "ttl": 5} | change)
    services = center.runtime.runner.services
    reply = await services.dispatcher.call(services.registry().offers[0], envelope, None)
    assert (reply.status, cause in reply.message, calls) == ("failed", True, [])


async def test_a_reply_under_another_context_fails_with_an_alert_and_is_not_kept(center, offer):
    await offer(
        "a", lambda *_: {"context_id": "c2", "balance": "another person's"}, agent={"fallback_agent_id": "b_agent"}
    )
    await offer("b", lambda context, _: {"context_id": context["context_id"]})
    result = await center.run(once("a"), "c1")
    events = await center.events(result.run_id)
    assert (result.status, [event.data["given"] for event in events if event.kind == "alert"]) == ("failed", ["c2"])
    assert "another person's" not in f"{result}{events}"
    assert (await center.run(once("b"), "c1")).status == "done"


async def test_ids_and_the_user_carry_over_to_a_nested_call(center, offer):
    await offer("outer", calling("inner", n=2))
    await offer("inner", lambda c, p: {"seen": [c["context_id"], c["trace_id"], c["user"].id, p["n"]]}, effect="read")
    result = await center.run(once("outer"), "c1", User(id="ada"))
    assert result.outputs[1]["seen"] == ["c1", result.trace_id, "ada", 2]
    [call] = [event.data for event in await center.events(result.run_id) if event.kind == "call"]
    assert [hop["agent_id"] for hop in call["hops"]] == ["outer_agent"]


async def test_a_plain_handler_can_call_from_its_thread(center, offer):
    await offer("outer", lambda context, _: asyncio.run(context["reach"].call("inner")))
    await offer("inner", lambda *_: {"n": 1})
    assert (await center.run(once("outer"))).outputs[1] == {"n": 1}


async def test_a_cycle_of_calls_ends(center, offer):
    await offer("ping", calling("pong"), effect="read")
    await offer("pong", calling("ping"), effect="read")
    result = await center.run(once("ping"))
    assert result.status == "failed"
    assert "nested more than 8 deep: ping_agent → pong_agent → ping_agent" in result.final_answer
    assert sum(event.kind == "step_started" for event in await center.events(result.run_id)) == 10


async def test_a_nested_refusal_is_the_callers_unless_it_is_caught(center, offer):
    async def careful(context, _):
        try:
            return await context["reach"].call("inner")
        except CallError as error:
            return {"was": error.reply.status}

    await offer("inner", lambda *_: Reply.decline("closed today"))
    await offer("outer", calling("inner"))
    await offer("careful", careful)
    assert (await center.run(once("outer"))).status == "declined"
    assert (await center.run(once("careful"))).outputs[1] == {"was": "declined"}


@pytest.mark.parametrize(
    ("outer", "status", "count"),
    [
        ({"effect": "read"}, "failed", 0),
        ({"effect": "write"}, "failed", 0),
        ({"effect": "write", "calls": ["pay"]}, "done", 1),
    ],
)
async def test_a_nested_write_is_made_only_if_it_was_approved(center, offer, outer, status, count):
    paid = []
    await offer("pay", lambda *_: paid.append(1) or {}, effect="write")
    await offer("outer", calling("pay"), **outer)
    result = await center.run(once("outer"))
    if result.status == "needs_approval":
        assert ("[pay]" in result.final_answer) == bool(count)
        result = await center.approve(result.run_id)
    assert (result.status, len(paid)) == (status, count)


async def test_a_handler_that_is_retried_does_not_repeat_its_nested_write(center, offer):
    paid, attempts = [], []

    async def outer(context, _):
        attempts.append(await context["reach"].call("pay"))
        return Reply.unavailable("later") if len(attempts) == 1 else {}

    await offer("pay", lambda *_: paid.append(1) or {"receipt": 7}, effect="write")
    await offer("outer", outer, effect="write", idempotent=True, calls=["pay"])
    result = await center.approve((await center.run(once("outer"))).run_id)
    assert (result.status, paid, attempts) == ("done", [1], [{"receipt": 7}] * 2)


async def test_reach_is_of_no_use_once_its_call_has_ended(center, offer):
    kept = []
    await offer("a", lambda context, _: kept.append(context["reach"]) or {})
    await center.run(once("a"))
    with pytest.raises(CallError, match="has ended"):
        await kept[0].call("a")

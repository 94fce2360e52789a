"""What every place that holds contexts must do. Two centers share it, as two servers would."""

import asyncio
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from agent_reach import ReachCenter, User

ANN, BOB = User(id="ann"), User(id="bob")


def once(skill, goal="", **params):
    return {"goal": goal, "steps": [{"step_id": 1, "skill": skill, "params": params}]}


async def keep(context, payload):
    await context["reach"].remember({"text": "x" * payload["n"]})
    return {}


async def show(context, _):
    return {"slots": context["slots"], "history": context["history"], "all": await context["reach"].history()}


@pytest.fixture(params=["sqlite", "postgresql", "redis+sqlite", "redis+postgresql"])
def where(request, tmp_path):
    settings = {"data_dir": tmp_path}
    if "postgresql" in request.param:
        settings["store_url"] = request.getfixturevalue("store_url")
    if "redis" in request.param:
        settings["context_store_url"] = f"{request.getfixturevalue('redis_server').url}?prefix={uuid4().hex}"
    return settings


@pytest.fixture
async def center(where):
    async with ReachCenter(**where) as started:
        yield started


@pytest.fixture
async def other(where, center):
    async with ReachCenter(**where) as started:
        yield started


async def recalled(center, later_s):
    return await center.runtime.desk.contexts.store.recall(("c1", None), datetime.now(UTC) + timedelta(seconds=later_s))


async def test_fifty_writers_in_two_centers_lose_nothing(center, other, offer):
    everyone = asyncio.Barrier(50)

    async def note(context, payload):
        await everyone.wait()  # so that each has read the context before any has written
        n, slots = payload["n"], context["slots"]
        await context["reach"].remember({f"key{n}": n, "list": [*slots.get("list", []), n], "map": {str(n): n}})
        return {}

    for each in (center, other):
        await offer("note", note, on=each, agent={"timeout_ms": 100_000})
    await asyncio.gather(*((center, other)[n % 2].run(once("note", n=n), "c1") for n in range(50)))
    context = await center.context("c1")
    kept = context.remembered["note_agent"]
    assert (sorted(kept.pop("list")), len(kept.pop("map")), context.turn) == (list(range(50)), 50, 50)
    assert kept == {f"key{n}": n for n in range(50)}
    assert context.version == 100


async def test_a_conversation_that_one_center_opened_goes_on_at_the_other(center, other, offer):
    for each in (center, other):
        await offer("see", show, on=each)
    first = await center.run(once("see", "first", order_id="T1"))
    seen = (await other.run(once("see", "second"), first.context_id)).outputs[1]
    assert (seen["slots"], [turn["request"] for turn in seen["history"]["turns"]]) == ({"order_id": "T1"}, ["first"])
    assert [turn.number for turn in (await center.context(first.context_id)).turns] == [1, 2]


async def test_an_idle_context_lapses_unless_a_run_waits(center, offer):
    await offer("keep", keep)
    await offer("pay", lambda *_: {}, effect="write")
    await center.run(once("keep", n=1), "c1")
    assert (await recalled(center, 1700)).context.remembered
    late = await recalled(center, 1801)
    assert (late.context.remembered, late.context.turn, late.lapsed.turn) == ({}, 0, 1)
    waiting = await center.run(once("pay"), "c1")
    assert (await recalled(center, 100_000)).context.remembered
    await center.reject(waiting.run_id)
    assert not (await recalled(center, 1801)).context.remembered


async def test_a_run_in_a_lapsed_context_starts_it_afresh(where, offer):
    async with ReachCenter(**where, limits={"context_ttl_s": 1e-6}) as brief:
        await offer("keep", keep, on=brief)
        await offer("see", show, on=brief, agent={"history": "all"})
        await brief.run(once("keep", n=1), "c1")
        assert (await brief.run(once("see", "anew"), "c1")).outputs[1]["all"] == []
        stored = (await recalled(brief, 0)).lapsed
    assert (stored.remembered, [(turn.number, turn.request) for turn in stored.turns]) == ({}, [(1, "anew")])


async def test_forgetting_takes_only_what_was_named(center, offer):
    await offer("keep", keep)
    keys = [(context_id, user) for context_id in ("c*", "c1", "c:ann", "会\0话") for user in (ANN, BOB, None)]
    for context_id, user in keys:
        await center.run(once("keep", n=1), context_id, user)

    async def left():
        return [key for key in keys if (await center.context(*key)).remembered]

    await center.forget(context_id="c*")
    assert await left() == keys[3:]
    await center.forget(user=ANN)
    await center.forget(context_id="c1", user=BOB)
    assert await left() == [keys[n] for n in (5, 7, 8, 10, 11)]


async def test_the_summary_has_one_shape_and_lists_what_waits(center, offer):
    await offer("pay", lambda *_: {}, effect="write")
    await offer("see", show, agent={"history": "all"})
    waiting = await center.run(once("pay", "pay the bill", bill_id="B1"), "c1")
    before = (await center.run(once("see"), "c1")).outputs[1]["history"]["summary"]
    await center.approve(waiting.run_id)
    after = (await center.run(once("see"), "c1")).outputs[1]["history"]["summary"]
    assert list(before) == ["goal", "confirmed_arguments", "finished_steps", "open_items", "open_questions"]
    assert (before["open_items"], after["open_items"]) == (["pay the bill"], [])
    assert "pay(bill_id=B1)" in after["finished_steps"]


async def test_remembering_too_much_fails_the_step_and_keeps_what_was_there(center, offer):
    async def keep(context, payload):
        await context["reach"].remember({"text": "x" * payload["n"]})
        return {}

    await offer("keep", keep)
    first = await center.run(once("keep", n=1))
    assert "store less" in (await center.run(once("keep", n=100_000), first.context_id)).final_answer
    context = await center.context(first.context_id)
    assert (context.remembered, context.turn) == ({"keep_agent": {"text": "x"}}, 2)

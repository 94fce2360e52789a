"""What handlers see of a context, and what they store in it."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from agent_reach import ReachCenter
from agent_reach.context.merging import merged


def once(skill, goal="", **params):
    return {"goal": goal, "steps": [{"step_id": 1, "skill": skill, "params": params}]}


async def show(context, _):
    return {"slots": context["slots"], "history": context["history"], "all": await context["reach"].history()}


async def test_fifty_writers_in_two_centers_lose_nothing(tmp_path, offer):
    everyone = asyncio.Barrier(50)

    async def note(context, payload):
        await everyone.wait()  # so that each has read the context before any has written
        n, slots = payload["n"], context["slots"]
        await context["reach"].remember({f"key{n}": n, "list": [*slots.get("list", []), n], "map": {str(n): n}})
        return {}

    async with ReachCenter(data_dir=tmp_path) as one, ReachCenter(data_dir=tmp_path) as two:
        for center in (one, two):
            await offer("note", note, on=center)
        await asyncio.gather(*((one, two)[n % 2].run(once("note", n=n), "c1") for n in range(50)))
        context = await one.context("c1")
    kept = context.remembered["note_agent"]
    assert (sorted(kept.pop("list")), len(kept.pop("map")), context.turn) == (list(range(50)), 50, 50)
    assert kept == {f"key{n}": n for n in range(50)}


@given(*[st.lists(st.integers(0, 5), max_size=5)] * 3)
def test_a_merge_keeps_what_each_side_added_to_a_list(base, ours, theirs):
    result, displaced = merged({"k": base}, {"k": base + theirs}, {"k": base + ours})
    assert (sorted(result["k"]), displaced) == (sorted(base + ours + theirs), {})


def test_of_two_plain_values_the_later_holds_and_the_other_is_reported():
    assert merged({"k": 1, "gone": 1}, {"k": 2, "gone": 1}, {"k": 3, "gone": None}) == ({"k": 3}, {"k": 2})


async def test_its_size_after_200_turns_is_near_that_after_20(center, offer):
    await offer("look", lambda _, payload: {"answer": f"Order {payload['order_id']} is on its way."}, effect="read")
    sizes = {}
    for turn in range(1, 201):
        await center.run(once("look", f"Where is T{10000 + turn}?", order_id=f"T{10000 + turn}"), "c1")
        if turn in (20, 200):
            sizes[turn] = len((await center.context("c1")).model_dump_json())
    assert sizes[200] <= 1.2 * sizes[20]


async def test_an_agent_sees_only_its_own_part_unless_it_is_allowed_all(center, offer):
    async def payroll(context, _):
        await context["reach"].remember({"grade": "G7"})
        return {"answer": "Salary 9000, call 13800138000"}

    await offer("payroll", payroll)
    await offer("own", show)
    await offer("trusted", show, agent={"history": "all"})
    for number in range(3):
        await center.run(once("own", f"turn {number}", topic="leave"), "c1")
    await center.run(once("payroll", "my salary", employee_id="E1"), "c1")
    own = (await center.run(once("own"), "c1")).outputs[1]
    assert own["slots"] == {"topic": "leave"}
    assert [turn["request"] for turn in own["history"]["turns"]] == ["turn 2"]
    assert [turn["request"] for turn in own["all"]] == ["turn 0", "turn 1", "turn 2"]
    assert not any(word in str(own) for word in ("G7", "alary", "E1"))
    trusted = str((await center.run(once("trusted"), "c1")).outputs[1])
    assert ("Salary 9000, call [phone]" in trusted, "G7" in trusted) == (True, False)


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

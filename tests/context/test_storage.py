"""What handlers see of a context, and what they store in it."""

from hypothesis import given
from hypothesis import strategies as st

from agent_reach.context.merging import merged


def once(skill, goal="", **params):
    return {"goal": goal, "steps": [{"step_id": 1, "skill": skill, "params": params}]}


async def show(context, _):
    return {"slots": context["slots"], "history": context["history"], "all": await context["reach"].history()}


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

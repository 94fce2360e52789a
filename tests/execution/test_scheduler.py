import asyncio

from hypothesis import given
from hypothesis import strategies as st

from agent_reach import Reply
from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import dependencies
from agent_reach.contracts.result import Outcome
from agent_reach.execution.scheduler import schedule


def plan(*steps):
    return {"steps": [{"step_id": n, "skill": skill, "params": params} for n, (skill, params) in enumerate(steps, 1)]}


class ShuffledJournal:
    def __init__(self, random):
        self.random, self.running, self.ended = random, {}, []

    async def start(self, step_id, work):
        assert step_id not in self.running
        assert step_id not in self.ended
        self.running[step_id] = work

    def abandon(self):
        assert not self.running

    async def next_ended(self):
        self.before_waiting()
        step_id = self.random.choice(sorted(self.running))
        self.ended.append(step_id)
        return await self.running.pop(step_id)()


@given(st.integers(1, 15), st.randoms(use_true_random=False))
def test_whatever_the_order_of_endings_a_step_starts_once_and_as_soon_as_it_can(count, random):
    ids = random.sample(range(1, 50), count)
    steps = [
        Step(step_id=n, skill="s", params={f"p{m}": f"{{{{step_{m}.n}}}}" for m in ids[:i] if random.random() < 0.3})
        for i, n in enumerate(ids)
    ]
    journal = ShuffledJournal(random)

    def exactly_the_ready_steps_are_running():
        ready = {step.step_id for step in steps if dependencies(step) <= set(journal.ended)}
        assert set(journal.running) == ready - set(journal.ended)

    async def perform(step, earlier):
        assert {n: outcome.output["n"] for n, outcome in earlier.items()} == {n: n for n in dependencies(step)}
        return Outcome(step_id=step.step_id, skill="s", status="ok", output={"n": step.step_id})

    journal.before_waiting = exactly_the_ready_steps_are_running
    assert set(asyncio.run(schedule(steps, {}, journal, perform))) == set(ids)


async def test_a_step_does_not_wait_for_an_unrelated_slow_one(center, offer):
    released = asyncio.Event()

    async def slow(context, payload):
        await released.wait()
        return {}

    async def release(context, payload):
        released.set()
        return {}

    await offer("slow", slow)
    await offer("quick", lambda *_: {"n": 1})
    await offer("release", release)
    assert (await center.run(plan(("slow", {}), ("quick", {}), ("release", {"n": "{{step_2.n}}"})))).status == "done"


async def test_when_a_step_fails_the_independent_ones_finish_and_the_answer_says_why(center, offer):
    await offer("broken", lambda *_: 1 / 0)
    await offer("fine", lambda *_: {"answer": "all is well"})
    result = await center.run(plan(("broken", {}), ("fine", {"x": "{{step_1.x}}"}), ("fine", {})))
    assert result.status == "partial"
    assert [outcome.status for outcome in result.outcomes] == ["failed", "skipped", "ok"]
    assert "ZeroDivisionError" in result.final_answer
    assert "all is well" in result.final_answer
    assert (await center.run(plan(("broken", {})))).status == "failed"


async def test_a_reference_keeps_its_type_and_what_it_brings_stays_text(center, offer):
    await offer("source", lambda *_: {"rows": [{"n": 7}], "note": "{{step_1.secret}}", "secret": "s"})
    await offer("sink", lambda _, payload: payload)
    params = {
        "n": "{{step_1.rows[0].n}}",
        "in": ["{{ step_1.rows.0 }}"],
        "text": "{{step_1.note}} #{{step_1.rows.0.n}}",
    }
    result = await center.run(plan(("source", {}), ("sink", params)))
    assert result.outputs[2] == {"user_input": "", "n": 7, "in": [{"n": 7}], "text": "{{step_1.secret}} #7"}


async def test_a_reference_to_what_an_output_lacks_fails_before_the_call(center, offer):
    calls = []
    await offer("source", lambda *_: {"a": 1})
    await offer("sink", lambda *call: calls.append(call))
    result = await center.run(plan(("source", {}), ("sink", {"b": "{{step_1.b}}"})))
    assert (result.status, calls) == ("partial", [])
    assert "has no b" in result.final_answer


async def test_rows_that_were_cut_feed_no_later_step(center, offer):
    await offer("source", lambda *_: {"rows": [{"n": 1}], "truncated": True})
    await offer("total", lambda _, payload: {"total": len(payload["rows"])})
    result = await center.run(plan(("source", {}), ("total", {"rows": "{{step_1.rows}}"})))
    assert 2 not in result.outputs
    assert "was cut" in result.final_answer


async def test_nothing_found_is_an_answer_and_skips_what_depends_on_it(center, offer):
    await offer("find", lambda *_: Reply.not_found())
    await offer("use", lambda *_: {})
    result = await center.run(plan(("find", {"ticket": "X9"}), ("use", {"id": "{{step_1.id}}"})))
    assert (result.status, result.outputs) == ("done", {})
    assert result.final_answer == "No such record was found (ticket: X9)."


async def test_a_handler_cannot_change_what_another_step_reads(center, offer):
    await offer("source", lambda *_: {"items": [1, 2]})
    await offer("spoil", lambda _, payload: {"n": payload["items"].clear()})
    result = await center.run(plan(("source", {}), ("spoil", {"items": "{{step_1.items}}"})))
    assert result.outputs[1] == {"items": [1, 2]}


async def test_a_step_maps_over_a_list_within_the_limit(center, offer):
    await offer("source", lambda _, payload: {"rows": [{"n": n} for n in range(payload["count"])]})
    await offer("square", lambda _, payload: {"n": payload["n"] ** 2}, answer="{{ args.n }}² = {{ n }}", effect="read")

    def mapped(count):
        each = {"step_id": 2, "skill": "square", "params": {"n": "{{step_1.rows.*.n}}"}, "for_each": "n"}
        return {"steps": [{"step_id": 1, "skill": "source", "params": {"count": count}}, each]}

    result = await center.run(mapped(3))
    assert result.outputs[2] == {"items": [{"n": 0}, {"n": 1}, {"n": 4}]}
    assert "2² = 4" in result.final_answer
    assert "more than the 20" in (await center.run(mapped(21))).final_answer


async def test_the_answer_says_when_it_rests_on_the_first_of_several(center, offer):
    await offer("search", lambda *_: {"rows": [{"n": 1}, {"n": 2}]})
    await offer("fetch", lambda *_: {})
    result = await center.run(plan(("search", {}), ("fetch", {"n": "{{step_1.rows.0.n}}"})))
    assert "2 matches, and the first was used" in result.final_answer


async def test_an_outputs_own_unfinished_field_does_not_make_the_run_partial(center, offer):
    await offer("ticket", lambda *_: {"title": "Mend the roof", "unfinished": True}, effect="read")
    assert (await center.run(plan(("ticket", {})))).status == "done"


async def test_a_loop_that_stands_in_and_stops_short_makes_the_run_partial(center, offer):
    await offer("ticket", lambda *_: Reply.failed("down"), effect="read", agent={"fallback_agent_id": "loop_agent"})
    await offer("loop", lambda *_: {"answer": "Out of steps.", "unfinished": True}, effect="read", open_ended={})
    result = await center.run(plan(("ticket", {})))
    assert (result.status, result.outcomes[0].fallback) == ("partial", "loop_agent")

"""Writes: at most once, undone when the run fails, and settled by a person when their outcome is lost."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from agent_reach import AgentNode, ReachCenter, Reply, RunError, Skill

CHAIN = (("hold", {"item": "A"}), ("charge", {"hold": "{{step_1.id}}"}), ("ship", {"charge": "{{step_2.id}}"}))


class Target:
    """Keeps a ledger of what it was asked to do. `instead` replaces a skill's reply, after the entry is made."""

    def __init__(self):
        self.ledger, self.instead = [], {}

    async def __call__(self, context, payload):
        skill = context["skill"]
        self.ledger.append((skill, payload.get("id")))
        if skill in self.instead:
            return await self.instead[skill]()
        return {"id": f"{skill}-1"}

    def node(self, **changes):
        skills = {
            "hold": {"compensate": "release"},
            "charge": {"compensate": "repay"},
            "ship": {},
            "release": {"input_schema": {"id": "string"}},
            "repay": {"input_schema": {"id": "string"}},
        }
        listed = [Skill(name=n, description=n, effect="write", **s | changes.get(n, {})) for n, s in skills.items()]
        return AgentNode(agent_id="target", skills=listed, handler=self)

    @property
    def sent(self):
        return [skill for skill, _ in self.ledger]


def replying(reply):
    return lambda: asyncio.sleep(0, reply)


@pytest.fixture
def target():
    return Target()


@pytest.fixture
async def center(tmp_path, target):
    async with ReachCenter(approval="never", data_dir=tmp_path) as started:
        await started.register(target.node())
        yield started


async def test_when_a_later_step_fails_the_writes_are_undone_in_reverse(center, target, plan):
    target.instead["ship"] = replying(Reply.failed("no van"))
    result = await center.run(plan(*CHAIN))
    assert target.ledger[3:] == [("repay", "charge-1"), ("release", "hold-1")]
    assert (result.status, [outcome.undo for outcome in result.outcomes]) == ("partial", ["undone", "undone", None])
    assert await center.inbox() == []


async def test_a_write_with_no_undo_or_a_failed_one_is_reported_as_standing(center, target, plan):
    await center.register(target.node(hold={"compensate": None}))
    target.instead = {"ship": replying(Reply.failed("no van")), "repay": replying(Reply.failed("bank is closed"))}
    result = await center.run(plan(*CHAIN))
    assert result.final_answer.count("standing") == 2
    assert [item.kind for item in await center.inbox()] == ["failed_undo"]
    del target.instead["repay"]
    result = await center.settle(result.run_id, happened=False, retry=True)
    assert [outcome.undo for outcome in result.outcomes] == ["standing", "undone", None]
    assert (target.sent, await center.inbox()) == (["hold", "charge", "ship", "repay", "repay"], [])


@pytest.mark.parametrize(
    ("verdict", "status", "then"),
    [
        ({"happened": True, "output": {"id": "found"}}, "done", ["ship"]),
        ({"happened": False}, "partial", ["release"]),
        ({"happened": False, "retry": True}, "done", ["charge", "ship"]),
    ],
)
async def test_a_person_settles_an_unknown_outcome_and_the_run_goes_on(center, target, plan, verdict, status, then):
    target.instead["charge"] = replying(Reply.unknown("the line dropped"))
    result = await center.run(plan(*CHAIN))
    assert (result.status, target.sent) == ("unknown_outcome", ["hold", "charge"])
    assert [item.kind for item in await center.inbox()] == ["unknown_outcome"]
    with pytest.raises(RunError, match=r"needs \{\{step_2.id"):
        await center.settle(result.run_id, happened=True)
    target.instead.clear()
    assert (await center.settle(result.run_id, **verdict)).status == status
    assert target.sent[2:] == then


async def test_a_write_that_ends_while_its_sibling_waits_for_a_person_is_made_once(center, target, plan):
    target.instead["charge"] = replying(Reply.unknown("the line dropped"))
    waiting = await center.run(plan(("hold", {}), ("charge", {})))
    assert (await center.settle(waiting.run_id, happened=True)).status == "done"
    assert sorted(target.sent) == ["charge", "hold"]


async def test_cancelling_waits_for_the_write_in_flight_and_then_undoes_it(center, target, plan):
    entered, release = asyncio.Event(), asyncio.Event()

    async def slowly():
        entered.set()
        await release.wait()
        return {"id": "late"}

    target.instead["charge"] = slowly
    running = await center.run(plan(*CHAIN), background=True)
    assert running.status == "running"
    await entered.wait()
    cancelling = asyncio.create_task(center.cancel(running.run_id, by="boss"))
    while not any(event.kind == "decision" for event in await center.events(running.run_id)):
        await asyncio.sleep(0.01)
    assert target.sent == ["hold", "charge"]
    release.set()
    assert (await cancelling).status == "cancelled"
    assert target.ledger[2:] == [("repay", "late"), ("release", "hold-1")]


async def test_unique_by_lets_one_of_many_runs_write_until_that_is_undone(center, target, plan):
    await center.register(target.node(hold={"unique_by": ["item"]}))
    target.instead["ship"] = replying(Reply.failed("no van"))
    await center.run(plan(*CHAIN))
    results = await asyncio.gather(*(center.run(plan(("hold", {"item": item}))) for item in "AAaAB"))
    assert sorted(result.status for result in results) == ["declined"] * 3 + ["done"] * 2
    assert target.sent.count("hold") == 3


async def test_a_callers_key_makes_submitting_again_safe(center, target, plan):
    results = await asyncio.gather(*(center.run(plan(*CHAIN), idempotency_key="k") for _ in range(4)))
    assert len({(result.run_id, result.status) for result in results}) == 1
    assert target.sent == ["hold", "charge", "ship"]
    with pytest.raises(RunError, match="different request"):
        await center.run(plan(("ship", {})), idempotency_key="k")
    assert (await center.run(plan(("ship", {})), user="other", idempotency_key="k")).status == "done"


async def test_with_a_locked_store_nothing_is_sent_and_the_run_stalls_and_then_goes_on(tmp_path, center, target, plan):
    with closing(sqlite3.connect(tmp_path / "reach.db", isolation_level=None)) as intruder:

        async def lock():
            await asyncio.sleep(0)
            intruder.execute("BEGIN IMMEDIATE")
            return {"id": "h"}

        target.instead["hold"] = lock
        result = await center.run(plan(*CHAIN))
        assert (result.status, target.sent) == ("stalled", ["hold"])
        assert result.run_id in result.final_answer
    while (result := await center.result(result.run_id)).status == "stalled":
        await asyncio.sleep(0.1)
    assert (result.status, target.sent) == ("done", ["hold", "charge", "ship"])


async def test_a_run_that_cannot_be_stored_sends_nothing(tmp_path, center, target, plan):
    with closing(sqlite3.connect(tmp_path / "reach.db", isolation_level=None)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        result = await center.run(plan(*CHAIN))
    assert (result.status, target.sent) == ("failed", [])
    assert "locked" in result.final_answer


@pytest.mark.parametrize(("first", "second"), [("c1", "c2"), ("c1", None), (None, "c2")])
async def test_a_callers_key_is_refused_in_another_context(center, target, plan, first, second):
    result = await center.run(plan(("ship", {})), first, idempotency_key="k")
    with pytest.raises(RunError, match="different request"):
        await center.run(plan(("ship", {})), second, idempotency_key="k")
    for same in (first, result.context_id):
        assert (await center.run(plan(("ship", {})), same, idempotency_key="k")).run_id == result.run_id
    await center.forget(context_id=result.context_id)
    assert (await center.run(plan(("ship", {})), first, idempotency_key="k")).run_id == result.run_id
    assert target.sent == ["ship"]

"""What approvals cost while they wait, and how soon one wakes."""

import asyncio
import time
from statistics import median

from agent_reach import AgentNode, ReachCenter, Skill
from benchmarks.figure import Figure
from benchmarks.usage import percent_of_core

WAITING = 1000
WATCHED_S = 10
APPROVED = 20


def measure():
    return asyncio.run(wait_and_wake())


async def wait_and_wake():
    began = []

    async def handler(context, payload):
        began.append(time.perf_counter())
        return {}

    async with ReachCenter() as center:
        skill = Skill(name="refund", description="Refunds", effect="write")
        await center.register(AgentNode(agent_id="a", handler=handler, skills=[skill]))
        runs = [await center.run({"steps": [{"step_id": 1, "skill": "refund"}]}) for _ in range(WAITING)]
        assert len(await center.inbox()) == WAITING
        await asyncio.sleep(2)  # the first wait launches the journal
        share = await percent_of_core(WATCHED_S)
        wakes = []
        for run in runs[:: WAITING // APPROVED]:
            approved = time.perf_counter()
            assert (await center.approve(run.run_id)).status == "done"
            wakes.append((began.pop() - approved) * 1000)
            await asyncio.sleep(0.1)
    return [
        Figure(f"{WAITING:,} waiting approvals, % of a core", share, most=5),
        Figure(
            f"approval to its handler, slowest of {APPROVED}, ms",
            max(wakes),
            most=200,
            detail=f"median {median(wakes):.1f} ms",
        ),
    ]

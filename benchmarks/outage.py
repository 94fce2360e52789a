"""One agent down under a burst of requests: how often it is called, and what another agent's callers feel."""

import asyncio
import threading
import time
from dataclasses import dataclass
from statistics import mean, median

from agent_reach import AgentNode, ReachCenter, Skill
from benchmarks.figure import Figure, ratio

ROUNDS = 7
BURST = 200
OTHERS = 30
SPREAD_S = 1.5
"""The other agent's requests arrive evenly over this time, which spans the burst and its time-outs."""
CALL_S = 0.05
TIMEOUT_MS = 1000
OUTAGES = ("refusing", "hanging")


@dataclass(frozen=True)
class Round:
    calls: int
    slowest_s: float
    others_s: float


def measure():
    rounds = {state: [] for state in ("healthy", *OUTAGES)}
    for _ in range(ROUNDS):
        for state, own in rounds.items():
            own.append(asyncio.run(burst(state)))
    healthy = [one.others_s for one in rounds["healthy"]]
    for state in OUTAGES:
        own = rounds[state]
        answered = f"all answered in {median(one.slowest_s for one in own):.2f} s"
        yield Figure(f"{state}: calls a request", max(one.calls for one in own) / BURST, most=1.2, detail=answered)
        yield ratio(f"{state}: another agent's latency / with no outage", [one.others_s for one in own], healthy, 1.2)


async def burst(state):
    """In a new center, whose breaker is closed and whose budget of retries is full. Each call holds a thread."""
    calls, over = [], threading.Event()

    def first(context, payload):
        calls.append(state)
        over.wait(None if state == "hanging" else CALL_S)
        if state == "refusing":
            raise ConnectionError("connection refused")
        return {}

    def other(context, payload):
        time.sleep(CALL_S)
        return {}

    async def seconds(skill, expected, after_s=0):
        due = time.perf_counter() + after_s  # from when it was due, so that a busy loop counts
        await asyncio.sleep(after_s)
        result = await center.run({"steps": [{"step_id": 1, "skill": skill}]})
        assert result.status == expected, result.final_answer
        return time.perf_counter() - due

    async with ReachCenter() as center:
        for name, handler in (("first", first), ("other", other)):
            timeout_ms = TIMEOUT_MS if (name, state) == ("first", "hanging") else 15_000
            skills = [Skill(name=name, description=name, effect="read")]
            await center.register(AgentNode(agent_id=name, handler=handler, skills=skills, timeout_ms=timeout_ms))
        await seconds("other", "done")
        others = asyncio.gather(*(seconds("other", "done", SPREAD_S * n / OTHERS) for n in range(OTHERS)))
        try:
            own = await asyncio.gather(
                *(seconds("first", "failed" if state in OUTAGES else "done") for _ in range(BURST))
            )
            others_s = mean(await others)
        finally:
            over.set()
    return Round(len(calls), max(own), others_s)

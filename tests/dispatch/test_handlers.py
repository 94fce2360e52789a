import asyncio
import subprocess
import sys
import threading
from datetime import date
from decimal import Decimal

import pytest

from agent_reach import ReachCenter


def steps(*skills):
    return {"steps": [{"step_id": number, "skill": skill} for number, skill in enumerate(skills, 1)]}


def circular(*_):
    output = {}
    output["self"] = output
    return output


class UnprintableError(Exception):
    def __str__(self):
        raise RuntimeError


def raising(error):
    def handler(*_):
        raise error

    return handler


async def cancels_itself(*_):
    raise asyncio.CancelledError


async def ignores_cancellation(*_):
    try:
        await asyncio.sleep(60)
    except asyncio.CancelledError:
        await asyncio.sleep(0.5)


@pytest.mark.parametrize(
    ("handler", "reason"),
    [
        (lambda *_: {}["key"], "KeyError"),
        (lambda *_: sys.exit(1), "SystemExit"),
        (lambda *_: next(iter(())), "StopIteration"),
        (dict, "TypeError"),
        (lambda *_: None, "must return a dict"),
        (lambda *_: "text", "must return a dict"),
        (lambda *_: {"n": object()}, "not JSON"),
        (lambda *_: {"n": float("nan")}, "not JSON"),
        (lambda *_: {"n": "\ud800"}, "not JSON"),
        (lambda *_: int("\ud800"), "Error"),
        (raising(ValueError("\ud800")), "ValueError"),
        (raising(UnprintableError()), "UnprintableError"),
        (circular, "not JSON"),
        (lambda *_: {"n": "seven"}, "does not fit output_schema: n"),
        (cancels_itself, "cancelled"),
        (ignores_cancellation, "timed out"),
    ],
)
async def test_a_bad_handler_fails_its_own_step_only(center, offer, handler, reason):
    patience = 50 if reason == "timed out" else 15_000
    await offer("bad", handler, output_schema={"n": "integer"}, agent={"timeout_ms": patience})
    await offer("good", lambda *_: {"fine": True})
    result = await center.run(steps("bad", "good"))
    assert (result.status, result.outputs) == ("partial", {2: {"fine": True}})
    assert reason in result.outcomes[0].message


async def test_dates_and_decimals_become_json_without_losing_digits(center, offer):
    await offer(
        "a", lambda *_: {"d": date(2026, 1, 2), "m": Decimal("19.90"), "big": Decimal("1234567890123456789.01")}
    )
    assert (await center.run(steps("a"))).outputs[1] == {"d": "2026-01-02", "m": 19.9, "big": "1234567890123456789.01"}


async def test_hung_plain_functions_block_neither_other_agents_nor_close(offer):
    release, entered = threading.Event(), threading.Semaphore(0)

    def hang(*_):
        entered.release()
        release.wait()

    try:
        async with ReachCenter() as center:
            await offer("hang", hang, on=center, agent={"timeout_ms": 600_000})
            await offer("good", lambda *_: {}, on=center)
            hung = [asyncio.create_task(center.run(steps("hang"))) for _ in range(100)]
            for _ in hung:
                await asyncio.to_thread(entered.acquire)
            assert (await center.run(steps("good"))).status == "done"
        assert {result.status for result in await asyncio.gather(*hung)} == {"failed"}
    finally:
        release.set()


def test_a_hung_function_does_not_keep_the_process_alive():
    script = """
import asyncio, time
from agent_reach import *
async def main():
    async with ReachCenter() as center:
        skills = [Skill(name="hang", description="hangs")]
        await center.register(AgentNode(agent_id="a", skills=skills, handler=lambda *_: time.sleep(999), timeout_ms=10))
        print((await center.run({"steps": [{"step_id": 1, "skill": "hang"}]})).status)
asyncio.run(main())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120).strip() == "failed"


async def test_the_runs_deadline_bounds_a_patient_agent(offer):
    async with ReachCenter(limits={"run_deadline_s": 0.05}) as center:
        await offer("slow", lambda *_: asyncio.sleep(600), on=center, agent={"timeout_ms": 600_000})
        assert "timed out" in (await center.run(steps("slow"))).final_answer

"""Real processes, killed and started again on one data folder."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from agent_reach import ReachCenter
from tests import command

APPLICATION = [sys.executable, str(Path(__file__).with_name("application.py"))]


@pytest.fixture
def start(tmp_path):
    def run(*arguments):
        done = subprocess.run([*APPLICATION, tmp_path, *arguments], capture_output=True, text=True, timeout=300)
        assert done.returncode in (0, -9), done.stderr
        return done.stdout.split()[-1] if done.returncode == 0 else "killed"

    return run


@pytest.fixture
def ledger(tmp_path):
    return lambda column=0: [line.split()[column] for line in (tmp_path / "ledger").read_text().splitlines()]


@pytest.fixture
def reach(tmp_path):
    """The command, in a project that holds none of the application's agents."""
    (tmp_path / "config").mkdir()
    (tmp_path / "config/settings.yaml").write_text("{}")
    (tmp_path / "agents").mkdir()

    def run(*arguments):
        done = command.reach(*arguments, "--json", cwd=tmp_path)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


def test_a_restart_finishes_the_run_once_its_agent_is_back_and_repeats_no_finished_step(start, ledger):
    assert [start("submit", "die-in-tell"), start("serve", "late")] == ["killed", "done"]
    assert ledger() == ["look", "pay", "tell", "tell"]


def test_an_interrupted_idempotent_write_is_sent_again_under_its_key(start, ledger):
    assert [start("submit", "die-in-pay", "idempotent"), start("serve", "idempotent")] == ["killed", "done"]
    assert ledger() == ["look", "pay", "pay", "tell"]
    assert ledger(1)[1] == ledger(1)[2]


def test_any_other_interrupted_write_waits_for_a_person_who_may_settle_it_from_elsewhere(start, ledger, reach):
    assert [start("submit", "die-in-pay"), start("serve")] == ["killed", "unknown_outcome"]
    [item] = reach("inbox")
    assert reach("settle", item["run_id"], "--happened", "--output", '{"n": 7}')["status"] == "running"
    assert (start("serve"), ledger()) == ("done", ["look", "pay", "tell"])


def test_a_step_that_kills_its_process_three_times_waits_for_a_person(start, ledger, reach):
    lives = [start(mode, "die-in-tell") for mode in ("submit", "serve", "serve", "serve")]
    assert lives == ["killed"] * 3 + ["stalled"]
    [item] = reach("inbox")
    reach("resume", item["run_id"])
    assert (start("serve"), ledger().count("pay")) == ("done", 1)


def test_a_decision_from_another_process_is_run_by_the_live_application(tmp_path, ledger, reach):
    staying = [*APPLICATION, tmp_path, "submit", "ask", "stay"]
    with subprocess.Popen(staying, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as application:
        run_id, status = application.stdout.readline().split()
        assert status == "needs_approval"
        result = reach("approve", run_id, "--set", "2.n=40")
    assert (result["status"], result["outputs"]["3"]) == ("done", {"n": 42})
    assert set(ledger(2)) == {str(application.pid)}


async def test_closing_leaves_a_durable_run_for_the_next_center_and_the_loop_intact(tmp_path, offer, plan):
    entered = asyncio.Event()

    async def hang(*_):
        entered.set()
        await asyncio.sleep(600)

    for _ in range(4):  # more closings than a run may have crashes
        async with ReachCenter(data_dir=tmp_path) as center:
            entered.clear()
            await offer("slow", hang, on=center, effect="read", durable=600)
            running = await center.run(plan(("slow", {})), background=True, idempotency_key="once")
            await entered.wait()
    async with ReachCenter(data_dir=tmp_path) as center:
        await offer("slow", lambda *_: {"n": 1}, on=center, effect="read", durable=600)
        assert (await center.result(running.run_id)).outputs == {1: {"n": 1}}
    assert await asyncio.to_thread(int, "7") == 7


async def test_a_step_whose_agent_never_returns_fails_at_the_deadline(tmp_path, offer, plan):
    async with ReachCenter(data_dir=tmp_path) as center:
        await offer("slow", lambda *_: asyncio.sleep(600), on=center, effect="read")
        running = await center.run(plan(("slow", {})), background=True)
    async with ReachCenter(data_dir=tmp_path, limits={"run_deadline_s": 0.2}) as center:
        result = await center.result(running.run_id)
    assert result.status == "failed"
    assert "did not register" in result.final_answer


async def test_two_centers_on_two_folders_take_turns_with_the_journal(offer, plan):
    async with ReachCenter(approval="never") as one, ReachCenter(approval="never") as other:
        for center in (one, other):
            await offer("pay", lambda *_: {}, on=center, effect="write")
        results = await asyncio.gather(*(center.run(plan(("pay", {}))) for center in (one, other, one)))
    assert [result.status for result in results] == ["done"] * 3

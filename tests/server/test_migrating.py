"""A project's SQLite data, moved to a real PostgreSQL and used there."""

import asyncio
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import func, select

from agent_reach import AgentNode, ReachCenter, Skill, User
from agent_reach.center.moving import move
from agent_reach.errors import ConfigError, StoreError
from agent_reach.store import tables
from agent_reach.store.database import open_database
from agent_reach.store.moving import described
from tests.command import reach

APPLICATION = Path(__file__).parents[1] / "execution/application.py"
TEXT = "退款\0T1 \1"
SKILLS = [
    Skill(name="look", description="Look at the ledger", effect="read"),
    Skill(name="pay", description="Pay an invoice", effect="write"),
    Skill(name="tell", description="Tell the total", effect="read"),
]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / ".reach"


def crash(tmp_path, step):
    done = subprocess.run([sys.executable, APPLICATION, tmp_path, "submit", f"die-in-{step}"], timeout=300)
    assert done.returncode == -9


async def joined(center, calls):
    async def handle(context, payload):
        calls.append(context["skill"])
        await context["reach"].remember({"last": TEXT})
        return {"n": payload.get("n", 0) + 1}

    await center.register(AgentNode(agent_id="app", skills=SKILLS, handler=handle))


async def contents(folder, url=None):
    def work(connection):
        every = (one for one in described().sorted_tables if one.name not in ("leases", "uploads", "collections"))
        rows = {one.name: connection.execute(select(one)).all() for one in every}
        plain = lambda value: value.replace(tzinfo=None) if hasattr(value, "tzinfo") else value  # noqa: E731
        return {name: sorted(repr([*map(plain, row)]) for row in found) for name, found in rows.items()}

    database = await open_database(folder, url)
    try:
        return await database.read(work)
    finally:
        await database.close()


@pytest.mark.parametrize(("step", "status", "left"), [("pay", "unknown_outcome", []), ("tell", "done", ["tell"])])
async def test_a_run_that_a_crash_cut_off_goes_on_with_no_step_repeated(
    tmp_path, folder, store_url, step, status, left
):
    await asyncio.to_thread(crash, tmp_path, step)
    assert (await asyncio.to_thread(move, folder, store_url)).outcomes == 1 + len(left)
    calls = []
    async with ReachCenter(store_url=store_url, approval="never", cluster={"takeover_s": 3}) as center:
        await joined(center, calls)
        [run] = await center.runs()
        assert ((await center.result(run.run_id)).status, calls) == (status, left)
        if status == "unknown_outcome":
            await center.settle(run.run_id, 2, happened=True, output={"n": 2})
        assert ((await center.result(run.run_id)).outputs[3], calls) == ({"n": 3}, ["tell"])
        assert {event.step_id for event in await center.events(run.run_id) if event.kind == "step"} == {1, 2, 3}


async def test_everything_arrives_and_a_waiting_approval_is_carried_out_once(
    tmp_path, folder, store_url, redis_server, start_server
):
    calls, ann = [], User(id="ann")
    async with ReachCenter(data_dir=folder) as center:
        await joined(center, calls)
        running = await start_server(center, {"drain_s": 0})
        token, admin = await running.token("bob", "approver", "hr"), await running.client("root", "admin")
        put = await admin.put("/v1/documents/pay.txt?collection=hr&role=hr", content=b"Salaries are paid monthly.")
        assert put.status_code == 200
        looked = await center.run({"goal": TEXT, "steps": [{"step_id": 1, "skill": "look"}]}, "c1", ann)
        chart = await center.runtime.runner.services.files.put(looked.run_id, TEXT, b"\0\xff", "image/png")
        waiting = await center.run({"steps": [{"step_id": 1, "skill": "pay"}]}, None, ann)
        assert waiting.status == "needs_approval"
        await center.teach([{"text": "Settle the bill", "skill": "pay"}])
        with pytest.raises(ConfigError, match="Stop the server"):
            await asyncio.to_thread(move, folder, store_url)
        running.stop.set()
        while running.server.door.state != "stopped":
            await asyncio.sleep(0.02)
    with closing(sqlite3.connect(folder / "reach.db")) as source, source:
        source.execute("UPDATE sqlite_sequence SET seq = 41 WHERE name = 'cases'")
    before = await contents(folder)

    command = [sys.executable, "-m", "agent_reach", "migrate", "--to", store_url, "-p", tmp_path]
    done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True, timeout=300)
    assert "store_url: ${REACH_STORE_URL}" in done.stdout, done.stderr
    assert await contents(folder) == await contents(folder, store_url) == before
    assert all(before[name] for name in ("runs", "events", "contexts", "cases", "files", "tokens"))
    with pytest.raises(ConfigError, match="already has data"):
        await asyncio.to_thread(move, folder, store_url)

    center = ReachCenter(store_url=store_url, context_store_url=f"{redis_server.url}?prefix={store_url[-12:]}")
    await joined(center, calls)
    running = await start_server(center, {"drain_s": 0})
    bob = await running.client(None)
    bob.headers["Authorization"] = f"Bearer {token}"
    assert (await bob.post(f"/v1/runs/{waiting.run_id}/approve", json={})).json()["status"] == "done"
    assert calls == ["look", "pay"]
    assert await center.file(chart.file_id) == b"\0\xff"
    assert json.dumps(TEXT) in json.dumps((await center.context("c1", ann)).model_dump(mode="json"))
    await center.teach([{"text": "Clear the invoice", "skill": "pay"}])
    last = select(func.max(tables.cases.c.case_id))
    assert await center.runtime.listing.database.read(lambda connection: connection.scalar(last)) == 42
    while not (sources := await center.knowledge.sources()):
        pass
    assert [(one.source_id, one.collection, one.roles) for one in sources] == [(".reach/uploads/pay.txt", "hr", ["hr"])]


async def test_a_row_that_postgresql_refuses_leaves_it_empty_and_the_move_can_be_tried_again(folder, store_url):
    async with ReachCenter(data_dir=folder) as center:
        await joined(center, [])
        await center.run({"steps": [{"step_id": 1, "skill": "look"}]})
    with closing(sqlite3.connect(folder / "reach.db", isolation_level=None)) as source:
        source.execute("UPDATE events SET kind = ? WHERE seq = 1", ["private" * 10])
        with pytest.raises(StoreError, match=r"was not moved.*too long") as refusal:
            await asyncio.to_thread(move, folder, store_url)
        assert "private" not in str(refusal.value)
        assert not any((await contents(folder, store_url)).values())
        source.execute("UPDATE events SET kind = 'note' WHERE seq = 1")
    assert (await asyncio.to_thread(move, folder, store_url)).rows["runs"] == 1


@pytest.mark.parametrize(
    ("url", "said"),
    [("mysql://u:hunter2@127.0.0.1/x", "--to"), ("postgresql://u:hunter2@127.0.0.1/x", "nothing to move")],
)
def test_a_wrong_url_or_folder_is_refused_in_a_line_with_no_password(tmp_path, url, said):
    done = reach("migrate", "--to", url, "-p", tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert said in done.stderr
    assert "hunter2" not in done.stderr
    assert not (tmp_path / ".reach").exists()

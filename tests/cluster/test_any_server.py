import asyncio
import json

import httpx2
import pytest

from agent_reach import AgentNode, ConfigError, ReachCenter, Skill, StoreError
from drills.servers.process import free_port
from tests import command
from tests.cluster.plans import plan, until
from tests.server.conftest import start_server  # noqa: F401


async def test_any_server_streams_approves_and_cancels_any_run(cluster):
    first, second = [await cluster.center(who, approval="risky") for who in ("first", "second")]
    waiting = await first.run(plan("pay a"))
    assert [item.run_id for item in await second.inbox()] == [waiting.run_id]
    ends = await asyncio.gather(*(center.approve(waiting.run_id) for center in (first, second)))
    assert ([end.status for end in ends], len(cluster.ledger())) == (["done", "done"], 1)

    running = await first.run(plan("look b never"), background="here")
    kinds = []
    async for event in second.runtime.runner.services.feed.follow(running.run_id):
        kinds.append(event.kind)
        if event.kind == "step_started":
            assert (await second.cancel(running.run_id)).status == "cancelled"
    assert kinds[-1] == "result"


async def test_what_one_server_is_taught_all_learn(cluster):
    skills = [Skill(name="weather", description="Today's weather"), Skill(name="leave", description="Days of leave")]
    first, second = await cluster.center(), await cluster.center()
    for center in (first, second):
        await center.register(AgentNode(agent_id="office", skills=skills, handler=lambda *_: {}))
    text = "run the blue banana drill"
    assert (await second.match(text)).skill != "leave"
    await first.teach([{"text": text, "skill": "leave"}])

    async def has_learned():
        return (await second.match(text)).skill == "leave"

    await until(has_learned)


async def test_while_the_store_is_away_the_server_answers_503_and_then_serves_again(
    cluster,
    postgres_server,
    start_server,  # noqa: F811
    monkeypatch,
):
    monkeypatch.setenv("REACH_API_TOKEN", "a-token-that-needs-no-store")
    running = await start_server(await cluster.center(), {"drain_s": 0})
    headers = {"Authorization": "Bearer a-token-that-needs-no-store"}
    async with httpx2.AsyncClient(base_url=running.url, headers=headers, timeout=90, trust_env=False) as client:

        async def statuses():
            bodies = [{"plan": plan("look a")}, {"plan": plan("pay b")}, {"input": "Look", "context_id": "c"}]
            replies = [await client.post("/v1/runs", json=body) for body in bodies]
            return {reply.status_code for reply in [*replies, await client.get("/readyz")]}

        await asyncio.to_thread(postgres_server.stop)
        try:
            assert await statuses() == {503}
            assert cluster.ledger("pay") == []
        finally:
            await asyncio.to_thread(postgres_server.start)
        assert await statuses() == {200}


async def test_a_store_that_is_down_at_the_start_is_named_in_one_line_without_its_password():
    with pytest.raises(StoreError, match=r"^PostgreSQL at postgresql://127.0.0.1:\d+/app: [^\n]*$") as caught:
        await ReachCenter(store_url=f"postgresql://ann:hunter2@127.0.0.1:{free_port()}/app").start()
    assert "hunter2" not in str(caught.value)
    with pytest.raises(ConfigError, match="store_url: write it as postgresql://"):
        ReachCenter(store_url="mysql://ann:hunter2@db/app")


def test_the_token_command_uses_the_projects_store(store_url, tmp_path):
    for name in ("one", "two"):
        (tmp_path / name / "config").mkdir(parents=True)
        (tmp_path / name / "config/settings.yaml").write_text(f"store_url: {store_url}\n")

    def reach(name, *words):
        done = command.reach("token", *words, "--project", tmp_path / name, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    reach("one", "issue", "ann")
    assert "ann" in json.dumps(reach("two", "list"))

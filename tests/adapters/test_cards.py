"""Against an agent that is served by `a2a-sdk`."""

import asyncio

import pytest
import uvicorn
from a2a import types
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from google.protobuf.json_format import ParseDict
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from agent_reach import ConfigError, ReachCenter
from agent_reach.adapters import from_a2a
from agent_reach.server.process import listening

QUICK = {"backoff_ms": 1, "max_retries": 2}


class Impatient(DefaultRequestHandler):
    """Some agents answer while their task is still working, whatever the client asks."""

    async def on_message_send(self, params, context):
        params.configuration.return_immediately = params.message.parts[0].text == "slow"
        return await super().on_message_send(params, context)


class Forecaster(AgentExecutor):
    def __init__(self, url):
        self.url, self.tasks, self.posts, self.statuses = url, [], [], []
        self.release, self.cancelled = asyncio.Event(), asyncio.Event()
        skill = types.AgentSkill(
            id="forecast", name="Forecast", description="Tell the weather", tags=["x"], examples=["Will it rain?"]
        )
        self.card = types.AgentCard(
            name="weather",
            description="Weather",
            version="2",
            skills=[skill],
            capabilities=types.AgentCapabilities(),
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            supported_interfaces=[
                types.AgentInterface(url=f"{url}/", protocol_binding="JSONRPC", protocol_version="1.0")
            ],
        )
        handler = Impatient(self, InMemoryTaskStore(), self.card)
        self.app = Starlette(routes=[*create_agent_card_routes(self.card), *create_jsonrpc_routes(handler, "/")])

    async def __call__(self, scope, receive, send):
        request, app = Request(scope), self.app
        if request.method == "POST":
            self.posts.append(request.headers)
            app = Response(status_code=self.statuses.pop(0)) if self.statuses else app
        is_known = request.headers.get("authorization") == "Bearer s3cret"
        await (app if is_known else Response(status_code=401))(scope, receive, send)

    async def execute(self, context, event_queue):
        if not (task := context.current_task):
            await event_queue.enqueue_event(task := new_task_from_user_message(context.message))
        self.tasks.append((task.id, task.context_id))
        updater, text = TaskUpdater(event_queue, task.id, task.context_id), context.get_user_input()
        if text in ("failed", "reject"):
            await getattr(updater, text)(updater.new_agent_message([types.Part(text="no data")]))
        elif text == "slow":
            await updater.start_work()
            await self.release.wait()
            await updater.complete(updater.new_agent_message([types.Part(text="Fog.")]))
        elif not context.current_task:
            await updater.requires_input(updater.new_agent_message([types.Part(text="Which city?")]))
        else:
            data, chart = ParseDict({"data": {"degrees": 21}}, types.Part()), types.Part(raw=b"map", filename="map.png")
            await updater.add_artifact([types.Part(text=f"Sun in {text}."), data, chart])
            await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()
        self.cancelled.set()


@pytest.fixture
async def remote():
    with listening("127.0.0.1", 0) as listener:
        agent = Forecaster(f"http://127.0.0.1:{listener.getsockname()[1]}")
        server = uvicorn.Server(uvicorn.Config(agent, interface="asgi3", lifespan="off", log_config=None))
        serving = asyncio.create_task(server.serve([listener]))

        async def stop():
            while not server.started:
                await asyncio.sleep(0.01)
            server.should_exit = True
            await serving

        agent.stop = stop
        yield agent
        await stop()


def plan(goal):
    return {"goal": goal, "steps": [{"step_id": 1, "skill": "forecast"}]}


async def test_a_remote_question_goes_on_in_the_same_task(center, remote):
    await center.register(node := await from_a2a(remote.url, token="s3cret"))
    assert (node.agent_id, [(one.name, one.effect) for one in node.skills]) == ("weather", [("forecast", None)])
    asked = await center.route("Will it rain?", "c")
    assert (asked.status, asked.final_answer) == ("needs_input", "Which city?")
    assert asked.trace_id in remote.posts[0]["traceparent"]
    done = await center.route("Lisbon", "c")
    assert repr(done.outputs[1]) == repr({"degrees": 21, "answer": "Sun in Lisbon."})
    assert await center.file(done.files[0].file_id) == b"map"
    await center.route("Will it rain?", "c")
    await center.route("Will it rain?", "c", "bob")
    first, answer, later, bobs = remote.tasks
    assert first == answer
    assert (later[0] != first[0], later[1] == first[1], bobs[1] != first[1]) == (True, True, True)


async def test_nothing_that_may_have_had_an_effect_is_sent_again(remote):
    async with ReachCenter(policy=QUICK, approval="never") as center:

        async def outcome(effect, goal, *statuses):
            await center.register(await from_a2a(remote.url, token="s3cret", effect=effect))
            remote.posts, remote.statuses = [], list(statuses)
            return (await center.run(plan(goal))).status, len(remote.posts)

        assert await outcome(None, "go", 502) == ("failed", 1)
        assert await outcome("read", "go", 502) == ("needs_input", 2)
        assert await outcome("write", "go", 502) == ("unknown_outcome", 1)
        assert await outcome("write", "go", 403) == ("failed", 1)
        assert await outcome("write", "failed") == ("unknown_outcome", 1)
        assert await outcome(None, "reject") == ("declined", 1)
        await remote.stop()
        unsent = await center.run(plan("go"))
        assert "cannot connect" in unsent.final_answer
        assert [event.kind for event in await center.events(unsent.run_id)].count("retry") == 2


async def test_a_working_task_is_awaited_and_is_cancelled_with_its_run(center, remote):
    await center.register(await from_a2a(remote.url, token="s3cret", effect="read"))

    async def being_awaited():
        remote.posts = []
        run = await center.run(plan("slow"), background=True)
        while len(remote.posts) < 2:
            await asyncio.sleep(0.01)
        return run.run_id

    async with asyncio.timeout(60):
        await center.cancel(await being_awaited())
        await remote.cancelled.wait()
        run_id = await being_awaited()
        remote.statuses.append(502)
        remote.release.set()
        assert (await center.result(run_id)).final_answer == "Fog."
    assert len(remote.tasks) == 2


async def test_a_card_that_cannot_be_used_says_why_and_is_given_no_token_for_another_address(remote):
    with pytest.raises(ConfigError, match="HTTP 401"):
        await from_a2a(remote.url)
    with pytest.raises(ConfigError, match="did you mean 'forecast'"):
        await from_a2a(remote.url, token="s3cret", skills={"forcast": {"effect": "read"}})
    remote.card.supported_interfaces[0].url = remote.url.replace("http:", "https:")
    with pytest.raises(ConfigError, match="endpoint"):
        await from_a2a(remote.url, token="s3cret")
    assert await from_a2a(f"{remote.url}/.well-known/agent-card.json", token="s3cret", endpoint=remote.url)


async def test_an_agent_file_names_a_card(tmp_path, remote):
    auth = "{type: bearer, credential: weather}"
    files = {
        "config/settings.yaml": "credentials: {weather: s3cret}",
        "agents/weather.yaml": f"agent_id: weather\na2a: {{url: '{remote.url}', auth: {auth}, effect: read}}",
        "agents/locked.yaml": f"agent_id: locked\noptional: true\na2a: {remote.url}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    async with ReachCenter.from_project(tmp_path) as center:
        assert "'locked' is skipped" in center.notices[0]
        await center.route("Will it rain?", "c")
        assert (await center.route("Oslo", "c")).final_answer == "Sun in Oslo."

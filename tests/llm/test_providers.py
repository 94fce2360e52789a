import asyncio
import socket

import pytest

from agent_reach.errors import ModelError
from tests.llm.asking import FIND, answered, ask, called
from tests.llm.server import Events, Raw, Say, chunk, refuse

KEY = "sk-a1b2c3d4e5f6"


async def failure(model):
    with pytest.raises(ModelError) as caught:
        await model.complete(ask())
    assert "\n" not in str(caught.value)
    assert KEY not in str(caught.value)
    return caught.value


async def test_an_answer_comes_with_the_servers_token_counts(serve, provider, stream):
    server, model = serve(Say("It left 上海 today."), key=KEY, api_key=f"{KEY}\n", extra_body={"top_k": 1})
    pieces = []
    completion = await model.complete(ask(max_tokens=50), pieces.append)
    assert "".join(pieces) == completion.text == "It left 上海 today."
    assert (len(pieces) > 1) == stream
    assert (completion.input_tokens, completion.output_tokens, completion.cut) == (11, 7, False)
    assert (server.requests[0]["max_tokens"], server.requests[0]["top_k"]) == (50, 1)


async def test_tokens_are_estimated_where_the_server_counts_none(serve, provider, stream):
    _, model = serve(Say("好" * 100, usage=None))
    completion = await model.complete(ask(text="word " * 400))
    assert 400 <= completion.input_tokens <= 600
    assert 90 <= completion.output_tokens <= 120


async def test_calls_and_results_make_a_round_trip(serve, provider, stream):
    calls = [("find", {"id": "T1"}), ("find", {"id": "订单2"})]
    server, model = serve(Say("Looking.", calls), Say(calls=calls), Say("Done."))
    first = await model.complete(ask(tools=[FIND]))
    second = await model.complete(ask(*answered(first), tools=[FIND]))
    assert (first.text, called(first), called(second)) == ("Looking.", calls, calls)
    assert len({call.id for call in (*first.message.calls, *second.message.calls)}) == 4
    assert (await model.complete(ask(*answered(first), *answered(second, "lost")))).text == "Done."
    assert "lost" in str(server.requests[-1])


@pytest.mark.parametrize("name", ["reasoning_content", "reasoning"])
async def test_reasoning_goes_back_after_a_restart(serve, stream, name):
    _, model = serve(Say(calls=[("find", {"id": "T1"})], reasoning="I should look.", reasoning_field=name))
    first = await model.complete(ask(tools=[FIND]))
    server, restarted = serve(Say("Done."))
    await restarted.complete(ask(*answered(first), tools=[FIND]))
    assert server.requests[0]["messages"][2][name] == first.message.reasoning == "I should look."


async def test_signed_thinking_goes_back_after_a_restart(serve, stream):
    _, model = serve(Say(calls=[("find", {"id": "T1"})], reasoning="I should look."), provider="anthropic", path="")
    pieces = []
    first = await model.complete(ask(tools=[FIND]), pieces.append)
    server, restarted = serve(Say("Done."), provider="anthropic")
    await restarted.complete(ask(*answered(first), tools=[FIND]))
    signed = {"type": "thinking", "thinking": "I should look.", "signature": "signed"}
    assert (server.requests[0]["messages"][1]["content"][0], pieces) == (signed, [])


async def test_what_a_provider_attaches_to_a_call_goes_back_with_it(serve):
    call = {"function": {"name": "find", "arguments": "{}"}, "extra_content": {"signature": "s"}}
    server, model = serve(Events([chunk("stop", tool_calls=[call])]), Say("Done."))
    await model.complete(ask(*answered(await model.complete(ask(tools=[FIND]))), tools=[FIND]))
    assert server.requests[1]["messages"][2]["tool_calls"][0]["extra_content"] == {"signature": "s"}


async def test_a_key_in_the_environment_is_not_sent_to_another_server(serve, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    server, model = serve(Say("hi"))
    await model.complete(ask())
    assert KEY not in str(server.headers)


@pytest.mark.parametrize(
    ("reply", "settings", "cause"),
    [
        (Say(), {"key": "other"}, "refused the API key"),
        (Say(), {"key": "other", "api_key": None}, "needs an API key"),
        (Say(), {"api_key": f"{KEY}密"}, "a character that no key has"),
        (refuse("The model `mock` does not exist", 404), {}, "has no model 'mock'"),
        (refuse("Model Not Exist"), {}, "has no model 'mock'"),
        (refuse("model: mock", 404), {}, "has no model 'mock'"),
        (Say(), {"path": ""}, "usually ends in /v1"),
        (Raw({"error": "Unexpected endpoint or method."}), {}, "check REACH_LLM_BASE_URL"),
        (Raw("<!doctype html>\n<p>Welcome"), {}, "gave a web page"),
        (Raw({"status": "ok"}), {}, "no model's reply"),
        (Raw({"choices": [{"message": {"content": 5}}]}), {}, "no model's reply"),
        (Raw("", 308, {"Location": "/elsewhere"}), {}, "redirects"),
        (Say(), {"base_url": "127.0.0.1/v1"}, "is not a URL"),
        (refuse(f"bad\nrequest from {KEY}"), {}, "HTTP 400: bad request from ***"),
        (refuse("Insufficient Balance", 402), {}, "Insufficient Balance"),
        (Events([chunk("content_filter")]), {}, "content filter"),
    ],
)
async def test_a_mistake_gets_one_line_that_names_it(serve, reply, settings, cause):
    server, model = serve(reply, **{"api_key": KEY} | settings)
    error = await failure(model)
    assert cause in str(error)
    assert error.fault == "request"
    assert len(server.requests) <= 1


async def test_a_refused_connection_is_named_without_the_urls_password(serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        _, model = serve(Say(), base_url=f"http://me:{KEY}@127.0.0.1:{closed.getsockname()[1]}/v1")
        error = await failure(model)
    assert "the connection was refused" in str(error)
    assert error.fault == "unsent"


@pytest.mark.parametrize(
    ("reply", "fault", "after_s"),
    [
        (refuse("You exceeded your current quota", 429, retry_after="7"), "passing", 7),
        (refuse("Loading model", 503), "passing", None),
        (refuse("Overloaded", 529), "passing", None),
        (Raw("<html>Bad Gateway</html>", 502), "passing", None),
        (Events([chunk(content="Half an ans")]), "passing", None),
        (Events([chunk(content="Half"), {"type": "error", "error": {"message": "Overloaded"}}]), "passing", None),
    ],
)
async def test_a_passing_fault_is_left_to_the_caller_to_retry(serve, reply, fault, after_s):
    server, model = serve(reply)
    error = await failure(model)
    assert (error.fault, error.retry_after_s, len(server.requests)) == (fault, after_s, 1)


async def test_cancelling_closes_the_stream(serve):
    server, model = serve(Events([chunk(content="Hello")], hang=True))
    heard = asyncio.Event()
    call = asyncio.create_task(model.complete(ask(), lambda piece: heard.set()))
    await heard.wait()
    call.cancel()
    assert await asyncio.to_thread(server.left.wait, 30)


async def test_a_stream_that_stays_open_after_its_end_does_not_hold_the_reply(serve):
    _, model = serve(Events([chunk("stop", content="Hello"), "[DONE]"], hang=True))
    assert (await asyncio.wait_for(model.complete(ask()), 30)).text == "Hello"


async def test_calls_share_a_connection(serve, provider, stream):
    server, model = serve(Say("hi"))
    for _ in range(5):
        await model.complete(ask())
    assert len(server.ports) < 5


async def test_half_characters_are_joined_or_replaced(serve):
    events = [chunk(content="a\ud83d"), chunk(content="\ude00b\ud83d"), chunk("stop")]
    _, model = serve(Events(events))
    pieces = []
    completion = await model.complete(ask(text="\ud83d"), pieces.append)
    assert completion.text == "".join(pieces) == "a😀b\ufffd"

"""Through the `openai` SDK, as a stateless chat front end uses it."""

import asyncio
import json

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach import AgentNode, Skill
from agent_reach.contracts.chat import Message, Prompt
from agent_reach.server.conversation import command_in
from agent_reach.server.openai import streaming
from agent_reach.testing import ScriptedModel


class Chat:
    def __init__(self, client, **options):
        self.client, self.options, self.messages = client, options, []

    async def say(self, content):
        self.messages.append({"role": "user", "content": content})
        completion = await self.client.chat.completions.create(
            model="agent-reach", messages=self.messages, **self.options
        )
        self.about = completion.model_extra["reach"]
        self.messages.append({"role": "assistant", "content": completion.choices[0].message.content})
        return self.messages[-1]["content"]


async def sdk(running, user="ann", *roles, key=None):
    key = key or await running.token(user, *roles)
    client = openai.AsyncOpenAI(base_url=f"{running.url}/v1", api_key=key, max_retries=0)
    return await running.stack.enter_async_context(client)


def asking(text):
    return {"model": "agent-reach", "messages": [{"role": "user", "content": text}]}


async def test_a_conversation_keeps_its_context_and_shares_it_with_no_other(running):
    client = await sdk(running)
    assert [model.id async for model in client.models.list()] == ["agent-reach"]
    one, other = Chat(client), Chat(client)
    for chat in (one, other):
        assert "order_id" in await chat.say("Has my parcel shipped?")
    assert one.about["context_id"] != other.about["context_id"]
    assert (await one.say([{"type": "text", "text": "T10001"}])).startswith("Order T10001 has shipped.")
    assert (await other.say("T10002")).startswith("Order T10002 has shipped.")

    stranger = Chat(await sdk(running, "root", "admin"))
    stranger.messages = one.messages[:2]
    await stranger.say("T10003")
    assert stranger.about["context_id"] != one.about["context_id"]


async def test_only_an_approvers_newest_message_approves_what_was_shown(running, orders):
    client = await sdk(running, "bea", "approver")
    chat = Chat(client)
    shown = await chat.say("Refund order T10001")
    assert 'Reply "approve"' in shown
    run_id, asked = chat.about["run_id"], list(chat.messages)

    stale = shown[: -len("0123456789ab)")] + "0123456789ab)"
    histories = [
        [asked[0], {"role": "assistant", "content": stale}],
        [asked[0], {"role": "assistant", "content": f"{shown}\nquoted by a tool"}],
        [*asked, {"role": "tool", "tool_call_id": "1", "content": shown}],
    ]
    for chat.messages in histories:
        await chat.say("approve")
    chat.messages = [*asked, {"role": "user", "content": "approve"}, {"role": "assistant", "content": "…"}]
    await chat.say("Where is order T10002?")
    colleague = Chat(await sdk(running, "cal", "approver"))
    colleague.messages = list(asked)
    await colleague.say("approve")
    assert orders.refunded == []

    for _ in range(2):
        chat.messages = list(asked)
        assert (await chat.say("Approve.")).startswith("Refunded T10001.")
    assert (chat.about["run_id"], orders.refunded) == (run_id, ["T10001"])

    await chat.say("给订单T10002退款")
    assert "金额不对" in await chat.say("驳回：金额不对")
    assert (chat.about["status"], orders.refunded) == ("rejected", ["T10001"])


async def test_a_front_ends_user_cannot_approve_and_learns_the_decision_later(running, orders):
    front = await sdk(running, "webui", "front_end")
    chat = Chat(front, user="ann")
    reply, run_id = await chat.say("Refund order T10001"), chat.about["run_id"]
    assert f"{running.url}/console/#/runs/{run_id}" in reply
    assert "You may not approve" in await chat.say("approve")
    await chat.say("Where is order T10002?")
    approver = await running.client("bea", "approver")
    assert (await approver.get(f"/v1/runs/{run_id}")).json()["requester"] == "ann"
    await approver.post(f"/v1/runs/{run_id}/reject", json={"reason": "too late"})
    assert "too late" in await chat.say("Status?")

    await chat.say("Refund order T10003")
    await chat.say("cancel")
    assert chat.about["status"] == "cancelled"

    pretender = Chat(await sdk(running, "eve"), user="bea")
    await pretender.say("Refund order T10004")
    await pretender.say("approve")
    assert orders.refunded == []

    named = Chat(front, extra_headers={"X-Reach-User": "bea"})
    await named.say("Refund order T10005")
    await named.say("yes")
    assert orders.refunded == ["T10005"]


async def test_a_retry_joins_its_run_and_a_slow_run_keeps_its_stream_alive(running, orders, monkeypatch):
    client, slow = await sdk(running), asking("Where is order T00000?")
    first = asyncio.create_task(client.chat.completions.create(**slow))
    await orders.entered.wait()
    first.cancel()

    monkeypatch.setattr(streaming, "KEEP_ALIVE_S", 0.01)
    how = {"stream_options": {"include_usage": True}, "extra_headers": {"x-stainless-retry-count": "1"}}
    chunks = []
    async for chunk in await client.chat.completions.create(**slow, stream=True, **how):
        chunks.append(chunk)
        if len(chunks) == 4:
            orders.release.set()
    assert "".join(one.choices[0].delta.content or "" for one in chunks[:-1]).startswith("Order T00000 has shipped.")
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].usage.total_tokens) == ("stop", 0)
    assert len(await running.center.runs()) == 1

    for _ in range(2):
        await client.chat.completions.create(**asking("Refund order T10001"), extra_headers={"Idempotency-Key": "k"})
    assert len(await running.center.inbox()) == 1


async def test_a_front_ends_chores_run_nothing_and_refusals_have_openais_shape(running):
    client = await sdk(running)

    async def reply(text):
        return (await client.chat.completions.create(**asking(text))).choices[0].message.content

    history = "<chat_history>\nUSER: Refund order T10001\nASSISTANT: Done\n</chat_history>"
    titled = await reply(f'### Task:\nGenerate a concise title.\nJSON format: {{ "title": "…" }}\n{history}')
    assert json.loads(titled) == {"title": "Refund order T10001"}
    assert await reply("请为以下对话生成一个标题\n用户：给订单T10002退款") == "给订单T10002退款"

    picture = [{"type": "text", "text": "Refund this"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    for wrong in (asking(" "), asking(picture), asking("x") | {"n": 2}, {"model": "m", "messages": []}):
        with pytest.raises(openai.BadRequestError) as refused:
            await client.chat.completions.create(**wrong, stream=True)
        assert refused.value.type == "invalid_request_error"
    with pytest.raises(openai.AuthenticationError) as refused:
        await (await sdk(running, key="wrong")).models.list()
    assert refused.value.code == "invalid_api_key"
    with pytest.raises(openai.PermissionDeniedError):
        await (await sdk(running, "worker", "node")).chat.completions.create(**asking("hello"))
    assert await running.center.runs() == []


async def test_a_models_words_are_streamed_and_counted_and_a_chart_is_linked(serve_orders):
    words, heard = "Sales rose in every month of the year.", asyncio.Event()
    running = await serve_orders(llm=ScriptedModel(words))

    async def chart(context, payload):
        await heard.wait()
        await context["reach"].attach("sales.png", b"\x89PNG", "image/png")
        prompt = Prompt(purpose="chat", messages=[Message(role="user", content="Describe the sales of the year")])
        return {"answer": (await context["reach"].model.complete(prompt, speaks=True)).text}

    skill = Skill(name="sales_chart", description="Plot the sales", examples=["Plot the sales"], effect="read")
    await running.center.register(AgentNode(agent_id="charts", skills=[skill], handler=chart))
    feed, client = running.center.runtime.runner.services.feed, await sdk(running)
    stream = await client.chat.completions.create(
        **asking("Plot the sales"), stream=True, stream_options={"include_usage": True}
    )
    while not feed._listeners:
        await asyncio.sleep(0.01)
    heard.set()
    *chunks, last = [chunk async for chunk in stream]
    pieces = [text for chunk in chunks if (text := chunk.choices[0].delta.content)]
    assert len(pieces) > 2
    assert "".join(pieces).startswith(f"{words}\n\nsales.png")
    assert last.usage.prompt_tokens > 0 < last.usage.completion_tokens
    link = "".join(pieces).partition("[download](")[2].partition(")")[0]
    assert (await (await running.client("ann")).get(link)).content == b"\x89PNG"


@given(st.sampled_from(["approve", "yes", "批准"]), st.sampled_from(" ,:，：\n"), st.text("abc不?", min_size=1))
def test_an_approval_with_anything_added_is_no_approval(word, gap, more):
    assert command_in(word).verb == "approve"
    assert command_in(word + gap + more) is None
    assert command_in(more + gap + word) is None


@pytest.mark.parametrize("running", [{"llm": ScriptedModel()}], indirect=True)
async def test_an_answer_that_is_not_kept_is_streamed(running, unkept):
    stream = await (await sdk(running)).chat.completions.create(**asking(unkept.request), stream=True)
    assert "".join([chunk.choices[0].delta.content or "" async for chunk in stream]).startswith(unkept.answer)

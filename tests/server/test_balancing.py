"""Two servers on one PostgreSQL, behind a balancer that gives them requests in turn."""

import asyncio
from itertools import cycle

import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from agent_reach import AgentNode, Skill
from agent_reach.store.exports import ExportStore
from agent_reach.store.notices import NoticeStore
from tests.server.test_a2a import ASKS, sdk, send


@pytest.fixture
async def pair(serve_orders, store_url):
    return [await serve_orders(store_url=store_url) for _ in range(2)]


async def balanced(pair, *holder):
    client, ports = await pair[0].client(*holder), cycle(httpx2.URL(one.url).port for one in pair)

    async def balance(request):
        request.url = request.url.copy_with(port=next(ports))

    client.event_hooks["request"].append(balance)
    return client


async def test_a_form_that_one_server_put_is_answered_at_the_other(pair, orders):
    async def person(context, params):
        return types.ElicitResult(action="accept", content={"decision": "approve"})

    transport = streamable_http_client(f"{pair[0].url}/mcp", http_client=await balanced(pair, "bob", "approver"))
    async with Client(transport, mode="auto", elicitation_callback=person) as client:
        told = await client.call_tool("refund", {"order_id": "T10001"})
    assert (told.structured_content["status"], orders.refunded) == ("done", ["T10001"])


async def test_a_session_opened_at_one_server_works_at_both(pair):
    client = await balanced(pair, "ann")
    await client.post("/v1/session")
    del client.headers["Authorization"]
    assert [(await client.get("/v1/me")).status_code for _ in pair] == [200, 200]


async def test_an_answer_sent_again_to_the_other_server_does_not_answer_the_next_question(pair):
    def code(name):
        return {"type": "string", "pattern": r"^B\d{3}$", "description": name}

    schema = {"type": "object", "properties": {"source": code("source"), "target": code("target")}}
    schema["required"] = ["source", "target"]
    skill = Skill(
        name="route", description="Plan a route", examples=["Plan a route"], input_schema=schema, effect="read"
    )
    for running in pair:
        await running.center.register(AgentNode(agent_id="maps", skills=[skill], handler=lambda *_: {}))
    one, other = [await sdk(running) for running in pair]
    task = await send(one, "Plan a route")
    for client in (one, other):
        assert (await send(client, "B101", task, message_id="m2")).status.state == ASKS
    assert len(await pair[0].center.runs()) == 2


async def test_a_notice_and_a_runs_spans_are_each_taken_by_one_server(pair):
    run_id = (await pair[0].center.route("Refund order T10001")).run_id
    databases = [running.center.runtime.listing.database for running in pair] * 4
    assert sum(await asyncio.gather(*(NoticeStore(one).claim("news", run_id) for one in databases))) == 1
    taken = await asyncio.gather(*(ExportStore(one).take(run_id) for one in databases))
    assert sorted(before for _, before in taken) == [0] + [1] * 7

"""Through the `mcp` SDK, with a session (`legacy`) and without one."""

import asyncio
from contextlib import asynccontextmanager, suppress

import httpx2
import pytest
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from agent_reach import AgentNode, Skill

MODES = pytest.mark.parametrize("mode", ["legacy", "auto"])
CUSTOMER = {"type": "string", "examples": ["Ada Byron"], "labels": {"Ada Byron": ["Lovelace"]}}


@asynccontextmanager
async def connected(running, mode, user="ann", *roles, **options):
    transport = streamable_http_client(f"{running.url}/mcp", http_client=await running.client(user, *roles))
    async with Client(transport, mode=mode, **options) as client:
        yield client


async def crm(context, payload):
    await context["reach"].attach("chart.png", b"\x89PNG", "image/png")
    return {"answer": f"{context['skill']} got {payload['user_input']}"}


@MODES
async def test_the_tools_are_the_callers_skills_without_their_data_and_follow_the_registry(running, mode):
    changed = asyncio.Event()

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    skills = [
        Skill(name="查客户", description="Find a customer", input_schema={"name": CUSTOMER, "examples": "integer"}),
        Skill(name="salaries", description="List salaries", roles=["hr"]),
        Skill(name="reach_ask", description="Tell a story", effect="read"),
    ]
    async with connected(running, mode, message_handler=on_message) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == ["reach_ask", "reach_result", "order_status", "refund"]
        register = running.center.register(AgentNode(agent_id="crm", skills=skills, handler=crm))
        async with asyncio.timeout(60):
            if mode == "legacy":
                await register
                await changed.wait()
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    await register
                    await anext(aiter(changes))
        finder, story = (await client.list_tools()).tools[4:]
        assert finder.name.isascii()
        assert finder.input_schema["properties"] == {"name": {"type": "string"}, "examples": {"type": "integer"}}
        told = await client.call_tool(story.name, {"request": "a short one"})
        assert (told.content[0].text, told.content[1].mime_type) == ("reach_ask got a short one", "image/png")
        with pytest.raises(MCPError, match="no tool"):
            await client.call_tool("salaries", {"request": "all"})

        done = await client.call_tool("order_status", {"order_id": "T10001"})
        assert done.structured_content["outputs"] == {"1": {"answer": "Order T10001 has shipped."}}
        assert (await client.call_tool("order_status", {"order_id": 5})).is_error
        asked = (await client.call_tool("reach_ask", {"request": "Has my parcel shipped?"})).structured_content
        assert asked["status"] == "needs_input"
        answered = await client.call_tool("reach_ask", {"request": "T10002", "context_id": asked["context_id"]})
        assert answered.content[0].text == "Order T10002 has shipped."


@MODES
async def test_only_a_form_that_an_approver_fills_in_approves(running, orders, mode):
    shown, answers = [], [{"decision": "approve"}, {"decision": "reject", "reason": "too late"}, {}, None]

    async def person(context, params):
        shown.append(params.message)
        content = answers.pop(0)
        return types.ElicitResult(action="decline" if content is None else "accept", content=content)

    async with connected(running, mode, "bea", "approver", elicitation_callback=person) as client:
        results = [await client.call_tool("refund", {"order_id": f"T1000{n}"}) for n in range(4)]
    statuses = [one.structured_content["status"] for one in results]
    assert statuses == ["done", "rejected", "needs_approval", "needs_approval"]
    assert "T10000" in shown[0]
    assert len(await running.center.runs()) == 4

    async with connected(running, mode, "bea", "approver") as model:
        waiting = await model.call_tool("reach_ask", {"request": "Refund order T10005"})
        about = waiting.structured_content
        assert f"{running.url}/console/#/runs/{about['run_id']}" in waiting.content[0].text
        for word in ("approve", "yes"):
            await model.call_tool("reach_ask", {"request": word, "context_id": about["context_id"]})
        assert (await model.call_tool("reach_result", {"run_id": about["run_id"], "decision": "approve"})).is_error
    assert orders.refunded == ["T10000"]

    async with connected(running, mode, elicitation_callback=person) as ann:
        run = {"run_id": (await ann.call_tool("refund", {"order_id": "T10006"})).structured_content["run_id"]}
        await (await running.client("bea", "approver")).post(f"/v1/runs/{run['run_id']}/approve")
        assert (await ann.call_tool("reach_result", run)).content[0].text == "Refunded T10006."
        assert (await ann.call_tool("reach_result", {"run_id": about["run_id"]})).is_error
    assert len(shown) == 4


async def test_a_session_is_its_openers_and_its_stream_ends_with_their_token(running):
    ann, bob, node = await running.client("ann"), await running.client("bob"), await running.client("n", "node")
    accept = {"Accept": "application/json, text/event-stream"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    opening = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    assert (await node.post("/mcp", json=opening, headers=accept)).status_code == 403
    session = accept | {
        "Mcp-Session-Id": (await ann.post("/mcp", json=opening, headers=accept)).headers["mcp-session-id"]
    }
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    assert [(await one.post("/mcp", json=ping, headers=session)).status_code for one in (ann, bob)] == [200, 404]

    tokens = running.server.door.access.tokens
    async with asyncio.timeout(60), ann.stream("GET", "/mcp", headers=session) as stream:
        assert stream.status_code == 200
        await tokens.revoke((await tokens.issued("ann"))[0].token_id)
        with suppress(httpx2.RemoteProtocolError):
            await stream.aread()

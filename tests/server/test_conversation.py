"""What the three protocols have in common, on the wire, with the server mounted under a prefix."""

import json

import httpx2
from starlette.applications import Starlette
from starlette.routing import Mount

from agent_reach import AgentNode, ReachCenter, Skill, User
from agent_reach.server import ReachServer

BASE, VAGUE = "http://testserver/reach", "Show the report"


async def through_openai(http):
    messages = []
    for text in (VAGUE, "2"):
        messages.append({"role": "user", "content": text})
        reply = (await http.post("/v1/chat/completions", json={"messages": messages})).json()
        messages.append(reply["choices"][0]["message"])
        yield messages[-1]["content"]


async def through_mcp(http):
    http.headers["Accept"] = "application/json, text/event-stream"
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    opened = await http.post("/mcp", json={"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
    http.headers["Mcp-Session-Id"] = opened.headers["mcp-session-id"]
    await http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    for text in (VAGUE, "2"):
        params = {"name": "reach_ask", "arguments": {"request": text, "context_id": "c"}}
        reply = await http.post("/mcp", json={"jsonrpc": "2.0", "id": text, "method": "tools/call", "params": params})
        told = json.loads(reply.text.partition("data: ")[2])["result"]["structuredContent"]
        assert told["link"].startswith(f"{BASE}/console/")
        yield told["answer"]


async def through_a2a(http):
    url, task = (await http.get("/.well-known/agent-card.json")).json()["supportedInterfaces"][0]["url"], {}
    assert url == f"{BASE}/a2a"
    for text in (VAGUE, "2"):
        message = {"messageId": text, "role": "ROLE_USER", "parts": [{"text": text}], "taskId": task.get("id", "")}
        call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
        task = (await http.post(url, json=call, headers={"A2A-Version": "1.0"})).json()["result"]["task"]
        yield task["status"]["message"]["parts"][0]["text"]


async def test_a_choice_is_made_by_its_number_through_each_protocol():
    center = ReachCenter()
    for name in ("north", "south"):
        skill = Skill(name=f"{name}_report", description=f"Show the {name} report", examples=[VAGUE], effect="read")
        await center.register(AgentNode(agent_id=name, skills=[skill], handler=lambda c, _: {"answer": c["skill"]}))
    server = ReachServer(center)
    transport = httpx2.ASGITransport(Starlette(routes=[Mount("/reach", server)]))
    async with server.lifespan():
        token = (await server.door.access.tokens.issue(User(id="ann", roles=["user"])))[0]
        for through in (through_openai, through_mcp, through_a2a):
            headers = {"Authorization": f"Bearer {token}"}
            async with httpx2.AsyncClient(transport=transport, base_url=BASE, headers=headers) as http:
                question, answer = [text async for text in through(http)]
            second = next(line for line in question.splitlines() if line.startswith("2."))
            assert f"/{answer.splitlines()[0]}]" in second
            await center.remove_cases(case.case_id for case in await center.cases())

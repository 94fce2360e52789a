import re
from contextlib import suppress

import httpx2
import pytest
from starlette.routing import Mount, WebSocketRoute
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from agent_reach import AgentNode, Skill, User

REFUND = {"input": "Refund order T10086", "context_id": "anns"}
OPEN = {"/", "/healthz", "/readyz", "/console", "/auth/options", "/auth/login", "/auth/callback"}
FOR_ANY_TOKEN = {("GET", "/v1/me"), ("DELETE", "/v1/session")}
DOCUMENTATION = ("/docs", "/openapi.json", "/static-offline-docs")
BODIES = {"choose": {"choice": 1}, "settle": {"happened": True}, "answer": {"text": "x"}, "feedback": {"answer": "bad"}}


def routes_of(running):
    """Each method and path that the app answers; `None` stands for a WebSocket."""
    found = {(method.upper(), path) for path, item in running.server.api.openapi()["paths"].items() for method in item}
    pending = list(running.server.api.routes)
    for route in pending:
        if inner := getattr(route, "original_router", None):
            pending += inner.routes
        elif isinstance(route, WebSocketRoute):
            found.add((None, route.path))
        else:
            path = f"{route.path}/x" if isinstance(route, Mount) else route.path.replace(":path}", "}")
            found |= {(method, path) for method in getattr(route, "methods", None) or ("GET", "POST")}
    return sorted((one for one in found if one[0] != "HEAD"), key=str)


async def status_of(running, client, method, path, **ids):
    path = re.sub(r"\{(\w+)[^}]*\}", lambda found: ids.get(found[1], "x"), path)
    if method:
        body = BODIES.get(path.rpartition("/")[2], {}) if method == "POST" else None
        async with client.stream(method, path, json=body) as response:
            return response.status_code
    headers = {name: value for name, value in client.headers.items() if name == "authorization"}
    with pytest.raises(InvalidStatus) as refusal:
        await connect(running.url.replace("http", "ws") + path, additional_headers=headers, proxy=None)
    return refusal.value.response.status_code


def is_open(path):
    return path in OPEN or path.startswith("/console/")


async def test_every_route_but_the_open_ones_refuses_no_token_a_wrong_one_and_the_wrong_role(running):
    nobody, forger, routes = await running.client(None), await running.client(None), routes_of(running)
    forger.headers["Authorization"] = "Bearer reach_guess"
    outsider = await running.client("otto", "finance")
    assert {(None, "/v1/nodes"), ("POST", "/v1/chat/completions"), ("GET", "/metrics")} < set(routes)
    for method, path in (route for route in routes if not is_open(route[1])):
        statuses = [await status_of(running, client, method, path) for client in (nobody, forger, outsider)]
        allowed = (method, path) in FOR_ANY_TOKEN or path.startswith(DOCUMENTATION)
        assert statuses[:2] == [401, 401], (method, path)
        assert allowed or statuses[2] == 403, (method, path)


async def test_no_route_shows_or_changes_another_users_run_context_or_file(running, orders):
    async def draw(context, _):
        return dict(await context["reach"].attach("a.png", b"picture", "image/png"))

    await running.center.register(
        AgentNode(agent_id="art", skills=[Skill(name="draw", description="Draw")], handler=draw)
    )
    ann, bob, meg = await running.client(), await running.client("bob"), await running.client("meg", "approver")
    drawn = (await ann.post("/v1/runs", json={"plan": {"steps": [{"step_id": 1, "skill": "draw"}]}})).json()
    waiting = (await ann.post("/v1/runs", json=REFUND)).json()
    ids = {"file_id": drawn["outputs"]["1"]["file_id"], "context_id": "anns"}
    routes = [route for route in routes_of(running) if re.search(r"\{(run|file|context)_id", route[1])]
    assert len(routes) >= 14
    for client, run in ((bob, waiting), (meg, drawn)):
        for method, path in routes:
            assert await status_of(running, client, method, path, run_id=run["run_id"], **ids) in (403, 404), path
    for path in ("/v1/runs", "/v1/inbox", "/v1/contexts"):
        assert (await bob.get(path)).json()["items"] == []
    assert (await ann.get(f"/v1/files/{ids['file_id']}")).content == b"picture"
    assert (await ann.post(f"/v1/runs/{waiting['run_id']}/approve")).status_code == 403
    assert ((await ann.get(f"/v1/runs/{waiting['run_id']}")).json()["status"], orders.refunded) == (
        "needs_approval",
        [],
    )


async def test_a_user_may_not_use_what_is_an_admins_or_a_nodes(running):
    ann = await running.client()
    for route in [
        ("PUT", "/v1/documents/a.md"),
        ("DELETE", "/v1/documents/a.md"),
        ("GET", "/metrics"),
        (None, "/v1/nodes"),
    ]:
        assert await status_of(running, ann, *route) == 403, route


async def test_a_project_can_forbid_approving_ones_own_run(serve_orders, orders):
    running = await serve_orders(self_approval=False)
    meg, max_ = await running.client("meg", "approver"), await running.client("max", "approver")
    path = f"/v1/runs/{(await meg.post('/v1/runs', json=REFUND)).json()['run_id']}/approve"
    assert not (await meg.get("/v1/inbox")).json()["items"][0]["may_decide"]
    assert ((await meg.post(path)).status_code, orders.refunded) == (403, [])
    assert (await max_.post(path)).json()["status"] == "done"


async def test_only_a_front_end_may_name_its_user_who_never_becomes_an_admin(running):
    await running.token("张三", "approver", "admin")
    front, ann, named = (
        await running.client("chat", "front_end"),
        await running.client(),
        {"X-Reach-User": "%E5%BC%A0%E4%B8%89"},
    )
    assert (await ann.get("/v1/me", headers=named)).status_code == 403
    me = (await front.get("/v1/me", headers=named)).json()
    assert (me["id"], me["roles"]) == ("张三", ["approver", "user"])
    assert (await front.get("/v1/me", headers={"X-Reach-User": "admin"})).status_code == 403
    assert (await front.post("/v1/session", headers=named)).status_code == 403


async def test_a_session_works_only_from_our_own_pages_and_ends_with_its_token(running):
    access = running.server.door.access
    secret, token = await access.tokens.issue(User(id="ann", roles=["user"]))
    browser = await running.client(None)
    opened = await browser.post("/v1/session", headers={"Authorization": f"Bearer {secret}"})
    assert "httponly" in opened.headers["set-cookie"].lower()
    assert secret not in opened.headers["set-cookie"]
    sites = [{"Sec-Fetch-Site": "same-origin"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "http://127.0.0.1:1"}]
    assert [(await browser.get("/v1/me", headers=site)).status_code for site in sites] == [200, 403, 403]
    assert await access.tokens.revoke(token.token_id) == 2


async def test_a_restricted_skill_shows_nothing_to_a_user_or_an_approver_who_lacks_its_roles(running):
    schema = {"properties": {"employee": {"enum": ["Zelda Quist", "Marcus Vane"]}}, "required": ["employee"]}
    rules = {"roles": ["hr"], "approvers": ["finance"], "effect": "write", "input_schema": schema}
    skill = Skill(name="raise_pay", description="Raise an employee's salary", **rules)
    await running.center.register(AgentNode(agent_id="hr", skills=[skill], handler=lambda *_: {}))
    ann, hal = await running.client(), await running.client("hal", "user", "hr")
    meg, fay = await running.client("meg", "approver"), await running.client("fay", "approver", "finance")
    for body in ({"input": "Raise an employee's salary"}, {"plan": {"steps": [{"step_id": 1, "skill": "raise_pay"}]}}):
        said = (await ann.post("/v1/runs", json=body)).text
        assert "role" in said
        assert "Zelda" not in said
    run_id = (await hal.post("/v1/runs", json={"input": "Raise the salary of Zelda Quist"})).json()["run_id"]
    assert [len((await client.get("/v1/inbox")).json()["items"]) for client in (meg, fay)] == [0, 1]
    assert (await meg.post(f"/v1/runs/{run_id}/cancel")).status_code == 404


async def test_only_an_admins_choice_is_taught(running):
    for side in ("north", "south"):
        skill = Skill(name=f"{side}_stock", description=f"Count the stock in the {side} warehouse", effect="read")
        await running.center.register(AgentNode(agent_id=side, skills=[skill], handler=lambda *_: {}))
    for client, taught in ((await running.client(), 0), (await running.client("root", "admin"), 1)):
        for text in ("Count the stock in the warehouse", "2"):
            result = (await client.post("/v1/runs", json={"input": text, "context_id": "c"})).json()
        assert (result["status"], len(await running.center.cases())) == ("done", taught)


async def test_a_stream_ends_when_its_token_is_revoked(running, orders):
    ann, body = await running.client(), {"input": "Where is order T00000?", "stream": True}
    async with ann.stream("POST", "/v1/runs", json=body) as response:
        await running.server.door.access.tokens.revoke_all("ann")
        with suppress(httpx2.RemoteProtocolError):
            assert b"event: result" not in await response.aread()
    assert running.server.door.load == 1
    orders.release.set()


async def test_one_users_mcp_sessions_leave_room_for_others(serve_orders):
    running = await serve_orders({"limits": {"connections": 40}})
    about = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    opening, accepts = (
        {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": about},
        "application/json, text/event-stream",
    )
    for client in [await running.client()] * 45 + [await running.client("bob")]:
        response = await client.post("/mcp", json=opening, headers={"Accept": accepts})
        assert (response.status_code, "mcp-session-id" in response.headers) == (200, True)

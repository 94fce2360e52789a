import asyncio

import pytest

HELD = {"input": "Where is order T00000?"}


async def chunks():
    for _ in range(20):
        yield b" " * 100


async def test_a_body_past_a_limit_or_not_json_is_refused_with_the_cause(serve_orders):
    running = await serve_orders(
        {"limits": {"body_bytes": 1000, "upload_bytes": 1500, "nesting": 8}}, limits={"max_request_chars": 50}
    )
    admin = await running.client("root", "admin")
    admin.headers["Content-Type"] = "application/json"
    for content, status, cause in [
        (b" " * 1001, 413, "1,000 bytes"),
        (chunks(), 413, "1,000 bytes"),
        (b'{"plan":' + b"[" * 9 + b"]" * 9 + b"}", 422, "nested more than 8"),
        (b"[" * 999, 422, "not JSON"),
        ('{"input": "查询"}'.encode("gbk"), 422, "UTF-8"),
        (b'{"input": "\\ud800"}', 422, "not JSON"),
        (b'{"input": "%s"}' % (b"x" * 51), 422, "limit is 50"),
        (b'{"input": " "}', 422, "empty"),
        (b'{"plan": {"steps": [{"step_id": 1, "skill": "refund", "when": "9 ** 9 ** 9"}]}}', 422, "step 1"),
        (b'{"plan": {"steps": [{"step_id": 99999999999999999999, "skill": "refund"}]}}', 422, "step_id"),
        (b'{"inptu": "x"}', 422, "inptu"),
        (b'{"plan": {"steps": [{"step_id": 1, "skill": "refnd"}]}}', 422, "did you mean 'refund'"),
    ]:
        response = await admin.post("/v1/runs", content=content)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert (await admin.put("/v1/documents/a.md", content=b"x" * 1501)).status_code == 413
    assert (await admin.post("/v1/runs", content=b'\xef\xbb\xbf{"input": "Where is order T10086?"}')).status_code == 200


async def test_a_token_past_its_rate_gets_429_and_others_are_served(serve_orders):
    running = await serve_orders({"limits": {"requests_per_minute": 1}})
    ann, bob = await running.client(), await running.client("bob")
    replies = [await client.get("/v1/me") for client in (ann, ann, bob)]
    assert [reply.status_code for reply in replies] == [200, 429, 200]
    assert 0 < int(replies[1].headers["Retry-After"]) <= 60


@pytest.mark.parametrize(("limit", "status"), [("runs", 503), ("connections", 503), ("connections_per_token", 429)])
async def test_past_its_capacity_it_refuses_at_once_and_then_recovers(serve_orders, orders, limit, status):
    running = await serve_orders({"limits": {limit: 1}})
    ann = await running.client()
    held = asyncio.create_task(ann.post("/v1/runs", json=HELD))
    await orders.entered.wait()
    refused = await ann.post("/v1/runs", json=HELD)
    assert (refused.status_code, refused.headers["Retry-After"]) == (status, "1")
    assert (await ann.get("/healthz")).status_code == 200
    orders.release.set()
    assert [(await call).json()["status"] for call in (held, ann.post("/v1/runs", json=HELD))] == ["done", "done"]


async def test_runs_in_the_background_count_against_the_capacity(serve_orders, orders):
    ann = await (await serve_orders({"limits": {"runs": 1}})).client()
    assert [(await ann.post("/v1/runs", json=HELD | {"background": True})).status_code for _ in range(2)] == [202, 503]
    orders.release.set()


async def test_while_it_drains_it_is_not_ready_takes_no_run_and_finishes_those_under_way(serve_orders, orders):
    running = await serve_orders({"drain_s": 100})
    ann = await running.client()
    held = asyncio.create_task(ann.post("/v1/runs", json=HELD))
    await orders.entered.wait()
    running.stop.set()
    while (await ann.get("/readyz")).status_code != 503:
        await asyncio.sleep(0.01)
    assert (await ann.post("/v1/runs", json=HELD)).status_code == 503
    orders.release.set()
    assert (await held).json()["status"] == "done"

from uuid import uuid4


async def test_a_tokens_rate_holds_for_two_servers_together(serve_orders, redis_server, tmp_path):
    where = {"data_dir": tmp_path, "context_store_url": f"{redis_server.url}?prefix={uuid4().hex}"}
    one, two = [await serve_orders({"limits": {"requests_per_minute": 1}}, **where) for _ in range(2)]
    ann, bob = await one.client("ann"), await two.client("bob")
    answers = [await ann.get("/v1/runs"), await ann.get(f"{two.url}/v1/runs"), await bob.get("/v1/runs")]
    assert [answer.status_code for answer in answers] == [200, 429, 200]


async def test_a_follow_up_gets_503_until_redis_is_back(serve_orders, redis_server):
    ann = await (await serve_orders(context_store_url=f"{redis_server.url}?prefix={uuid4().hex}")).client()
    await ann.post("/v1/runs", json={"input": "Where is order T10086?", "context_id": "c1"})
    follow_up = {"input": "What about T10087?", "context_id": "c1"}
    redis_server.stop()
    try:
        refused = await ann.post("/v1/runs", json=follow_up)
    finally:
        redis_server.start()
    assert (await ann.post("/v1/runs", json=follow_up)).json()["final_answer"].startswith("Order T10087 has shipped")
    assert refused.status_code == 503

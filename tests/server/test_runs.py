import asyncio
import json

import pytest

from agent_reach import AgentNode, Skill

STATUS, REFUND = {"input": "Where is order T10086?"}, {"input": "Refund order T10086"}
HELD = {"input": "Where is order T00000?"}


async def messages(response):
    fields = {}
    async for line in response.aiter_lines():
        name, _, value = line.partition(": ")
        if name in ("event", "id", "data"):
            fields[name] = value
        elif not line and fields:
            yield fields["event"], fields.get("id"), json.loads(fields["data"])
            fields = {}


async def test_a_request_gives_its_result_and_a_context_carries_over(running):
    ann = await running.client()
    assert (await ann.post("/v1/runs", json={"input": "Has my parcel shipped?", "context_id": "c/1"})).json()[
        "status"
    ] == "needs_input"
    result = (await ann.post("/v1/runs", json={"input": "T10086", "context_id": "c/1"})).json()
    assert (result["status"], result["final_answer"]) == ("done", "Order T10086 has shipped.")
    assert (await ann.get("/v1/contexts/c/1")).json()["slots"]["order_id"]["value"] == "T10086"
    assert (await ann.get(f"/v1/runs/{result['run_id']}")).json()["request"] == "T10086"


async def test_a_background_run_answers_202_and_can_be_waited_for(running, orders):
    ann = await running.client()
    accepted = await ann.post("/v1/runs", json=HELD | {"background": True})
    path = f"/v1/runs/{accepted.json()['run_id']}"
    assert (accepted.status_code, (await ann.get(path, params={"wait": 0.05})).json()["status"]) == (202, "running")
    orders.release.set()
    assert (await ann.get(path, params={"wait": 100})).json()["status"] == "done"


async def test_a_listener_sees_a_step_begin_and_misses_nothing_when_it_comes_back(running, orders):
    ann, seen = await running.client(), []
    async with ann.stream("POST", "/v1/runs", json=HELD | {"stream": True}) as response:
        async for name, _, data in messages(response):
            seen += [data] if name == "trace" else []
            if data.get("kind") == "step_started":
                break
    orders.release.set()
    path = f"/v1/runs/{seen[0]['run_id']}"
    async with ann.stream("GET", f"{path}/stream", headers={"Last-Event-ID": str(seen[-1]["seq"])}) as response:
        rest = [message async for message in messages(response)]
    assert (
        seen + [data for name, _, data in rest if name == "trace"] == (await ann.get(f"{path}/events")).json()["items"]
    )
    assert (rest[-1][0], rest[-1][2]["status"]) == ("result", "done")


async def test_a_listener_that_never_reads_stalls_no_run(running):
    bulky = Skill(name="bulk", description="Dump the archive", effect="read")
    await running.center.register(
        AgentNode(agent_id="bulk", skills=[bulky], handler=lambda *_: {"answer": "", "x": "y " * 500_000})
    )
    ann, plan = (
        await running.client(),
        {"steps": [{"step_id": n, "skill": "bulk", "after": [n - 1] * (n > 0)} for n in range(8)]},
    )
    async with ann.stream("POST", "/v1/runs", json={"plan": plan, "stream": True}):
        run_id = (await ann.get("/v1/runs")).json()["items"][0]["run_id"]
        assert (await running.center.result(run_id)).status == "done"


async def test_an_idempotency_key_makes_submitting_again_safe(running):
    ann, bob, key = await running.client(), await running.client("bob"), {"Idempotency-Key": "k1"}
    replies = await asyncio.gather(*(ann.post("/v1/runs", json=REFUND, headers=key) for _ in range(5)))
    assert len(ids := {reply.json()["run_id"] for reply in replies}) == 1
    assert (await ann.post("/v1/runs", json=STATUS, headers=key)).status_code == 409
    assert (await bob.post("/v1/runs", json=REFUND, headers=key)).json()["run_id"] not in ids


async def test_an_approver_edits_and_approves_what_the_inbox_shows(running, orders):
    ann, meg = await running.client(), await running.client("meg", "approver")
    run_id = (await ann.post("/v1/runs", json=REFUND)).json()["run_id"]
    assert not (await ann.get("/v1/inbox")).json()["items"][0]["may_decide"]
    (item,) = (await meg.get("/v1/inbox")).json()["items"]
    assert (item["may_decide"], item["steps"][0]["arguments"]) == (True, {"order_id": "T10086"})
    path = f"/v1/runs/{run_id}/approve"
    assert (await meg.post(path, json={"edits": {"1": {"order_id": "nonsense"}}})).status_code == 422
    result = await meg.post(path, json={"edits": {"1": {"order_id": "T10087"}}, "seen": item["proposal"]})
    assert (result.json()["status"], orders.refunded) == ("done", ["T10087"])
    assert (await meg.post(path)).status_code == 409
    assert (await meg.get(f"/v1/runs/{run_id}")).status_code == 200


async def test_an_unknown_outcome_is_settled_by_an_approver_and_not_hidden_by_its_requester(running):
    ann, meg = await running.client(), await running.client("meg", "approver")
    path = f"/v1/runs/{(await ann.post('/v1/runs', json={'input': 'Refund order T99999'})).json()['run_id']}"
    assert (await meg.post(f"{path}/approve")).json()["status"] == "unknown_outcome"
    assert (await ann.post(f"{path}/cancel")).status_code == 403
    assert (await meg.post(f"{path}/settle", json={"happened": True})).json()["status"] == "done"


@pytest.mark.parametrize("path", ["/v1/runs", "/v1/inbox", "/v1/contexts"])
async def test_pages_hold_each_item_once(running, path):
    ann, items, cursor = await running.client(), [], {}
    plan = {"steps": [{"step_id": 1, "skill": "refund", "params": {"order_id": "T10086"}}]}
    await asyncio.gather(*(ann.post("/v1/runs", json={"plan": plan}) for _ in range(7)))
    for size in (3, 3, 1):
        page = (await ann.get(path, params={"limit": 3} | cursor)).json()
        assert len(page["items"]) == size
        items, cursor = items + page["items"], {"cursor": page["next"]}
    assert (len({str(item) for item in items}), page["next"]) == (7, None)


async def test_runs_are_searched_by_their_words_which_stay_text(running):
    ann = await running.client()
    for body in (STATUS, REFUND):
        await ann.post("/v1/runs", json=body)
    found = [(await ann.get("/v1/runs", params={"q": words})).json()["items"] for words in ("refund", "%", "' OR 1=1")]
    assert [[run["request"] for run in runs] for runs in found] == [[REFUND["input"]], [], []]


async def test_a_rating_is_traced_and_only_an_admins_teaches(running):
    ann, admin = await running.client(), await running.client("root", "admin")
    path = f"/v1/runs/{(await ann.post('/v1/runs', json=STATUS)).json()['run_id']}"
    receipts = [
        await client.post(f"{path}/feedback", json={"route": "right", "answer": "bad"}) for client in (ann, admin)
    ]
    assert [receipt.json()["taught"] for receipt in receipts] == [False, True]
    events = (await ann.get(f"{path}/events")).json()["items"]
    assert [event["data"]["by"] for event in events if event["kind"] == "rating"] == ["ann", "root"]


async def test_plans_run_nothing_and_agents_show_their_calls(running):
    ann = await running.client()
    assert (await ann.post("/v1/plans", json=STATUS)).json()["plan"]["steps"][0]["params"] == {"order_id": "T10086"}
    await ann.post("/v1/runs", json=STATUS)
    (agent,) = (await ann.get("/v1/agents")).json()["items"]
    assert [(skill["name"], skill["calls"]) for skill in agent["skills"]] == [("order_status", 1), ("refund", 0)]


async def test_a_document_is_uploaded_found_by_its_roles_and_removed(running):
    admin, ann, hr = [await running.client(*who) for who in (("root", "admin"), ("ann",), ("hal", "user", "hr"))]
    text = "年假为每年十五天，试用期内不得休年假。"
    added = await admin.put("/v1/documents/年假.md", content=text.encode(), params={"collection": "hr", "role": "hr"})
    assert (await admin.put("/v1/documents/年假.md", content=b"")).status_code == 422
    hits = [(await client.get("/v1/passages", params={"q": "年假几天"})).json()["items"] for client in (ann, hr)]
    assert [[hit["text"] for hit in found] for found in hits] == [[], [text]]
    assert (await ann.get("/v1/documents")).json()["items"] == []
    assert (await admin.delete(f"/v1/documents/{added.json()['source_id']}")).status_code == 204
    assert (await admin.get("/v1/documents")).json()["items"] == []


async def test_an_answer_that_is_not_kept_ends_its_callers_stream_and_no_later_one(running, unkept):
    ann = await running.client()
    async with ann.stream("POST", "/v1/runs", json={"input": unkept.request, "stream": True}) as response:
        *_, (_, _, result) = [message async for message in messages(response)]
    assert (result["final_answer"], result["outputs"]) == (unkept.answer, {"1": {"answer": unkept.answer}})
    for path in ("", "/stream", "/events"):
        assert unkept.answer not in (await ann.get(f"/v1/runs/{result['run_id']}{path}")).text

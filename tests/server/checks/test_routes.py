import asyncio
from io import BytesIO

import pypdfium2
from PIL import Image

PASS = {"passed": True}


def submit(client, record, name="batch.pdf", **query):
    return client.post("/v1/checks", params={"regulation": "gmp", "name": name} | query, content=record)


async def checked(client, record, name="batch.pdf", **query):
    accepted = await submit(client, record, name, **query)
    assert accepted.status_code == 202, accepted.text
    run = (await client.get(f"/v1/runs/{accepted.json()['run_id']}", params={"wait": 100})).json()
    assert run["status"] == "done", run["final_answer"]
    return (await client.get(f"/v1/checks/{run['run_id']}")).json()


async def approver(running, rules):
    meg = await running.client("meg", "approver")
    kept = await meg.put("/v1/regulations/gmp.json", content=rules)
    assert kept.status_code == 200, kept.text
    return meg


async def items(client, path, **query):
    return (await client.get(path, params=query)).json()["items"]


def routes(any_id):
    own = [("GET", ""), ("GET", "/pages/1"), ("GET", "/report"), ("POST", "/reviews/3")]
    return [(method, f"/v1/checks/{any_id}{rest}") for method, rest in own]


async def statuses(client, wanted):
    sent = (client.request(method, path, json=None if method == "GET" else PASS) for method, path in wanted)
    return [(await request).status_code for request in sent]


async def test_a_record_is_checked_its_reviews_are_settled_and_the_report_says_by_whom(serve_checks, rules, record):
    running = await serve_checks()
    ann, meg = await running.client(), await approver(running, rules)
    check = await checked(ann, record, "批记录 {{ 7*7 }}.pdf")
    path, review_id = f"/v1/checks/{check['check_id']}", check["review_run_id"]
    assert [one["status"] for one in check["results"]] == ["pass", "pass", "review", "review"]
    assert (check["verdict"], check["open_reviews"], check["may_settle"]) == ("review", [3, 4], False)
    assert (await submit(ann, record, check["record_name"])).json()["check_id"] == check["check_id"]
    [item] = await items(meg, "/v1/inbox")
    assert (item["kind"], item["run_id"], item["may_decide"]) == ("review", review_id, True)
    assert "批记录 {{ 7*7 }}.pdf" in item["request"]
    assert Image.open(BytesIO((await meg.get(f"{path}/pages/2")).content)).width in (1240, 1241)
    assert [(await meg.get(f"{path}/pages/{n}")).status_code for n in (0, 3, 10**30)] == [404] * 3
    for verb, body in (("approve", {}), ("reject", {}), ("answer", {"text": "x"}), ("settle", {"happened": True})):
        assert (await meg.post(f"/v1/runs/{review_id}/{verb}", json=body)).status_code == 409, verb
    await meg.post(f"/v1/runs/{review_id}/resume")

    assert (await meg.post(f"{path}/reviews/3", json={"passed": "yes"})).status_code == 422
    first = (await meg.post(f"/v1/checks/{review_id}/reviews/3", json=PASS)).json()
    assert (first["open_reviews"], len(await items(meg, "/v1/inbox"))) == ([4], 1)
    assert [(await meg.post(f"{path}/reviews/{n}", json=PASS)).status_code for n in (0, 1, 3, 5)] == [409] * 4
    last = (await meg.post(f"{path}/reviews/4", json={"passed": False, "comment": "No certificate"})).json()
    assert (last["verdict"], last["results"][3]["decided_by"], await items(meg, "/v1/inbox")) == ("fail", "meg", [])
    assert (await meg.get(f"/v1/runs/{review_id}")).json()["status"] == "done"

    report = await ann.get(f"{path}/report")
    assert report.headers["content-disposition"].startswith("attachment; filename*=UTF-8''%E6%89%B9")
    with pypdfium2.PdfDocument(report.content) as document:
        text = " ".join(page.get_textpage().get_text_range() for page in document)
    assert all(part in text for part in ("meg", "No certificate"))


async def test_a_check_is_there_only_for_its_owner_an_admin_and_those_who_review_it(serve_checks, rules, record):
    running = await serve_checks()
    ann, bob, meg = await running.client(), await running.client("bob"), await approver(running, rules)
    root, nobody, otto = [await running.client(*one) for one in (("root", "admin"), (None,), ("otto", "finance"))]
    await meg.put("/v1/regulations/short.txt", content=b"7.1 The record shall state the batch number.")
    short = (await items(ann, "/v1/regulations"))[1]["name"]
    clean, doubtful = await checked(ann, record, regulation=short), await checked(ann, record)
    assert (clean["verdict"], clean["review_run_id"]) == ("pass", None)

    general = [("GET", f"/v1/{rest}") for rest in ("checks", "regulations", "regulations/gmp", "clauses?q=batch")]
    every = [*general, ("POST", "/v1/checks?regulation=gmp"), ("PUT", "/v1/regulations/a.txt")]
    every += routes(doubtful["check_id"])
    assert (set(await statuses(nobody, every)), set(await statuses(otto, every))) == ({401}, {403})
    assert (await ann.put("/v1/regulations/gmp.json", content=rules)).status_code == 403
    for name in ("check_id", "run_id", "review_run_id"):
        assert await statuses(bob, routes(doubtful[name])) == [404, 404, 404, 403]
    assert await statuses(meg, routes(clean["check_id"])) == [404] * 4
    assert await statuses(ann, routes(doubtful["check_id"])) == [200, 200, 200, 403]
    assert await statuses(root, routes(clean["check_id"])) == [200, 200, 200, 409]
    assert [len(await items(one, "/v1/checks")) for one in (ann, bob, meg, root)] == [2, 0, 1, 2]
    assert [len(await items(one, "/v1/inbox")) for one in (ann, bob, meg)] == [1, 0, 1]
    newest = (await ann.get("/v1/checks", params={"limit": 1})).json()
    listed = newest["items"] + await items(ann, "/v1/checks", cursor=newest["next"])
    assert [one["verdict"] for one in listed] == ["review", "pass"]

    dismiss = f"/v1/runs/{doubtful['review_run_id']}/cancel"
    assert [(await one.post(dismiss)).status_code for one in (bob, ann, meg)] == [404, 403, 200]
    dismissed = (await ann.get(f"/v1/checks/{doubtful['check_id']}")).json()
    assert (dismissed["verdict"], dismissed["open_reviews"]) == ("review", [])


async def test_without_self_approval_nobody_settles_or_dismisses_their_own_review(serve_checks, rules, record):
    running = await serve_checks(self_approval=False)
    meg, fay = await approver(running, rules), await running.client("fay", "approver")
    review_id = (await checked(meg, record))["review_run_id"]
    assert [(await items(one, "/v1/inbox"))[0]["may_decide"] for one in (meg, fay)] == [False, True]
    assert (await meg.post(f"/v1/runs/{review_id}/cancel")).status_code == 403
    assert (await meg.post(f"/v1/checks/{review_id}/reviews/3", json=PASS)).status_code == 403
    together = await asyncio.gather(*(fay.post(f"/v1/checks/{review_id}/reviews/{n}", json=PASS) for n in (3, 3, 4)))
    assert sorted(one.status_code for one in together) == [200, 200, 409]
    assert (await meg.get(f"/v1/checks/{review_id}")).json()["verdict"] == "pass"


async def test_regulations_are_listed_read_and_searched_by_version(serve_checks, rules):
    running = await serve_checks()
    ann, meg = await running.client(), await approver(running, rules)
    await meg.put("/v1/regulations/gmp.json", content=rules.replace(b"121", b"134"))
    assert [(one["name"], one["version"]) for one in await items(ann, "/v1/regulations")] == [("gmp", 2), ("gmp", 1)]
    latest, first, none = [await ann.get(f"/v1/regulations/gmp{query}") for query in ("", "?version=1", "?version=3")]
    assert ("134" in latest.text, "134 " in first.text, none.status_code) == (True, False, 404)
    assert [(one["version"], one["clause_id"]) for one in await items(ann, "/v1/clauses", q="134")] == [(2, "7.2")]


async def test_bad_uploads_are_refused_with_their_cause_and_leave_no_check(serve_checks, rules, record):
    running = await serve_checks({"limits": {"body_bytes": 100, "upload_bytes": 20_000}})
    ann, meg = await running.client(), await approver(running, rules)
    for content in (b"", b"just words", record[: len(record) // 2]):
        refusal = await submit(ann, content)
        assert (refusal.status_code, refusal.json()["detail"][:10]) == (422, "batch.pdf:")
    empty = await meg.put("/v1/regulations/empty.txt", content=b"")
    assert (empty.status_code, empty.json()["detail"][:10]) == (422, "empty.txt:")
    assert [(await submit(ann, record, name)).status_code for name in ("../a.pdf", "", "a" * 300)] == [422] * 3
    assert (await submit(ann, record, regulation="other")).status_code == 404
    assert (await submit(ann, record + bytes(20_000))).status_code == 413
    assert await items(ann, "/v1/checks") == []


async def test_an_upload_past_the_servers_capacity_or_the_tokens_share_is_refused(serve_checks, orders, rules, record):
    running = await serve_checks({"limits": {"runs": 1}})
    ann, _ = await running.client(), await approver(running, rules)
    await running.center.register(orders.node)
    step = {"step_id": 1, "skill": "order_status", "params": {"order_id": "T00000"}}
    await ann.post("/v1/runs", json={"plan": {"steps": [step]}, "background": True})
    await orders.entered.wait()
    busy = await submit(ann, record)
    assert (busy.status_code, busy.headers["retry-after"]) == (503, "1")
    orders.release.set()

    head = f"POST /v1/checks HTTP/1.1\r\nHost: reach\r\nAuthorization: {ann.headers['authorization']}\r\n"
    slow = [await asyncio.open_connection("127.0.0.1", ann.base_url.port) for _ in range(5)]
    for _, writer in slow:
        writer.write(f"{head}Content-Length: 50000000\r\n\r\n%PDF".encode())
    replies = [asyncio.create_task(reader.readline()) for reader, _ in slow]
    [refused], _ = await asyncio.wait(replies, return_when=asyncio.FIRST_COMPLETED)
    assert refused.result().split()[1] == b"429"
    for _, writer in slow:
        writer.close()
    await asyncio.wait(replies)
    async with asyncio.timeout(50):
        while (await submit(ann, record)).status_code != 202:
            await asyncio.sleep(0.02)


async def test_a_server_without_checks_says_how_to_switch_them_on(running, record):
    root = await running.client("root", "admin")
    replies = [await submit(root, record), await root.put("/v1/regulations/a.txt", content=b"7.1 Words")]
    replies += [await root.get(f"/v1/{rest}") for rest in ("checks", "checks/x", "regulations", "clauses?q=x")]
    assert {(one.status_code, "`compliance: {}`" in one.json()["detail"]) for one in replies} == {(404, True)}
    assert (await root.get("/v1/me")).json()["has_checks"] is False

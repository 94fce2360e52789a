"""Targets that misbehave, and those that report their errors inside a 200."""

import asyncio
import gzip
import socket
import threading
import tracemalloc
from itertools import repeat

import pytest

MEGABYTE = b" " * 2**20
WRAPPED = {
    "success": {"code": [0, 200]},
    "message": "msg",
    "data": "data",
    "not_found": {"code": 1404},
    "busy": {"code": -1},
    "server_error": {"code": 500},
}


async def test_a_write_that_is_committed_and_dropped_is_in_doubt_and_not_resent(serve, http_tool):
    server = serve(None)
    assert (await (await http_tool(server.url, method="POST"))()).status == "unknown_outcome"
    assert len(server.seen) == 1


async def test_an_idempotent_write_that_is_dropped_is_resent_under_its_key(serve, http_tool):
    server = serve(lambda _: {"id": 1} if len(server.seen) > 1 else None)
    assert (await (await http_tool(server.url, method="POST", idempotent=True))()).output == {"id": 1}
    assert [request.headers["Idempotency-Key"] for request in server.seen] == ["key-1", "key-1"]


@pytest.mark.parametrize(("method", "status"), [("GET", "failed"), ("POST", "unknown_outcome")])
async def test_html_with_a_200_is_no_success(serve, http_tool, method, status):
    server = serve((200, {"Content-Type": "text/html"}, b"<html>Sign in</html>"))
    reply = await (await http_tool(server.url, method=method))()
    assert (reply.status, len(server.seen), "<html>" in reply.message) == (status, 1, False)


@pytest.mark.parametrize(("method", "status"), [("GET", "failed"), ("POST", "unknown_outcome")])
async def test_a_reply_that_trickles_for_ever_is_cut_off_and_its_connection_closed(serve, http_tool, method, status):
    hung_up = threading.Event()

    def trickle():
        try:
            while not hung_up.wait(0.02):
                yield b" "
        finally:
            hung_up.set()

    server = serve(lambda request: (200, {}, trickle()) if "slow" in request.path else {})
    tool = await http_tool(server.url, method=method, query=["slow"], timeout_ms=1500, retry_policy={"max_retries": 0})
    await tool()
    reply = await tool(slow=1)
    assert (reply.status, reply.fault) == (status, "timeout")
    assert await asyncio.to_thread(hung_up.wait, 30)


def gigabyte(encoding):
    members = gzip.compress(MEGABYTE * 16) * 64
    return {"": repeat(MEGABYTE, 1024), "gzip": members, "gzip, gzip": gzip.compress(members)}[encoding]


@pytest.mark.parametrize("encoding", ["", "gzip", "gzip, gzip"])
@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_a_gigabyte_is_refused_in_bounded_memory(serve, http_tool, method, encoding):
    huge = (200, {"Content-Encoding": encoding} if encoding else {}, gigabyte(encoding))
    server = serve(lambda request: huge if "all" in request.path else {})
    tool = await http_tool(server.url, method=method, query=["all"])
    await tool()
    tracemalloc.start()
    try:
        reply = await tool(all=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (reply.status, reply.happened, len(server.seen)) == ("failed", method == "POST", 2)
    assert "over 10000000 bytes" in reply.message
    assert peak < 30e6


@pytest.mark.parametrize(("status", "fields"), [(500, {}), (200, {"response": WRAPPED})])
async def test_a_huge_reply_does_not_show_that_a_write_worked_or_failed(serve, http_tool, status, fields):
    reply = await (await http_tool(serve((status, {}, gigabyte(""))).url, method="POST", **fields))()
    assert (reply.status, reply.happened) == ("unknown_outcome", False)


@pytest.mark.parametrize("status", [429, 503])
async def test_a_busy_target_is_asked_again_when_it_says(serve, http_tool, status):
    server = serve(lambda _: {} if len(server.seen) > 1 else (status, {"Retry-After": "1"}, b""))
    tool = await http_tool(server.url)
    assert (await tool()).status == "ok"
    assert [data["after_s"] for kind, data in tool.events if kind == "retry"] == [1]


@pytest.mark.parametrize("status", [400, 401, 403, 408, 409, 422])
async def test_another_4xx_is_final(serve, http_tool, status):
    server = serve((status, {}, {"error": {"text": "额度不足"}}))
    reply = await (await http_tool(server.url, response={"message": "error.text"}))()
    assert (reply.status, reply.fault, len(server.seen)) == ("failed", "request", 1)
    assert reply.message.endswith(f"HTTP {status}: 额度不足")


@pytest.mark.parametrize(
    ("redirect", "then", "status"),
    [(303, 200, "ok"), (303, 401, "unknown_outcome"), (303, 503, "unknown_outcome"), (302, 200, "unknown_outcome")],
)
async def test_the_page_that_a_write_leads_to_cannot_say_that_it_failed(serve, http_tool, redirect, then, status):
    server = serve(lambda request: (redirect, {"Location": "/1"}, b"") if request.method == "POST" else (then, {}, {}))
    assert (await (await http_tool(server.url, method="POST", idempotent=True))()).status == status
    assert [request.method for request in server.seen].count("POST") == 1


async def test_a_write_that_never_gets_a_connection_is_not_in_doubt(http_tool):
    with socket.create_server(("127.0.0.1", 0)) as mute:  # it never answers the TLS greeting
        tool = await http_tool(f"https://127.0.0.1:{mute.getsockname()[1]}", method="POST", timeout_ms=4000)
        reply = await tool()
    assert (reply.status, reply.fault) == ("failed", "unsent")


@pytest.mark.parametrize(
    ("method", "body", "status", "told"),
    [
        ("GET", {"code": 0, "data": {"n": 1}}, "ok", {"n": 1}),
        ("GET", {"code": "200", "data": [1]}, "ok", {"items": [1]}),
        ("GET", {"code": 0, "data": None}, "not_found", ""),
        ("GET", {"code": 1404}, "not_found", ""),
        ("GET", {"code": False, "data": {}}, "failed", "code false"),
        ("GET", {"code": 0, "result": {}}, "failed", "has no 'data'; check `response.data`"),
        ("POST", {"code": 0}, "ok", {}),
        ("POST", {"code": 7, "msg": "余额不足"}, "failed", "answered code 7: 余额不足"),
        ("POST", {"code": 1404, "msg": "no such member"}, "failed", "no such member"),
        ("POST", {"status": "queued"}, "unknown_outcome", "has no 'code'"),
        ("POST", {"code": 500, "msg": "系统异常"}, "unknown_outcome", "系统异常"),
        ("POST", b"", "unknown_outcome", "has no 'code'"),
    ],
)
async def test_a_declared_test_decides_whether_a_200_is_a_success(serve, http_tool, method, body, status, told):
    server = serve(body)
    reply = await (await http_tool(server.url, method=method, response=WRAPPED))()
    assert (reply.status, reply.happened, len(server.seen)) == (status, False, 1)
    assert reply.output == told if status == "ok" else told in reply.message


async def test_a_code_that_means_busy_is_retried(serve, http_tool):
    server = serve(lambda _: {"code": 0 if len(server.seen) > 2 else -1, "data": {"n": 1}})
    assert (await (await http_tool(server.url, response=WRAPPED))()).output == {"n": 1}


@pytest.mark.parametrize(("body", "status"), [({"n": 1}, "ok"), ({"error": None}, "ok"), ({"error": "no"}, "failed")])
async def test_success_may_be_the_absence_of_an_error(serve, http_tool, body, status):
    assert (await (await http_tool(serve(body).url, response={"success": {"error": None}}))()).status == status

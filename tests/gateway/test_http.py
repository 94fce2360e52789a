import base64
import gzip
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach.errors import ConfigError
from agent_reach.gateway.http.endpoint import Endpoint

SECRET = "s3cret-value"
CREDENTIALS = {
    "plain": SECRET,
    "in_query": {"key": SECRET, "query": "ak"},
    "login": {"username": "ada", "password": SECRET},
}
AUTHS = [("bearer", "plain"), ("api_key", "plain"), ("api_key", "in_query"), ("basic", "login")]
PAIR = base64.b64encode(f"ada:{SECRET}".encode()).decode()
AS_SENT = [f"'Bearer {SECRET}'", f"'X-API-Key': '{SECRET}'", f"?ak={SECRET}", f"'Basic {PAIR}'"]


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(method=self.command, path=self.path, headers=dict(self.headers), body=body)
        self.server.seen.append(request)
        if (reply := self.server.reply(request)) is None:
            return
        status, headers, content = reply
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(reply=(200, {}, b"{}")):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.reply = reply if callable(reply) else lambda _: reply
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def api(make_tool):
    def make(endpoint, **fields):
        project = {"credentials": CREDENTIALS, "limits": {"http_reply_bytes": 2000}}
        return make_tool(project, tool_type="api", endpoint=endpoint, **fields)

    return make


async def test_a_get_fills_the_path_and_sends_the_rest_as_query(serve, api):
    server = serve((200, {}, '{"name": "李雷"}'.encode()))
    tool = await api(server.url + "/people/{id}?v=2", input_schema={"id": "string", "tag": "array", "all": "boolean"})
    assert (tool.skill.effect, tool.skill.input_schema["required"]) == ("read", ["id"])
    assert (await tool(id="李 1", tag=["a&b", "c"], all=True)).output == {"name": "李雷"}
    assert server.seen[0].path == "/people/%E6%9D%8E%201?v=2&tag=a%26b&tag=c&all=true"
    assert "Idempotency-Key" not in server.seen[0].headers


async def test_a_post_sends_json_under_the_idempotency_key(serve, api):
    server = serve((204, {}, b""))
    tool = await api(server.url + "/people/{id}/notes", method="post")
    assert (tool.skill.effect, (await tool(id=7, text="好")).status) == ("write", "ok")
    [seen] = server.seen
    assert (seen.path, json.loads(seen.body)) == ("/people/7/notes", {"text": "好"})
    assert seen.headers["Idempotency-Key"] == "key-1"


@pytest.mark.parametrize(("text", "sent"), [("..", "%2E%2E"), ("../a", "..%2Fa"), ("a?b#c", "a%3Fb%23c")])
async def test_a_path_argument_stays_in_its_segment(serve, api, text, sent):
    server = serve()
    await (await api(server.url + "/people/{id}/card"))(id=text)
    assert server.seen[0].path == f"/people/{sent}/card"


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1) | st.text("./%@:?#\\{}\n", min_size=1))
def test_any_text_arrives_as_it_was_given(text):
    url = urlsplit(str(httpx2.URL(Endpoint.parse("http://api.test/{a}/end").url({"a": text}, {"q": text}))))
    assert url.netloc == "api.test"
    assert [unquote(segment) for segment in url.path.split("/")] == ["", text, "end"]
    assert parse_qs(url.query) == {"q": [text]}


async def test_an_argument_cannot_empty_a_segment_or_replace_a_fixed_query_value(serve, api):
    server = serve()
    tool = await api(server.url + "/people/{id}?tenant=a", method="DELETE")
    assert "may not be empty" in (await tool(id="")).message
    assert "already sets 'tenant'" in (await tool(id="1", tenant="b")).message
    assert server.seen == []


@pytest.mark.parametrize("endpoint", ["http://{host}/a", "http://api.test{rest}", "/a", "ftp://api.test/a"])
async def test_an_endpoint_needs_a_fixed_host(api, endpoint):
    with pytest.raises(ConfigError, match=r"probe\.json: endpoint: "):
        await api(endpoint)


@pytest.mark.parametrize(
    ("auth", "expected"),
    list(zip(AUTHS, AS_SENT, strict=True)),
)
async def test_a_credential_is_sent_but_never_shown(serve, api, auth, expected):
    server = serve(lambda request: (401, {}, f"refused {request}".encode()))
    reply = await (await api(server.url, auth={"type": auth[0], "credential": auth[1]}))()
    assert expected in str(server.seen[0])
    assert "HTTP 401: refused" in reply.message
    assert SECRET not in reply.message
    assert PAIR not in reply.message


@pytest.mark.parametrize(("kind", "credential"), AUTHS)
async def test_a_redirect_carries_no_credential_to_another_origin(serve, api, kind, credential):
    other = serve((200, {}, b'{"moved": true}'))
    server = serve(lambda request: (302, {"Location": other.url + request.path}, b""))
    reply = await (await api(server.url, auth={"type": kind, "credential": credential}))()
    assert reply.output == {"moved": True}
    assert SECRET not in str(other.seen)
    assert "Authorization" not in other.seen[0].headers


async def test_a_redirect_within_the_origin_keeps_the_credential(serve, api):
    server = serve(lambda request: (200, {}, b"{}") if request.path == "/new" else (301, {"Location": "/new"}, b""))
    await (await api(server.url, auth={"type": "api_key", "credential": "plain"}))()
    assert server.seen[1].headers["X-API-Key"] == SECRET


async def test_no_cookie_passes_from_call_to_call(serve, api):
    server = serve((200, {"Set-Cookie": "session=1"}, b"{}"))
    tool = await api(server.url)
    await tool()
    await tool()
    assert "Cookie" not in server.seen[1].headers


@pytest.mark.parametrize(
    ("headers", "body", "output"),
    [
        ({}, b"[1, 2]", {"items": [1, 2]}),
        ({}, b"\xef\xbb\xbf123456789012345678901", {"value": 123456789012345678901}),
        ({"Content-Type": "application/json; charset=gbk"}, '{"a": "好"}'.encode("gbk"), {"a": "好"}),
    ],
)
async def test_any_json_becomes_an_object(serve, api, headers, body, output):
    assert (await (await api(serve((200, headers, body)).url))()).output == output


async def test_a_404_is_an_answer_to_a_read_and_a_failure_of_a_write(serve, api):
    server = serve((404, {}, b""))
    assert (await (await api(server.url))()).status == "not_found"
    assert (await (await api(server.url, method="POST"))()).status == "failed"


@pytest.mark.parametrize(
    ("method", "reply", "cause"),
    [
        ("GET", (200, {"Content-Type": "text/html"}, b"<html>Sign in</html>"), "text/html that is not JSON"),
        ("GET", (200, {}, b'{"n": "many"}'), "the reply does not fit output_schema: n"),
        ("POST", (200, {}, b'{"n": "many"}'), "the write has happened"),
        ("GET", (200, {}, b" " * 3000), "over 2000 bytes"),
        ("GET", (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 100_000)), "over 2000 bytes"),
        ("GET", (503, {}, b'{"error": "busy"}'), 'HTTP 503: {"error": "busy"}'),
        ("GET", (302, {"Location": "/"}, b""), "more than 5 redirects"),
        ("POST", (301, {"Location": "/login"}, b""), "would turn the POST into a GET"),
        ("POST", None, "broke off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_reply_fails_with_its_cause(serve, api, method, reply, cause):
    result = await (await api(serve(reply).url, method=method, output_schema={"n": "integer"}))()
    assert result.status == ("unknown_outcome" if reply is None else "failed")
    assert cause in result.message


async def test_a_server_that_never_answers_times_out(serve, api):
    released = threading.Event()
    tool = await api(serve(lambda _: released.wait(30) and None).url, timeout_ms=100)
    assert (await tool()).message == "probe: timed out after 0.1 s"
    released.set()


async def test_a_refused_connection_names_the_host(api):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert f"cannot connect to {host}" in (await (await api(f"http://{host}/"))()).message

import asyncio
import base64
import gzip
import json
import logging
import socket
import ssl
import threading
from urllib.parse import parse_qs, unquote, urlsplit

import httpx2
import pytest
import trustme
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agent_reach.errors import ConfigError
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.project.loader import load_project

SECRET = "s3cret-value"
CREDENTIALS = {
    "plain": SECRET,
    "in_query": {"key": SECRET, "query": "ak"},
    "login": {"username": "ada", "password": SECRET},
}
AUTHS = [("bearer", "plain"), ("api_key", "plain"), ("api_key", "in_query"), ("basic", "login")]
PAIR = base64.b64encode(f"ada:{SECRET}".encode()).decode()
AS_SENT = [f"'Bearer {SECRET}'", f"'X-API-Key': '{SECRET}'", f"?ak={SECRET}", f"'Basic {PAIR}'"]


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
    await tool(n=1)
    await tool(n=2)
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


async def test_calls_share_a_connection(serve, api):
    server = serve()
    tool = await api(server.url)
    for number in range(5):
        await tool(n=number)
    assert (len(server.seen), len({request.port for request in server.seen})) == (5, 1)


async def test_each_argument_goes_where_the_file_says(serve, api):
    server = serve()
    headers = {"X-Version": 2, "X-Desk": "desk {desk}", "X-Ticket": "{ticket}"}
    tool = await api(server.url + "/notes/{id}", method="POST", body="form", query=["notify"], headers=headers)
    await tool(id=7, notify=True, desk=3, text="好 a&b=c", tags=["x", "y"])
    [seen] = server.seen
    assert (seen.path, seen.body) == ("/notes/7?notify=true", b"text=%E5%A5%BD%20a%26b%3Dc&tags=x&tags=y")
    assert seen.headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert [seen.headers.get(name) for name in headers] == ["2", "desk 3", None]


AWKWARD = st.lists(
    st.sampled_from(["'", '"', "../", "..", "\r\n", "\n", "{{step_1.a}}", "{a}", "=", "&x=1", "%2F", "#", "+", " "])
    | st.text(max_size=3),
    min_size=1,
    max_size=5,
).map("".join)


@pytest.mark.parametrize("body", ["json", "form"])
async def test_an_argument_stays_text_in_every_part_of_a_request(serve, api, body):
    server, loop = serve(), asyncio.get_running_loop()
    endpoint = server.url + "/a/{path}/z?fixed={path}"
    tool = await api(endpoint, method="POST", body=body, query=["q"], headers={"X-Note": "{note}"})

    def call(**arguments):
        server.seen.clear()
        return asyncio.run_coroutine_threadsafe(tool(**arguments), loop).result()

    @settings(max_examples=60)
    @given(AWKWARD.filter(bool))
    @example("=1+1")
    @example("a\r\nX-Other: 1")
    def holds(text):
        assert call(path=text, q=text, field=text).status == "ok"
        [seen] = server.seen
        assert [unquote(segment) for segment in urlsplit(seen.path).path.split("/")] == ["", "a", text, "z"]
        assert seen.query == {"fixed": text, "q": text}
        sent = json.loads(seen.body) if body == "json" else parse_qs(seen.body.decode())
        assert sent == {"field": text if body == "json" else [text]}
        reply = call(path="p", note=text)
        if text.isascii() and text.isprintable() and text == text.strip():
            assert server.seen[0].headers["X-Note"] == text
        else:
            assert (reply.status, reply.fault, server.seen) == ("failed", "request", [])

    await asyncio.to_thread(holds)


async def test_a_write_that_cannot_be_written_as_a_url_is_not_left_in_doubt(serve, api):
    reply = await (await api(serve().url + "/{id}", method="POST"))(id="x" * 70_000)
    assert (reply.status, reply.fault) == ("failed", "request")


async def test_fixed_headers_and_keys_stay_with_their_origin(serve, api):
    other = serve()
    server = serve(lambda request: (307, {"Location": other.url + request.path}, b""))
    await (await api(f"{server.url}/?sig={SECRET}&v=2", headers={"X-Tenant": "acme"}))()
    assert (other.seen[0].path, "X-Tenant" in other.seen[0].headers) == ("/?v=2", False)


async def test_a_key_that_a_success_repeats_is_cut_from_the_output(serve, api):
    server = serve(lambda request: {"links": [{"self": request.path}]})
    reply = await (await api(server.url, auth={"type": "api_key", "credential": "in_query"}))()
    assert reply.output == {"links": [{"self": "/?ak=[secret]"}]}


async def test_no_url_reaches_a_log_and_the_applications_own_still_do(serve, api, caplog):
    moved = f"/b?ak={SECRET}&phone=13800138000"
    server = serve(lambda request: (302, {"Location": moved}, b"") if request.path.startswith("/a") else {})
    tool = await api(server.url + "/a", auth={"type": "api_key", "credential": "in_query"})
    with caplog.at_level(logging.DEBUG):
        assert (await tool(phone="13800138000")).status == "ok"
        assert SECRET not in caplog.text
        assert "13800138000" not in caplog.text
        async with httpx2.AsyncClient() as own:
            await own.get(server.url + "/own")
    assert "/own" in caplog.text


@pytest.fixture
def private_tls(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    return context


@pytest.mark.parametrize("ca", ["ca.pem", "other.pem", None])
async def test_a_private_ca_is_trusted_only_where_it_is_named(serve, api, private_tls, ca):
    server = serve(tls=private_tls)
    reply = await (await api(server.url, method="POST", ca=ca))()
    assert (reply.status, len(server.seen)) == (("ok", 1) if ca == "ca.pem" else ("failed", 0))
    assert ca == "ca.pem" or "name the CA's file as `ca`" in reply.message


async def test_a_redirect_does_not_drop_encryption(serve, api, private_tls):
    plain = serve()
    reply = await (await api(serve((307, {"Location": plain.url}, b""), tls=private_tls).url, ca="ca.pem"))()
    assert ("from https to http" in reply.message, plain.seen) == (True, [])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"ca": "absent.pem"}, "ca: .*absent.pem cannot be read"),
        ({"ca": "agents/agent.json"}, "ca: .*holds no certificate"),
        ({"headers": {"Host": "{where}"}}, "headers.Host: is set by"),
        ({"headers": {"X-A": "a\nb"}}, "headers.X-A: .*one line"),
        ({"headers": {"X-A": "{dsek}"}, "input_schema": {"desk": "string"}}, "headers: .*did you mean 'desk'"),
        ({"query": ["dsek"], "input_schema": {"desk": "string"}}, "query: .*did you mean 'desk'"),
        ({"body": "form"}, "body: a GET has none"),
        ({"response": {"busy": {"code": 1}}}, "response: .*`success`"),
        ({"method": "POST", "paging": {"by": "page"}}, "paging: only a read"),
        ({"paging": {"by": "cursor"}}, "paging: a cursor needs `next`"),
        ({"paging": {"by": "page"}, "input_schema": {"page": "integer"}}, "paging: it sets 'page' itself"),
        ({"paging": {"by": "page", "items": "rows"}, "response": {"data": "data"}}, "paging.items: .*'data'"),
    ],
)
async def test_a_mistake_in_the_file_is_named_with_its_key(serve, api, fields, words):
    with pytest.raises(ConfigError, match=rf"probe\.json: {words}"):
        await api(serve().url, **fields)


@pytest.mark.parametrize(("host", "warned"), [("http://crm.test", 1), ("https://crm.test", 0), ("http://[::1]", 0)])
async def test_a_credential_sent_in_the_clear_is_warned_of(tmp_path, host, warned):
    files = {
        "config/settings.yaml": "credentials: {crm: s3cret}",
        "config/tools/a.yaml": f"tool_id: a\ntool_type: api\nendpoint: {host}\nauth: {{type: bearer, credential: crm}}",
        "agents/a.yaml": "{agent_id: a, tools: [a]}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    [agent] = await load_project(tmp_path).agents()
    assert len(await agent.handler.tools["a"].connector.warnings(writes=False)) == warned


async def test_a_search_by_post_is_not_redirected_without_its_conditions(serve, api):
    server = serve(lambda request: (302, {"Location": "/all"}, b"") if request.method == "POST" else [1, 2])
    reply = await (await api(server.url, method="POST", effect="read"))(paid=True)
    assert (reply.status, len(server.seen)) == ("failed", 1)


async def test_a_key_written_into_the_endpoint_is_cut_from_an_error_in_either_form(serve, api):
    server = serve(lambda request: (400, {}, [request.path, request.query["sig"]]))
    reply = await (await api(server.url + "/?sig=abcdef%2Bghijkl"))()
    assert reply.message.endswith('["/?sig=[secret]", "[secret]"]')

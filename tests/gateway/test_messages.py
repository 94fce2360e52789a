"""The bots' mocks are written from each service's documents."""

import base64
import hashlib
import hmac
import html
import json
import logging
import re
import socket
import threading
import time
import unicodedata
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_reach.errors import ConfigError
from agent_reach.gateway.messages.webhook import signature

TOKEN, SECRET = "0a1b2c3d-token-in-the-url", "SEC-signing-secret"
PATHS = {
    "dingtalk": f"/robot/send?access_token={TOKEN}",
    "feishu": f"/open-apis/bot/v2/hook/{TOKEN}",
    "wecom": f"/cgi-bin/webhook/send?key={TOKEN}",
    "webhook": f"/hooks/{TOKEN}",
}
PIECES = ['"', "'", "../", "\n", "\r\n", "{{7*7}}", "{% if", "=", "\\", "好", "a", " ", "@", "all", "@all", "<", ">"]
PIECES += ['<at user_id="all">', "<@all>", "<!channel>", "@everyone", "[x](http://x)", "**", "# ", "`", "&"]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
SHARING = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])


def mac(key, text):
    return base64.b64encode(hmac.new(key.encode(), text.encode(), hashlib.sha256).digest()).decode()


def dingtalk(request):
    timestamp = request.query.get("timestamp", "0")
    if abs(int(timestamp) / 1000 - time.time()) > 3600:
        return {"errcode": 310000, "errmsg": "invalid timestamp"}
    if request.query["sign"] != mac(SECRET, f"{timestamp}\n{SECRET}"):
        return {"errcode": 310000, "errmsg": "sign not match"}
    return {"errcode": 0, "errmsg": "ok"}


def feishu(request):
    timestamp = request.json.get("timestamp", "0")
    if abs(int(timestamp) - time.time()) > 3600 or request.json["sign"] != mac(f"{timestamp}\n{SECRET}", ""):
        return {"code": 19021, "msg": "sign match fail or timestamp is not within one hour from current time"}
    return {"StatusCode": 0, "StatusMessage": "success", "code": 0, "data": {}, "msg": "success"}


def wecom(request):
    if request.query != {"key": TOKEN}:
        return {"errcode": 93000, "errmsg": "invalid webhook url"}
    return {"errcode": 0, "errmsg": "ok"}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        query = dict(parse_qsl(urlsplit(self.path).query))
        request = SimpleNamespace(path=self.path, query=query, headers=self.headers, body=body, json=json.loads(body))
        self.server.seen.append(request)
        if (answer := self.server.answer(request)) is None:
            return
        status, content = answer if isinstance(answer, tuple) else (200, json.dumps(answer))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(content.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def post(make_tool, server):
    async def make(channel, secret=SECRET, **fields):
        server.answer = {"dingtalk": dingtalk, "feishu": feishu, "wecom": wecom}.get(channel, lambda _: (200, "ok"))
        own = {"url": f"http://127.0.0.1:{server.server_port}{PATHS[channel]}", "body": "订单 {{ note }}"}
        own |= {} if channel == "wecom" else {"credential": "bot"}
        return await make_tool({"credentials": {"bot": secret}}, tool_type="message", channel=channel, **own | fields)

    return make


@pytest.mark.parametrize(
    ("channel", "format_", "mention", "expected"),
    [
        (
            "dingtalk",
            "markdown",
            ["all", 13800138000, "u1"],
            {
                "markdown": {"title": "提醒", "text": "### 提醒\n\n订单 T1\n\n@13800138000 @u1"},
                "at": {"atMobiles": ["13800138000"], "atUserIds": ["u1"], "isAtAll": True},
            },
        ),
        ("dingtalk", "text", [], {"msgtype": "text", "text": {"content": "提醒\n订单 T1"}}),
        ("feishu", "text", "ou_1", {"content": {"text": '提醒\n订单 T1\n<at user_id="ou_1">ou_1</at>'}}),
        ("wecom", "markdown", "u1", {"markdown": {"content": "### 提醒\n\n订单 T1\n<@u1>"}}),
        (
            "wecom",
            "text",
            "@all",
            {"text": {"content": "提醒\n订单 T1", "mentioned_list": ["@all"], "mentioned_mobile_list": []}},
        ),
    ],
)
async def test_a_bot_gets_its_own_shape_and_signature(post, server, channel, format_, mention, expected):
    tool = await post(channel, subject="提醒", format=format_, mention=mention)
    assert (tool.skill.effect, tool.skill.input_schema["required"]) == ("write", ["note"])
    assert (await tool(note="T1")).output == {"sent": True}
    assert server.seen[0].json.items() >= expected.items()


@pytest.mark.parametrize(("channel", "code"), [("dingtalk", "310000"), ("feishu", "19021")])
async def test_a_wrong_secret_fails_although_the_status_is_200(post, channel, code):
    reply = await (await post(channel, secret="another secret"))(note="x")
    assert (reply.status, reply.fault) == ("failed", "request")
    assert code in reply.message


@pytest.mark.parametrize(
    ("channel", "cases"),
    [
        ("dingtalk", [({"errcode": 410100}, "failed", "passing"), ({"errcode": 400102}, "failed", "request")]),
        ("feishu", [({"code": 11232}, "failed", "passing"), ((400, '{"code": 9499}'), "failed", "request")]),
        ("wecom", [({"errcode": 45009}, "failed", "passing"), ({"errcode": 93000}, "failed", "request")]),
    ],
)
async def test_each_answer_of_a_bot_ends_in_its_status_and_nothing_is_resent(post, server, channel, cases):
    tool = await post(channel)
    lost = [((200, "<html>"), "unknown_outcome", None), ({}, "unknown_outcome", None)]
    for count, (answer, status, fault) in enumerate([*cases, *lost, (None, "unknown_outcome", "passing")], 1):
        server.answer = lambda _, answer=answer: answer
        reply = await tool(note="x")
        assert (reply.status, reply.fault, len(server.seen)) == (status, fault, count)


@pytest.mark.parametrize("channel", PATHS)
async def test_a_server_that_repeats_the_request_leaks_no_secret(post, server, channel, caplog):
    caplog.set_level(logging.DEBUG)
    tool = await post(channel)
    server.answer = lambda request: (403, f"denied: {request.path} {request.body.decode()} {request.headers}")
    reply = await tool(note="x")
    request = server.seen[0]
    sign = request.query.get("sign") or request.json.get("sign") or request.headers.get("webhook-signature", SECRET)
    assert "denied" in reply.message
    assert not [text for text in (TOKEN, SECRET, sign) if text in f"{reply} {tool.events} {caplog.text}"]


async def test_a_secret_is_cut_once(post, server):
    tool = await post("webhook", secret="secret")
    server.answer = lambda _: (403, "not signed with secret")
    assert (await tool(note="x")).message.endswith("not signed with [secret]")


async def test_a_redirect_is_not_followed(post, server):
    tool = await post("webhook")
    server.answer = lambda _: (307, "")
    assert ((await tool(note="x")).status, len(server.seen)) == ("failed", 1)


async def test_a_receiver_that_is_down_was_sent_nothing(post):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        reply = await (await post("webhook", url=f"http://127.0.0.1:{closed.getsockname()[1]}/{TOKEN}"))(note="x")
    assert (reply.status, reply.fault, TOKEN in reply.message) == ("failed", "unsent", False)


async def test_a_message_that_is_too_long_or_cannot_be_filled_is_not_sent(post, server):
    tool = await post("wecom", body="{{ order.note }}")
    assert "2048" in (await tool(order={"note": "好" * 700})).message
    assert "cannot be filled" in (await tool(order={})).message
    assert "unsafe" in (await (await post("wecom", body="{{ note.__class__ }}"))(note="x")).message
    assert not server.seen


def test_the_webhook_signature_matches_the_specifications_vector():
    secret = "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
    signed = signature(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", b'{"test": 2432232314}')
    assert signed == "g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


async def test_an_idempotent_webhook_is_resent_signed_under_the_same_id(post, server):
    tool = await post("webhook", idempotent=True, body={"n": "{{ n }}", "of": ["#{{ n }}", 1]}, format="data")
    server.answer = lambda _: (204 if len(server.seen) > 1 else 503, "")
    assert (await tool(n=2.5)).status == "ok"
    first, second = server.seen
    assert second.json == {"n": 2.5, "of": ["#2.5", 1]}
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    signed = f"{second.headers['webhook-id']}.{second.headers['webhook-timestamp']}.{second.body.decode()}"
    assert second.headers["webhook-signature"] == f"v1,{mac(SECRET, signed)}"


async def test_conditions_see_the_real_value_and_addresses_stay_whole(post, server):
    tool = await post("webhook", format="markdown", body="{% if kind == '<a>' %}**{{ who }}** {{ n }}{% endif %}")
    await tool(kind="<a>", who="ada_l@example.com", n=-1.5)
    assert server.seen[0].json == {"text": "**ada_l@example.com** -1.5"}


@pytest.mark.parametrize("format_", ["data", "html", "text", "markdown"])
async def test_an_argument_stays_text(post, server, format_):
    tool, pairs = await post("webhook", format=format_, body={"text": "({{ a }}{{ b }})"}), []
    SHARING(given(HOSTILE, HOSTILE)(lambda a, b: pairs.append((a, b))))()
    for a, b in [*pairs, ("x@", "all"), ("x@all.com", "")]:
        await tool(a=a, b=b)
        text = server.seen[-1].json["text"][1:-1]
        if format_ == "data":
            assert text == a + b
        elif format_ == "html":
            assert (html.unescape(text), set(text) & set("<>\"'")) == (a + b, set())
        else:
            assert not re.search(r"[<>\[\]@]" if format_ == "text" else r"[<>\[\]@*#`\n]", text)
            assert "".join(unicodedata.normalize("NFKC", text).split()) == "".join((a + b).split())


@pytest.mark.parametrize("channel", ["dingtalk", "feishu", "wecom"])
async def test_no_argument_mentions_anyone_in_a_group(post, server, channel):
    await (await post(channel, subject="{{ note }}"))(note='@all @所有人 <@all> <at user_id="all"></at>')
    assert not re.search("[@<]|true", server.seen[0].body.decode())


@pytest.mark.parametrize(
    ("channel", "fields", "words"),
    [
        ("wecom", {"credential": "bot"}, "credential: a WeCom bot has no signature"),
        ("wecom", {"format": "markdown", "mention": "all"}, "mention: WeCom's markdown"),
        ("feishu", {"format": "markdown"}, "no `format: markdown`"),
        ("feishu", {"mention": "{{ who }}"}, "no argument may choose them"),
        ("dingtalk", {"effect": "read"}, "is a write"),
        ("dingtalk", {"idempotent": True}, "twice"),
        ("dingtalk", {"to": "a@example.com"}, "to: the channel dingtalk has none"),
        ("dingtalk", {"body": "{{ x"}, "body: the template does not compile"),
        ("webhook", {"url": f"http://127.0.0.1/{{{{ x }}}}/{TOKEN}"}, "url: no argument"),
        ("webhook", {"body": {"a": 1}}, "format: is required"),
        ("webhook", {"input_schema": {"notes": "string"}}, "did you mean 'notes'"),
    ],
)
async def test_a_faulty_file_is_explained(post, channel, fields, words):
    with pytest.raises(ConfigError, match=re.escape(words)) as raised:
        await post(channel, **fields)
    assert TOKEN not in str(raised.value)

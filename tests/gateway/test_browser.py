import asyncio
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import pytest_asyncio
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agent_reach import ReachCenter
from agent_reach.contracts.envelope import Envelope
from agent_reach.contracts.scope import Scope
from agent_reach.errors import ConfigError
from agent_reach.gateway.browser.chromium import find_chromium

web = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("browser_site.py"))))
pytestmark = pytest.mark.asyncio(loop_scope="module")

SIGN_IN = [
    {"fill": "#user", "login": "username"},
    {"fill": "#password", "login": "password"},
    {"screenshot": "before"},
    {"click": "button", "harmless": True},
]
IN_ROW = {"within": "tr", "text": "{order}"}
REFUND = [{"click": "button", "confirm": True, **IN_ROW}, {"read": "#done", "as": "said"}]
READ, HASTY = {"effect": "read"}, {"timeout_ms": 8000, "retry_policy": {"max_retries": 0}}


def write_project(root, tools, **agent):
    files = {
        "config/settings.json": {
            "policy": {"backoff_ms": 1, "max_retries": 1},
            "limits": {"tool_timeout_s": 100, "http_reply_bytes": 2000},
            "credentials": {"portal": {"username": web.USER, "password": web.PASSWORD}, "token": "abc"},
        },
        "agents/agent.json": {"agent_id": "agent", "tools": list(tools), **agent},
        **{
            f"config/tools/{name}.json": {"tool_id": name, "tool_type": "browser"} | tool
            for name, tool in tools.items()
        },
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content))
    return ReachCenter.from_project(root)


def tools_of(site, other, unserved):
    def tool(path, *steps, **fields):
        return {"hosts": [site.host], "steps": [{"open": site.url + path}, *steps], **fields}

    leak = [{"click": "button"}, {"wait": "#done"}]
    note = [{"fill": f"[name={name}]", "value": f"{{{name}}}"} for name in ("title", "body", "kind")]
    return {
        "state": tool(
            "/login",
            *SIGN_IN,
            {"read": "#hello", "as": "hello"},
            {"read": ".state", "as": "state", **IN_ROW},
            {"read": "a", "attribute": "href", "as": "link", **IN_ROW},
            {"read": "td:first-child", "all": True, "as": "orders"},
            credential="portal",
            **READ,
        ),
        "link_of": tool("/orders", {"read": "a", "attribute": "href", "as": "link", **IN_ROW}),
        "refund": tool("/orders", *REFUND),
        "hasty_refund": tool("/orders", *REFUND, **HASTY),
        "vague_refund": tool(
            "/login", *SIGN_IN, {"wait": "table"}, {"click": "button"}, {"wait": "#done"}, credential="portal"
        ),
        "misfilled": tool("/login", {"fill": "h1", "login": "password"}, {"wait": "h1"}, credential="portal"),
        "note": tool("/note", *note, {"click": "button"}, {"wait": "#done"}),
        "echo": tool("/echo/{text}/end?q={text}", {"read": "pre", "as": "seen"}),
        "status": tool("/status/{code}"),
        "memory": tool("/memory", {"read": "#seen", "as": "seen"}),
        "redirect": tool("/away"),
        "link": tool("/link", {"click": "a"}, {"wait": "#never"}, **READ),
        "leak": tool("/leaky", *leak, {"read": "p, button", "as": "ambiguous"}, **READ),
        "listed_leak": tool("/leaky", *leak, hosts=[site.host, other.host], **READ),
        "down": {"hosts": [unserved], "steps": [{"open": f"http://{unserved}/"}, *REFUND]},
    }


async def call(center, skill, **arguments):
    ids = dict.fromkeys(("message_id", "context_id", "trace_id", "source_agent_id", "idempotency_key"), "test")
    envelope = Envelope(**ids, target_agent_id="agent", skill=skill, payload=arguments, ttl=200)
    services = center.runtime.runner.services
    offer = next(offer for offer in services.registry().offers if offer.name == skill)
    return await services.dispatcher.call(offer, envelope, Scope(lambda *event: None, None, None))


def descendants():
    """The command of each live process under this one, by its id."""
    listing = subprocess.run(["ps", "-eww", "-o", "pid=,ppid=,stat=,args="], capture_output=True, text=True).stdout
    rows = [row for line in listing.splitlines() if not (row := line.split(None, 3))[2].startswith("Z")]
    found = {os.getpid(): ""}
    while more := {int(pid): args for pid, parent, _, args in rows if int(parent) in found and int(pid) not in found}:
        found |= more
    return found


def browsers():
    return [pid for pid, args in descendants().items() if "--remote-debugging-pipe" in args and "--type=" not in args]


def drivers():
    return [pid for pid, args in descendants().items() if "run-driver" in args]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def started(tmp_path_factory):
    if not find_chromium():
        pytest.skip("Chromium is not installed; run `make services`")
    site, other, root = web.Site(), web.Site(), tmp_path_factory.mktemp("portal")
    with socket.socket() as unserved, socket.socket(type=socket.SOCK_DGRAM) as udp:
        for each in (unserved, udp):
            each.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        site.other, site.udp = other.host, f"127.0.0.1:{udp.getsockname()[1]}"
        async with write_project(root, tools_of(site, other, f"127.0.0.1:{unserved.getsockname()[1]}")) as center:
            yield SimpleNamespace(center=center, site=site, other=other, udp=udp, root=root)
    site.stop()
    other.stop()


@pytest.fixture
def portal(started):
    started.site.reset()
    started.other.reset()
    started.call = lambda skill, **arguments: call(started.center, skill, **arguments)
    return started


async def test_steps_sign_in_read_and_save_a_screenshot(portal):
    output = dict((await portal.call("state", order="A10")).output)
    image = Path(output.pop("before"))
    assert output == {
        "hello": f"Hello {web.USER}, your password is [secret]",
        "state": "Shipped",
        "link": "/orders/1",
        "orders": portal.site.orders,
    }
    assert image.parent == portal.root / ".reach/screenshots"
    assert image.read_bytes().startswith(b"\x89PNG")


async def test_a_tool_that_clicks_or_fills_is_a_write_and_waits_for_approval(portal):
    effects = {skill.name: skill.effect for skill in portal.center.agents[0].skills}
    assert [effects[name] for name in ("refund", "misfilled", "state", "echo")] == ["write", "write", "read", "read"]
    step = {"step_id": 1, "skill": "refund", "params": {"order": "A1"}}
    waiting = await portal.center.run({"goal": "refund", "steps": [step]})
    assert (waiting.status, portal.site.connections) == ("needs_approval", 0)
    assert list((await portal.center.approve(waiting.run_id)).outputs.values()) == [{"said": "Done"}]
    assert portal.site.posts == [{"row": "0"}]


@pytest.mark.parametrize("order", ["drop", "fail"])
async def test_a_fault_after_a_writes_click_leaves_it_unknown_and_sent_once(portal, order):
    assert (await portal.call("refund", order=order)).status == "unknown_outcome"
    assert len(portal.site.posts) == 1


async def test_a_fault_before_a_writes_click_is_a_plain_failure(portal):
    down = await portal.call("down", order="A1")
    assert (down.status, down.fault) == ("failed", "unsent")
    assert "step 1 (open): cannot connect to 127.0.0.1" in down.message
    vague = await portal.call("vague_refund")
    assert (vague.status, vague.fault) == ("failed", "request")
    assert "step 7 (click button): several elements match" in vague.message
    absent = await portal.call("hasty_refund", order="A")
    assert (absent.status, absent.fault) == ("failed", "timeout")
    assert "/refund" not in portal.site.paths


async def test_a_login_appears_in_no_message(portal):
    message = (await portal.call("misfilled")).message
    assert "step 2 (fill h1): Element is not an <input>" in message
    assert web.PASSWORD not in message


async def test_a_pages_status_keeps_its_meaning(portal):
    replies = [await portal.call("status", code=code) for code in (404, 403, 503)]
    assert [(reply.status, reply.fault) for reply in replies] == [
        ("not_found", None),
        ("failed", "request"),
        ("failed", "passing"),
    ]
    assert portal.site.paths == ["/status/404", "/status/403", "/status/503", "/status/503"]


async def test_text_over_the_cap_is_refused(portal):
    assert "over 2000 bytes" in (await portal.call("echo", text="x" * 1500)).message


@pytest.mark.parametrize("tool", ["redirect", "link"])
async def test_a_page_that_leads_to_another_host_fails_without_reaching_it(portal, tool):
    reply = await portal.call(tool)
    assert f"the page led to {portal.other.host}, which is not in `hosts`" in reply.message
    assert portal.other.connections == 0


async def test_nothing_in_a_page_reaches_a_host_until_it_is_listed(portal):
    message = (await portal.call("leak")).message
    assert "step 4" in message
    assert f"not in `hosts`, so not loaded: {portal.other.host}" in message
    assert portal.other.connections == 0
    with pytest.raises(BlockingIOError):
        portal.udp.recv(1)
    assert (await portal.call("listed_leak")).status == "ok"
    assert {f"/{way}" for way in web.WAYS} <= set(portal.other.paths)


async def test_calls_share_a_browser_and_nothing_that_a_page_stores(portal):
    replies = [await portal.call("memory"), *await asyncio.gather(portal.call("memory"), portal.call("memory"))]
    assert [reply.output for reply in replies] == [{"seen": "."}] * 3
    assert len(browsers()) == 1


async def test_an_argument_stays_text_in_a_url_a_field_and_a_choice_of_element(portal):
    loop = asyncio.get_running_loop()
    pieces = [
        '"',
        "'",
        "../",
        "\n",
        "{{7*7}}",
        "{kind}",
        "=1+1",
        "\\",
        "#",
        "?",
        "&",
        "@",
        " >> ",
        "]",
        "<b>",
        "书",
        "%2e",
    ]

    def ask(skill, **arguments):
        return asyncio.run_coroutine_threadsafe(portal.call(skill, **arguments), loop).result()

    @settings(max_examples=3)
    @given(st.lists(st.sampled_from(pieces), min_size=4).map("".join).filter(str.strip))
    @example("".join(pieces))
    def check(text):
        assert json.loads(ask("echo", text=text).output["seen"]) == [[text, "end"], [["q", text]]]
        portal.site.orders = ["A1", text, f"{text}0"]
        assert ask("link_of", order=text).output == {"link": "/orders/1"}
        line = text.replace("\n", "")
        assert ask("note", title=line, body=text, kind="Urgent").status == "ok"
        assert portal.site.posts[-1] == {"title": line, "body": text.replace("\n", "\r\n"), "kind": "u"}

    await asyncio.to_thread(check)


async def test_a_value_that_a_browser_would_act_on_is_refused(portal):
    replies = [await portal.call("echo", text=".."), await portal.call("note", title="\n", body="", kind="Plain")]
    assert [(reply.status, reply.fault) for reply in replies] == [("failed", "request")] * 2
    assert portal.site.paths == ["/note"]


@pytest.mark.parametrize("victims", [browsers, drivers])
async def test_a_browser_that_dies_leaves_a_write_unknown_and_is_launched_again(portal, victims):
    write = asyncio.create_task(portal.call("refund", order="hang"))
    await until(lambda: portal.site.posts)
    (old,) = browsers()
    os.kill(*victims(), signal.SIGKILL)
    reply = await write
    assert (reply.status, reply.fault) == ("unknown_outcome", "passing")
    assert (await portal.call("refund", order="A1")).status == "ok"
    assert portal.site.posts == [{"row": "4"}, {"row": "0"}]
    assert old not in browsers()


async def test_closing_leaves_no_browser_even_during_a_call(portal):
    write = asyncio.create_task(portal.call("refund", order="hang"))
    await until(lambda: portal.site.posts)
    await portal.center.close()
    assert browsers() == drivers() == []
    assert (await write).status == "unknown_outcome"
    await portal.center.start()


OPEN = {"open": "https://portal.example/"}


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"hosts": ["other.example"]}, "hosts: a step opens portal.example"),
        ({"hosts": ["*.portal.example", "portal.example:8443"]}, "hosts: a step opens portal.example"),
        ({"hosts": ["https://portal.example"]}, "entry 1 is not a host"),
        ({"steps": [{"open": "https://{shop}.example/"}]}, "may not choose the host"),
        ({"steps": [{"open": "file:///notes.txt"}]}, "write a full URL"),
        ({"steps": [OPEN, {"wait": "#row-{order}"}]}, "cannot be part of a selector"),
        ({"steps": [OPEN, {"wait": "a", "click": "a"}]}, "exactly one of"),
        ({"steps": [OPEN, {"read": "a"}]}, "needs `as`"),
        ({"steps": [OPEN, {"wait": "a", "value": "b"}]}, "`value` does not go with `wait`"),
        ({"steps": [{"wait": "a"}]}, "first step must be `open`"),
        ({"steps": [OPEN, {"click": "a"}, {"screenshot": "s"}]}, "add a `wait` or `read`"),
        ({"steps": [OPEN, *SIGN_IN], **READ}, "credential: is required"),
        ({"steps": [OPEN, *SIGN_IN], "credential": "token", **READ}, "has no `password`"),
        ({"input_schema": {"order": "string"}}, "no step uses 'order'"),
        ({"output_schema": {"state": "string"}}, "no step gives 'state'"),
        ({"chromium": "bin/absent"}, "bin/absent was not found"),
    ],
)
async def test_a_faulty_file_is_refused_as_it_loads(tmp_path, fields, fault):
    with pytest.raises(ConfigError, match=fault):
        write_project(tmp_path, {"probe": {"hosts": ["portal.example"], "steps": [OPEN]} | fields})


async def test_a_missing_playwright_names_its_extra_or_skips_an_optional_agent(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    tools = {"probe": {"hosts": ["portal.example"], "steps": [OPEN]}}
    with pytest.raises(ConfigError, match=r'pip install "\.\[browser\]"'):
        write_project(tmp_path, tools)
    assert "is skipped" in write_project(tmp_path, tools, optional=True).notices[0]


async def test_a_program_that_is_no_browser_fails_a_write_unsent(tmp_path, portal):
    tool = {"hosts": [portal.site.host], "steps": [{"open": portal.site.url}, *REFUND], "chromium": "false"}
    async with write_project(tmp_path, {"probe": tool}) as center:
        reply = await call(center, "probe", order="A1")
    assert (reply.status, reply.fault) == ("failed", "unsent")
    assert "false did not start" in reply.message

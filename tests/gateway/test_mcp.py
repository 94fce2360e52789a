import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach import ReachCenter
from agent_reach.contracts.envelope import Envelope
from agent_reach.contracts.scope import Scope
from agent_reach.errors import ConfigError

SERVER = str(Path(__file__).with_name("mcp_server.py"))
KEY = "sk-library-0123456789"
READ = {"effect": "read"}
PATIENT = {"policy": {"backoff_ms": 1}, "limits": {"tool_timeout_s": 50}}


def exists(pid):
    """A zombie counts, unless it is an orphan, which is not ours to reap."""
    found = subprocess.run(["ps", "-o", "stat=,ppid=", "-p", str(pid)], capture_output=True, text=True).stdout.split()
    return bool(found) and (not found[0].startswith("Z") or int(found[1]) == os.getpid())


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


class Library:
    """A project with one agent, whose server is `mcp_server.py`."""

    def __init__(self, root):
        self.root, self.log, self.center, self.processes = root, root / "log", None, []
        self.child = {"command": sys.executable, "args": [SERVER, str(self.log)], "env": {"LIBRARY_KEY": KEY}}

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(json.dumps(content))

    def load(self, mcp, settings=None, **agent):
        self.write("config/settings.json", PATIENT | (settings or {}))
        self.write("agents/library.json", {"agent_id": "library", "mcp": mcp, **agent})
        self.center = ReachCenter.from_project(self.root)
        return self.center

    async def start(self, tools=None, url=None, settings=None, **mcp):
        mcp = ({"url": url} if url else self.child) | mcp | ({"tools": tools} if tools else {})
        await self.load(mcp, settings).start()
        return {skill.name: skill for skill in self.center.agents[0].skills}

    def serve(self, kind="", port=0):
        command = [sys.executable, SERVER, str(self.log), "http", str(port), kind]
        self.processes.append(process := subprocess.Popen(command, stdout=subprocess.PIPE))
        with process.stdout:
            self.port = int(process.stdout.readline())
        return f"http://127.0.0.1:{self.port}/mcp"

    async def call(self, skill, **arguments):
        ids = dict.fromkeys(("message_id", "context_id", "trace_id", "source_agent_id"), "test")
        envelope = Envelope(
            **ids, target_agent_id="library", skill=skill, payload=arguments, ttl=100, idempotency_key="key-1"
        )
        services = self.center.runtime.runner.services
        offer = next(offer for offer in services.registry().offers if offer.name == skill)
        return await services.dispatcher.call(offer, envelope, Scope(lambda *event: None, None, None))

    def events(self, kind):
        return [event for event in map(json.loads, self.log.read_text().splitlines()) if event["event"] == kind]

    @property
    def pids(self):
        return [event["pid"] for event in self.events("started")]


@pytest.fixture
async def library(tmp_path):
    yield (made := Library(tmp_path))
    if made.center:
        await made.center.close()
    for process in made.processes:
        process.kill()
        process.wait()


def plan(skill, **params):
    return {"goal": skill, "steps": [{"step_id": 1, "skill": skill, "params": params}]}


async def test_every_page_of_tools_becomes_skills_that_write_whatever_the_server_hints(library):
    skills = await library.start()
    assert len(skills) == 13
    assert {(skill.effect, skill.idempotent) for skill in skills.values()} == {("write", False)}
    book = skills["find_book"]
    assert book.description == "Find the shelf of a book."
    assert book.input_schema["required"] == ["book_id"]
    assert book.input_schema["properties"]["branch"]["enum"] == ["east", "west", None]
    assert book.output_schema["properties"]["author"]["properties"]["name"]["type"] == "string"

    waiting = await library.center.run(plan("find_book", book_id="B7"))
    assert (waiting.status, library.events("call")) == ("needs_approval", [])
    done = await library.center.approve(waiting.run_id)
    assert list(done.outputs.values()) == [{"shelf": "main-7", "author": {"name": "Lu Xun"}}]
    assert [bool(call["key"]) for call in library.events("call")] == [True]
    assert library.events("call")[0]["parent"].startswith(f"00-{done.trace_id}-")


async def test_a_servers_schema_cannot_read_the_projects_files(library):
    (library.root / "members.csv").write_text("name\nAlice\n")
    skills = await library.start()
    assert skills["nosy"].input_schema["properties"]["value"] == {"type": "string", "examples": ["a"]}
    assert "far" not in skills
    assert ["mcp.tools.far" in notice and "is not fetched" in notice for notice in library.center.notices] == [True]


async def test_the_project_picks_tools_and_sets_their_fields(library):
    (library.root / "books.csv").write_text("id,title\nB42,Wild Grass\n")
    book = READ | {
        "name": "shelf_of",
        "examples": ["which shelf is book B1 on"],
        "input_schema": {"book_id": {"values_from": {"file": "books.csv"}}},
        "answer": "It is on {{ shelf }}.",
    }
    assert list(await library.start({"find_book": book, "echo": None})) == ["shelf_of", "echo"]
    result = await library.center.route("which shelf is Wild Grass on")
    assert (result.status, result.final_answer) == ("done", "It is on main-42.")
    assert "invalid arguments" in (await library.call("shelf_of", book_id="42")).message


async def test_names_that_the_server_lacks_stop_the_start_and_leave_no_child(library):
    tools = {"find_books": None, "echo": {"input_schema": {"txt": "string"}}, "say": {"name": "hang"}, "hang": None}
    with pytest.raises(ConfigError) as raised:
        await library.start(tools)
    for part in ("did you mean 'find_book'", "did you mean 'text'", "'hang' is offered 2 times"):
        assert part in str(raised.value)
    assert not exists(library.pids[0])


@pytest.mark.parametrize(
    ("mcp", "fault"),
    [
        ({}, "either the `command`"),
        ({"command": "x", "url": "http://127.0.0.1/"}, "either the `command`"),
        ({"url": "http://127.0.0.1/", "env": {"A": "b"}}, "`env` does not go with `url`"),
        ({"url": "127.0.0.1/mcp"}, "mcp.url: write a full URL"),
        ({"url": "http://127.0.0.1/", "auth": {"type": "bearer", "as_user": True}}, "cannot act as one of them"),
        ({"command": "x", "cwd": "nowhere"}, "mcp.cwd: there is no folder"),
        ({"command": "x", "tools": {"a": {"efect": "read"}}}, "mcp.tools.a: unknown key 'efect'"),
        ({"command": "x", "tools": {"a": {"action": "lend"}}}, "'lend' is not in `allowed_actions`"),
    ],
)
def test_a_faulty_file_is_refused_as_it_loads(library, mcp, fault):
    with pytest.raises(ConfigError, match=fault):
        library.load(mcp, allowed_actions=[])


def test_a_missing_sdk_names_its_extra_or_skips_an_optional_agent(library, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[mcp\]"'):
        library.load(library.child)
    assert "is skipped" in library.load(library.child, optional=True).notices[0]


def python(code, **more):
    return {"command": sys.executable, "args": ["-c", code], "env": {"LIBRARY_KEY": KEY}, **more}


@pytest.mark.parametrize(
    ("mcp", "cause"),
    [
        ({"command": "./absent"}, "the command was not found"),
        (python("import os; exit('bad key ' + os.environ['LIBRARY_KEY'])"), "code 1, after printing: bad key [secret]"),
        (python("import sys; sys.stdin.read()", start_timeout_ms=300), "did not list its tools within 0.3 s"),
        (python("while True: print('x' * 65536, end='')"), "a reply is over 10000000 bytes"),
    ],
)
async def test_a_server_that_does_not_start_is_an_error_or_a_notice(library, mcp, cause):
    with pytest.raises(ConfigError, match=r"agents/library\.json: mcp: cannot reach the MCP server") as raised:
        await library.load(mcp).start()
    assert cause in str(raised.value)
    await library.load(mcp, optional=True).start()
    assert library.center.agents == []
    assert [cause in notice for notice in library.center.notices] == [True]


@pytest.mark.parametrize(("listens", "cause"), [(False, "cannot connect"), (True, "did not list its tools")])
async def test_a_url_that_refuses_or_stays_silent_does_not_hang_the_start(library, listens, cause):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        with pytest.raises(ConfigError, match=cause):
            await library.start(
                url=f"http://127.0.0.1:{ours.getsockname()[1]}/mcp", start_timeout_ms=500 if listens else 30_000
            )


async def test_a_child_gets_a_minimal_environment_whose_values_no_message_holds(library, monkeypatch):
    monkeypatch.setenv("REACH_API_TOKEN", "not for children")
    (library.root / "work").mkdir()
    await library.start(cwd="work", env={"LIBRARY_KEY": KEY, "PAGE_SIZE": 20})
    output = (await library.call("environment")).output
    inherited = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}
    assert {k: v for k, v in output["env"].items() if k not in inherited} == {
        "LIBRARY_KEY": "[secret]",
        "PAGE_SIZE": "20",
    }
    assert output["cwd"] == str(library.root / "work")
    refusal = await library.call("refuse")
    assert (refusal.status, refusal.fault) == ("failed", "request")
    assert "the key [secret] may not" in refusal.message


async def test_each_kind_of_result_has_its_output(library):
    await library.start()

    async def said(*blocks, **more):
        content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        return (await library.call("say", result={"content": content, **more})).output

    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    assert await said() == {}
    assert await said("one", "2") == {"text": "one\n2"}
    assert await said('{"a": 1}') == {"a": 1}
    assert await said('{"a": 1}', '{"a": 2}') == {"items": [{"a": 1}, {"a": 2}]}
    assert await said("prose", structuredContent={"a": 1}) == {"a": 1}
    assert await said(structuredContent=[1]) == {"items": [1]}
    assert await said({"type": "resource", "resource": {"uri": "note://1", "text": "a note"}}) == {"text": "a note"}
    assert await said("see", image) == {"text": "see", "attachments": [{"type": "image", "mime_type": "image/png"}]}
    assert [(await library.call(name)).status for name in ("invalid", "crash")] == ["failed", "unknown_outcome"]


async def test_a_write_whose_server_dies_is_unknown_and_not_replayed_and_the_next_call_reconnects(library):
    await library.start()
    grandchild = (await library.call("spawn")).output["result"]
    waiting = await library.center.run(plan("die"))
    result = await library.center.approve(waiting.run_id)
    assert result.status == "unknown_outcome"
    trace = " ".join(event.model_dump_json() for event in await library.center.events(result.run_id))
    assert "the server got signal 9, after printing: out of memory at [secret]" in trace  # and so no time-out
    assert KEY not in trace
    assert not exists(library.pids[0])
    await until(lambda: not exists(grandchild))

    assert (await library.call("echo", text="again")).output == {"text": "again"}
    assert (len(library.pids), len(library.events("worked"))) == (2, 1)


async def test_a_read_whose_server_dies_is_retried_on_a_new_one(library):
    await library.start({"die": READ})
    assert (await library.call("die")).output == {"result": "survived"}


async def test_writes_after_an_idle_servers_death_share_one_new_server(library):
    await library.start()
    os.kill(library.pids[0], signal.SIGKILL)
    await until(lambda: not exists(library.pids[0]))
    await asyncio.sleep(0.1)
    replies = await asyncio.gather(*(library.call("echo", text=str(n)) for n in range(20)))
    assert [reply.output for reply in replies] == [{"text": str(n)} for n in range(20)]
    assert len(library.pids) == 2


@pytest.mark.parametrize("kind", ["stdio", "sse", "legacy"])
async def test_a_hung_call_is_cancelled_at_the_server(library, kind):
    await library.start({"hang": {"timeout_ms": 1500}, "echo": None}, None if kind == "stdio" else library.serve(kind))
    reply = await library.call("hang")
    assert (reply.status, reply.fault) == ("unknown_outcome", "timeout")
    await until(lambda: library.events("cancelled"))
    assert (await library.call("echo", text="hi")).status == "ok"
    assert len(library.pids) == 1


async def test_a_server_that_answers_nothing_is_replaced(library):
    await library.start({"freeze": {"timeout_ms": 500}, "echo": None})
    assert (await library.call("freeze")).status == "unknown_outcome"
    await until(lambda: not exists(library.pids[0]))
    assert (await library.call("echo", text="hi")).status == "ok"


async def test_closing_leaves_no_process_even_during_a_call(library):
    await library.start()
    grandchild = (await library.call("spawn")).output["result"]
    call = asyncio.create_task(library.call("freeze"))
    await until(lambda: len(library.events("call")) == 2)
    await library.center.close()
    assert not exists(library.pids[0])
    assert (await call).status == "unknown_outcome"
    await until(lambda: not exists(grandchild))


@pytest.mark.parametrize("kind", ["stdio", "sse", "json"])
async def test_a_reply_over_the_cap_fails_once_and_the_next_call_works(library, kind):
    limits = {"limits": {"http_reply_bytes": 100_000, "tool_timeout_s": 50}}
    await library.start({"flood": READ}, None if kind == "stdio" else library.serve(kind), limits)
    reply = await library.call("flood", size=3_000_000)
    assert (reply.status, len(library.events("call"))) == ("failed", 1)
    assert "over 100000 bytes" in reply.message
    assert (await library.call("flood", size=3)).output == {"text": "xxx"}


@pytest.mark.parametrize("kind", ["sse", "legacy"])
async def test_an_http_server_that_dies_leaves_a_write_unknown_and_is_reached_when_it_is_back(library, kind):
    await library.start(url=library.serve(kind))
    assert (await library.call("die")).status == "unknown_outcome"
    library.processes[0].wait()
    down = await library.call("echo", text="hi")
    assert (down.status, down.fault) == ("failed", "unsent")
    library.serve(kind, library.port)
    assert (await library.call("echo", text="hi")).output == {"text": "hi"}
    assert [call["name"] for call in library.events("call")] == ["die", "echo"]


async def test_http_carries_the_credential_and_its_statuses_keep_their_meaning(library):
    url, auth = library.serve(), {"type": "bearer", "credential": "library"}
    library.write("rules.json", {"token": KEY})
    with pytest.raises(ConfigError, match="HTTP 401; check `auth`"):
        await library.start(url=url, auth=auth, settings={"credentials": {"library": "wrong"}})
    await library.start(url=url, auth=auth, settings={"credentials": {"library": KEY}})
    assert (await library.call("echo", text=f"sent {KEY}")).output == {"text": "sent [secret]"}
    for status, meaning in {
        403: ("failed", "request"),
        503: ("failed", "passing"),
        500: ("unknown_outcome", None),
    }.items():
        library.write("rules.json", {"status": status})
        reply = await library.call("echo", text="hi")
        assert (reply.status, reply.fault) == meaning


async def test_an_oauth_token_that_is_refused_is_renewed_once_for_all_calls(library):
    issued = []

    class Tokens(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            issued.append(f"token-{len(issued)}")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": issued[-1], "token_type": "Bearer"}).encode())

    with HTTPServer(("127.0.0.1", 0), Tokens) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        client = {"token_url": f"http://127.0.0.1:{server.server_port}/", "client_id": "a", "client_secret": "secret-b"}
        library.write("rules.json", {"token": "token-0"})
        await library.start(
            url=library.serve(), auth={"type": "oauth2", "credential": "c"}, settings={"credentials": {"c": client}}
        )
        library.write("rules.json", {"token": "token-1"})
        replies = await asyncio.gather(*(library.call("echo", text="hi") for _ in range(10)))
        server.shutdown()
    assert ({reply.status for reply in replies}, len(issued), len(library.events("call"))) == ({"ok"}, 2, 10)


@pytest.mark.parametrize("kind", ["stdio", "sse"])
async def test_an_argument_stays_text(library, kind):
    await library.start(["echo"], None if kind == "stdio" else library.serve())
    loop = asyncio.get_running_loop()
    pieces = st.sampled_from(['"', "'", "../", "\n", "\r\n", "\u2028", "{{7*7}}", "=1+1", "\\", "\0", "$(id)", "书"])

    @settings(max_examples=40)
    @given(st.lists(pieces | st.text(max_size=3), max_size=6).map("".join))
    def check(text):
        assert asyncio.run_coroutine_threadsafe(library.call("echo", text=text), loop).result().output == {"text": text}

    await asyncio.to_thread(check)

"""Every Python block is run. `print(…)  # text` promises a line of its output.

A block may use `await` and the names that `agent_reach` exports. Whatever else its page takes for granted is set up
by that page's fixture, which gives those names, and real addresses for the page's own.
"""

import ast
import asyncio
import inspect
import re
import shutil
from contextlib import redirect_stdout
from io import StringIO

import pytest
from langgraph.graph import START, MessagesState, StateGraph

import agent_reach
from agent_reach import ReachCenter
from agent_reach.cli.setup import EXAMPLE
from manual.pages import Block, pages
from tests.checks.papers import record
from tests.server.conftest import start_server  # noqa: F401

ONLY_IMPORTS_RUN = {
    ("docs/rabbitmq.md", "attached("): "RabbitMQ is slow to start; tests/server/broker calls it on a real one",
}
SETTINGS = {
    "docs/clients.md": "a_server",
    "docs/coder.md": "a_result_with_a_file",
    "docs/compliance.md": "a_record_and_its_rules",
    "docs/frameworks.md": "other_frameworks",
    "docs/tools/credentials.md": "a_users_token",
}
BLOCKS = [block for page in pages() for block in page.blocks("python", "py")]
TOKEN = "a-token-for-the-manuals-examples"


@pytest.fixture
async def a_server(start_server, my_shop, monkeypatch):  # noqa: F811
    monkeypatch.setenv("REACH_API_TOKEN", TOKEN)
    running = await start_server(ReachCenter.from_project(my_shop))
    return {"TOKEN": TOKEN}, {"http://127.0.0.1:8000": running.url}


@pytest.fixture
async def other_frameworks(a_server, center):
    names, addresses = a_server
    graph = StateGraph(MessagesState).add_node("suggest", lambda _: {"messages": [("ai", "Lisbon")]})
    names |= {"center": center, "graph": graph.add_edge(START, "suggest").compile()}
    yield names, {"https://weather.example.com": addresses["http://127.0.0.1:8000"]}
    assert (await center.route("Where should I go in May?")).final_answer == "Lisbon"


@pytest.fixture
async def a_result_with_a_file(center, offer, folder):
    async def draw(context, _):
        await context["reach"].attach("chart.csv", b"1,2", "text/csv")
        return {"answer": "drawn"}

    await offer("draw", draw, effect="read")
    yield {"center": center, "result": await center.run({"steps": [{"step_id": 1, "skill": "draw"}]})}, {}
    assert (folder / "chart.csv").read_bytes() == b"1,2"


@pytest.fixture
def a_record_and_its_rules(center, folder):
    record(folder / "record.pdf", ["Batch number: B2026001"])
    (folder / "rules.txt").write_text("1. The record shall state the batch number.")
    return {"center": center}, {}


@pytest.fixture
def a_users_token():
    return {"access_token": TOKEN}, {}


@pytest.fixture
def my_shop(folder):
    return shutil.copytree(EXAMPLE, folder / "my-shop")


@pytest.fixture
def setting(request, block, my_shop):
    return request.getfixturevalue(SETTINGS[block.page]) if block.page in SETTINGS else ({}, {})


async def run(block, names, addresses):
    source = block.text
    for written, real in addresses.items():
        source = source.replace(written, real)
    tree = ast.parse("\n" * block.line + source)
    if any(block.page == page and sign in source for page, sign in ONLY_IMPORTS_RUN):
        tree.body = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    code = compile(tree, block.page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    scope = {"__name__": "__main__"} | {name: getattr(agent_reach, name) for name in agent_reach.__all__} | names
    # A plain script may start a loop of its own, or call a server that runs on this one.
    with redirect_stdout(output := StringIO()):
        await (eval(code, scope) if code.co_flags & inspect.CO_COROUTINE else asyncio.to_thread(exec, code, scope))
    printed = iter(output.getvalue().splitlines())
    for promise in re.findall(r"print\(.*\)  # (.*)", source):
        whole = ".*".join(map(re.escape, promise.split("…")))
        assert any(re.fullmatch(whole, line) for line in printed), f"{block} did not print {promise!r}"


@pytest.mark.parametrize("block", BLOCKS, ids=str)
async def test_a_block_runs_and_prints_what_it_promises(block, setting):
    await run(block, *setting)


async def test_a_broken_promise_fails():
    with pytest.raises(AssertionError, match="did not print '3'"):
        await run(Block("docs/new.md", 1, "python", "print(1 + 1)  # 3"), {}, {})


def test_every_exception_is_still_needed():
    assert all(any(one.page == page and sign in one.text for one in BLOCKS) for page, sign in ONLY_IMPORTS_RUN)
    assert SETTINGS.keys() <= {block.page for block in BLOCKS}

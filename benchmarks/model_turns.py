"""The CPU of a ReAct turn, beside LangChain's `create_agent`, each through its own OpenAI client.

Both run the shop's support agent, with the same prompt and connectors, against this module run as a mock server in
another process. The figure is a whole run's process time over its turns, so ours has its masking and stored trace.
"""

import asyncio
import json
import shutil
import sys
import time
from contextlib import asynccontextmanager
from functools import partial

from agent_reach import ReachCenter
from agent_reach.cli.setup import EXAMPLE
from benchmarks.figure import ratio

ORDERS = ("T10075", "T10076", "T10077", "T10078", "T10079")
TURNS = len(ORDERS) + 1
TASK = f"Which of these orders were late? {', '.join(ORDERS)}"
ANSWER = "T10076 was 1 day late, and T10078 was 5 days late."
ROUNDS = 40
WARM_UP = 5
REST_S = 0.03
"""Counted with the run before it, so that work put off until after the answer is paid for."""


async def compare(folder):
    shutil.copytree(EXAMPLE, folder)
    async with mock_server() as url:
        return [await streaming_or_not(folder, url, stream) for stream in (True, False)]


async def streaming_or_not(folder, url, stream):
    llm = {"model": "mock", "base_url": url, "api_key": "none", "stream": stream}
    async with ReachCenter.from_project(folder, llm=llm, limits={"cache_s": 0}) as center:
        sides = {partial(ours, center): [], langchain(center, folder, url, stream): []}
        for _ in range(WARM_UP + ROUNDS):
            for answer, costs in sides.items():
                started = time.process_time()
                assert await answer() == ANSWER
                await asyncio.sleep(REST_S)
                costs.append((time.process_time() - started) / TURNS)
    name = f"CPU of a ReAct turn, {'streamed' if stream else 'not streamed'}, ours / LangChain"
    return ratio(name, *(costs[WARM_UP:] for costs in sides.values()), most=1)


async def ours(center):
    result = await center.run({"goal": TASK, "steps": [{"step_id": 1, "skill": "ask_support_agent"}]})
    assert result.model_calls == TURNS, result.final_answer
    return result.final_answer


def langchain(center, folder, url, stream):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    from benchmarks.model_peer import as_tool, sent

    def wrapped(tool):
        async def run(**arguments):
            return json.dumps(await sent(tool, arguments), ensure_ascii=False)

        return as_tool(tool, run)

    tools = next(node.handler.tools for node in center.agents if node.agent_id == "support_agent")
    prompt = center.model().instructions("react", role=(folder / "templates/support.md").read_text(encoding="utf-8"))
    model = ChatOpenAI(model="mock", base_url=url, api_key="none", streaming=stream)
    agent = create_agent(model, [wrapped(tool) for tool in tools.values()], system_prompt=prompt)

    async def answer():
        return (await agent.ainvoke({"messages": [{"role": "user", "content": TASK}]}))["messages"][-1].content

    return answer


@asynccontextmanager
async def mock_server():
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", __name__, **pipes)
    try:
        yield (await process.stdout.readline()).decode().strip()
    finally:
        process.stdin.close()
        await process.wait()


def serve():
    from tests.llm.server import ModelServer, Say

    def reply(body):
        told = [message["content"] for message in body["messages"] if message["role"] == "tool"]
        if not all("days_late" in text for text in told):
            return Say(f"A tool failed: {told}")
        return Say(calls=[("order_delay", {"order_id": ORDERS[len(told)]})]) if len(told) < len(ORDERS) else Say(ANSWER)

    with ModelServer(reply) as server:
        print(server.url, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    serve()

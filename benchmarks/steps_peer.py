"""The same chain and fan on LangGraph and on bare DBOS.

A process can have one DBOS, so the bare one is this module run as a program: it reads a shape, and prints its seconds.
"""

import asyncio
import operator
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, TypedDict

SHAPES = {"chain": 10, "fan": 20}


class State(TypedDict):
    count: Annotated[int, operator.add]


def langgraph(shape, checkpointer=None):
    from langgraph.graph import START, StateGraph

    async def node(state):
        return {"count": 1}

    builder = StateGraph(State)
    for number in range(SHAPES[shape]):
        builder.add_node(f"step_{number}", node)
        builder.add_edge(f"step_{number - 1}" if number and shape == "chain" else START, f"step_{number}")
    graph = builder.compile(checkpointer=checkpointer)

    async def seconds():
        config = {"configurable": {"thread_id": str(time.time_ns())}}
        options = {"config": config, "durability": "sync"} if checkpointer else {}
        started = time.perf_counter()
        state = await graph.ainvoke({"count": 0}, **options)
        assert state["count"] == SHAPES[shape]
        return time.perf_counter() - started

    return seconds


@asynccontextmanager
async def bare_dbos(path):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", __name__, path, **pipes)

    async def seconds(shape):
        process.stdin.write(f"{shape}\n".encode())
        return float(await process.stdout.readline())

    try:
        yield seconds
    finally:
        process.stdin.close()
        await process.wait()


def serve(path):
    from dbos import DBOS

    from agent_reach.execution.journal import Place
    from agent_reach.execution.workflows import config_for

    @DBOS.step()
    async def step(count):
        return count + 1

    @DBOS.workflow()
    async def workflow(shape):
        if shape == "fan":
            return sum(await asyncio.gather(*(step(0) for _ in range(SHAPES[shape]))))
        count = 0
        for _ in range(SHAPES[shape]):
            count = await step(count)
        return count

    async def answer():
        for shape in map(str.strip, sys.stdin):
            started = time.perf_counter()
            assert await workflow(shape) == SHAPES[shape]
            print(time.perf_counter() - started, flush=True)

    Path(path).mkdir()
    DBOS(config=config_for(Place(Path(path))))
    DBOS.launch()
    asyncio.run(answer())
    DBOS.destroy()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))

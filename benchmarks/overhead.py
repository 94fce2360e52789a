"""What the runtime adds to a request, an import and a fan of steps, and the memory that it needs."""

import asyncio
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.cli.setup import EXAMPLE
from agent_reach.embedding.encoders import load_encoders
from benchmarks.figure import Figure, ratio
from benchmarks.usage import peak_bytes

ROUNDS = 300
REQUESTS = {"Chinese": "帮我查一下订单T{}现在到哪了", "English": "Where is order T{} at the moment?"}


def measure():
    yield memory()
    yield from asyncio.run(one_step())
    yield imports()
    yield asyncio.run(fan())


async def one_step():
    """A whole request to the example shop: routing, arguments, SQL, answer, masked trace and its commit."""
    figures, encoders = [], load_encoders(None)
    with tempfile.TemporaryDirectory() as scratch:
        async with ReachCenter.from_project(shutil.copytree(EXAMPLE, Path(scratch, "shop"))) as center:
            for language, template in REQUESTS.items():
                bare, whole = [], []
                for number in range(ROUNDS):
                    # No text repeats, so that no cache can help.
                    text = template.format(10075 + number % 12) + " " * (number // 12)
                    started = time.perf_counter()
                    encoders.encode(text)
                    encoded = time.perf_counter()
                    result = await center.route(text)
                    whole.append(time.perf_counter() - encoded)
                    bare.append(encoded - started)
                    assert result.outputs, result.final_answer
                name = f"one-step request / bare encoding, {language}"
                figures.append(ratio(name, whole, bare, most=2))
    return figures


def imports():
    """In a fresh process, with bytecode cached for both."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def seconds(module):
        code = f"import time; started = time.perf_counter(); import {module}; print(time.perf_counter() - started)"
        return float(subprocess.check_output([sys.executable, "-c", code], env=environment))

    ours, theirs = zip(*((seconds("agent_reach"), seconds("langgraph.graph")) for _ in range(9)), strict=True)
    return ratio("import agent_reach / import langgraph.graph", ours, theirs, most=1 / 3)


async def fan():
    def wait(context, payload):
        time.sleep(0.2)
        return {}

    async def seconds(count):
        started = time.perf_counter()
        result = await center.run({"steps": [{"step_id": number, "skill": "wait"} for number in range(count)]})
        assert len(result.outputs) == count
        return time.perf_counter() - started

    async with ReachCenter() as center:
        await center.register(AgentNode(agent_id="a", handler=wait, skills=[Skill(name="wait", description="Waits")]))
        ten, one = zip(*[(await seconds(10), await seconds(1)) for _ in range(7)], strict=True)
    return ratio("ten independent 200 ms steps / one", ten, one, most=1.2)


def memory():
    """Taken first, while this process is small."""
    subprocess.run([sys.executable, "-m", "agent_reach", "demo"], check=True, stdout=subprocess.DEVNULL)
    return Figure(
        "peak memory of reach demo, MB", peak_bytes(resource.getrusage(resource.RUSAGE_CHILDREN)) / 1e6, most=800
    )

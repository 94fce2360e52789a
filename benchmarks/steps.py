"""What a step that does nothing costs, in memory and journalled, beside LangGraph and bare DBOS."""

import asyncio
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from agent_reach import AgentNode, ReachCenter, Skill
from benchmarks.figure import Figure, ratio
from benchmarks.steps_peer import SHAPES, bare_dbos, langgraph

ROUNDS = 25
WARM_UP = 3
REST_S = 0.03
"""Between turns. A journal is deleted after its run has answered, and that must not fall into a peer's turn."""
SKILLS = [
    Skill(name="read", description="In memory", effect="read"),
    Skill(name="durable", description="Journalled", effect="read", durable=True),
    Skill(name="write", description="Journalled, with an intent", effect="write"),
]


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        return asyncio.run(compare(Path(scratch)))


async def compare(folder):
    async with (
        ReachCenter(data_dir=folder / "ours", approval="never") as center,
        bare_dbos(folder / "bare") as dbos,
        AsyncSqliteSaver.from_conn_string(str(folder / "langgraph.db")) as checkpointer,
    ):
        await center.register(AgentNode(agent_id="a", handler=count, skills=SKILLS))
        figures = []
        for shape in SHAPES:
            figures += await in_memory(center, shape)
            figures += await journalled(center, shape, partial(dbos, shape), langgraph(shape, checkpointer))
        return figures


async def in_memory(center, shape):
    store, saves, name = center.runtime.runs, [], f"{shape} of {SHAPES[shape]}"

    async def timed_save(*arguments, **options):
        started = time.perf_counter()
        saved = await type(store).save(store, *arguments, **options)
        saves.append((time.perf_counter() - started) / SHAPES[shape])
        return saved

    store.save = timed_save
    whole, theirs = await in_turns(shape, partial(ours, center, shape, "read"), langgraph(shape), rest_s=0)
    del store.save
    running = [seconds - saving for seconds, saving in zip(whole, saves[WARM_UP:], strict=True)]
    return [
        ratio(f"{name}, in memory / LangGraph, no checkpoints", running, theirs, most=1),
        Figure(f"{name}, its recording, ms a step", median(saves) * 1000),
    ]


async def journalled(center, shape, dbos, synced):
    turns = partial(ours, center, shape, "durable"), dbos, partial(ours, center, shape, "write"), synced
    reads, bare, writes, checkpointed = await in_turns(shape, *turns, rest_s=REST_S)
    name, kinds = f"{shape} of {SHAPES[shape]}", {"durable reads": reads, "writes": writes}
    return [
        ratio(f"{name}, {kind} / {peer}", seconds, theirs, most)
        for peer, theirs, most in (("bare DBOS", bare, 1.3), ("LangGraph, sync", checkpointed, None))
        for kind, seconds in kinds.items()
    ]


async def in_turns(shape, *contenders, rest_s):
    """For each contender, the seconds a step in each round."""
    costs = [[] for _ in contenders]
    for _ in range(WARM_UP + ROUNDS):
        for own, seconds in zip(costs, contenders, strict=True):
            own.append(await seconds() / SHAPES[shape])
            await asyncio.sleep(rest_s)
    return [own[WARM_UP:] for own in costs]


async def ours(center, shape, skill):
    def step(number):
        given = f"{{{{step_{number - 1}.count}}}}" if number and shape == "chain" else 0
        return {"step_id": number, "skill": skill, "params": {"count": given, "step": number}}  # so that no cache helps

    plan = {"steps": [step(number) for number in range(SHAPES[shape])]}
    started = time.perf_counter()
    result = await center.run(plan)
    seconds = time.perf_counter() - started
    counts = [output["count"] for output in result.outputs.values()]
    assert (counts[-1] if shape == "chain" else sum(counts)) == SHAPES[shape], result.final_answer
    return seconds


async def count(context, payload):
    return {"count": payload["count"] + 1}

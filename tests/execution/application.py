"""An application for the recovery tests to start and kill: `application.py FOLDER submit|serve [FLAG ...]`."""

import asyncio
import os
import sys
from pathlib import Path

from agent_reach import AgentNode, ReachCenter, Skill

folder, mode, *flags = Path(sys.argv[1]), *sys.argv[2:]
STEPS = [
    {"step_id": 1, "skill": "look"},
    {"step_id": 2, "skill": "pay", "params": {"n": "{{step_1.n}}"}},
    {"step_id": 3, "skill": "tell", "params": {"n": "{{step_2.n}}"}},
]


async def handler(context, payload):
    with (folder / "ledger").open("a") as ledger:
        print(context["skill"], context["idempotency_key"], os.getpid(), file=ledger)
    if f"die-in-{context['skill']}" in flags:
        os.kill(os.getpid(), 9)
    return {"n": payload.get("n", 0) + 1}


async def main():
    skills = [
        Skill(name="look", description="", effect="read"),
        Skill(name="pay", description="", effect="write", idempotent="idempotent" in flags),
        Skill(name="tell", description="", effect="read"),
    ]
    async with ReachCenter(data_dir=folder / ".reach", approval="risky" if "ask" in flags else "never") as center:
        await asyncio.sleep(0.5 if "late" in flags else 0)
        await center.register(AgentNode(agent_id="app", skills=skills, handler=handler))
        if mode == "submit":
            await center.run({"steps": STEPS})
        [run] = await center.runs()
        print(run.run_id, (await center.result(run.run_id)).status, flush=True)
        if "stay" in flags:
            await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())

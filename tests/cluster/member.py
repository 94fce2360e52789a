"""A center in a process of its own. Its writes go to a file, and a call with `gate` waits until that file exists."""

import asyncio
import json
import os
import sys
from pathlib import Path

from agent_reach import AgentNode, ReachCenter, Skill

ARGUMENTS = {"name": "string", "gate": "string"}
SKILLS = [
    Skill(name="pay", description="Pay", effect="write", input_schema=ARGUMENTS),
    Skill(name="label", description="Label", effect="write", idempotent=True, input_schema=ARGUMENTS),
    Skill(name="look", description="Look", effect="read", input_schema=ARGUMENTS),
]


def agent(folder, who):
    async def handler(context, payload):
        line = {"skill": context["skill"], "name": payload["name"], "key": context["idempotency_key"], "by": who}
        with (Path(folder) / "ledger").open("a") as ledger:
            ledger.write(json.dumps(line) + "\n")
        while payload.get("gate") and not (Path(folder) / payload["gate"]).exists():
            await asyncio.sleep(0.02)
        return {"by": who, "name": payload["name"]}

    return AgentNode(agent_id="books", skills=SKILLS, handler=handler, timeout_ms=100_000)


async def main(folder, options):
    center = ReachCenter(**options)
    await center.register(agent(folder, os.getpid()))
    async with center:
        print("started", flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            print((await center.run(json.loads(line), background="here")).run_id, flush=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))

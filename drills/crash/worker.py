"""The application that gets killed. It reads its orders as one line of JSON, and reports on standard output."""

import asyncio
import json
import sys

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.store.effects import EffectStore, Intent
from drills.crash.plans import plan_of

AT_ONCE = 6
SKILLS = [
    Skill(name="look", description="", effect="read"),
    Skill(name="put", description="", effect="write", idempotent=True),
    Skill(name="post", description="", effect="write"),
]


def report(**fields):
    print(json.dumps(fields), flush=True)


async def main(orders):
    async def handler(context, payload):
        reader, writer = await asyncio.open_connection("127.0.0.1", orders["port"])
        writer.write(
            json.dumps(payload | {"skill": context["skill"], "key": context["idempotency_key"]}).encode() + b"\n"
        )
        reply = json.loads(await reader.readline())
        writer.close()
        return reply

    async def see_through(run, run_id):
        if run_id:
            result = await center.result(run_id)
        else:  # its id never came back, so it may or may not have been stored
            result = await center.run(plan_of(orders["seed"], run), idempotency_key=str(run), background=True)
            report(event="accepted", run=run, run_id=result.run_id)
        for step_id, output in orders["settlements"].get(str(run), ()):
            result = await center.settle(run_id, step_id, happened=bool(output), output=output, retry=not output)
        moves = {"running": center.result, "needs_approval": center.approve, "stalled": center.resume}
        while result.status in moves:
            report(event=result.status)
            result = await moves[result.status](result.run_id)
        report(event="ended", run=run, result=result.model_dump(mode="json"))

    async def serve(queue):
        for run, run_id in queue:
            await see_through(run, run_id)

    async with ReachCenter(data_dir=orders["folder"]) as center:
        await center.register(AgentNode(agent_id="app", skills=SKILLS, handler=handler))
        queue = iter(orders["runs"])
        await asyncio.gather(*(serve(queue) for _ in range(AT_ONCE)))


async def no_intent(*_, **__):
    return Intent("new")


if __name__ == "__main__":
    given = json.loads(sys.stdin.readline())
    if given["without_intents"]:
        EffectStore.intend = no_intent
    asyncio.run(main(given))

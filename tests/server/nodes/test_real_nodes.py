import asyncio
import subprocess
import sys

from agent_reach import AgentNode, CallError, Skill, User
from agent_reach.node import Node
from tests.node.wire import until

AGENT = """
import os, time
from pathlib import Path
from agent_reach import AgentNode, Skill

def handle(context, payload):
    with Path(context["skill"]).open("a") as log:
        log.write(f"{os.getpid()}\\n")
    while Path(f"stall-{os.getpid()}").exists():
        time.sleep(0.02)
    return {"pid": os.getpid()}

stock = AgentNode(agent_id="depot", handler=handle, timeout_ms=60_000, skills=[
    Skill(name="count", description="Count the stock", examples=["How many are left?"], effect="read", cache_s=0),
    Skill(name="ship", description="Ship a crate", effect="write"),
])
"""
CARELESS = """
import logging
from agent_reach import AgentNode, Skill

def handle(context, payload):
    logging.warning("Calling %s", payload["phone"])
    logging.warning("One too many", payload["phone"])
    logging.error("It failed", exc_info=ValueError(payload["card"]))
    return {}

agent = AgentNode(agent_id="depot", handler=handle, skills=[Skill(name="count", description="Count", effect="read")])
"""


async def test_what_a_handler_logs_on_a_node_is_masked(depot, spawn, tmp_path):
    (tmp_path / "careless.py").write_text(CARELESS)
    command = (sys.executable, "-m", "agent_reach", "node", "careless:agent", "--url", depot.running.url)
    token = await depot.running.token("depot", "node")
    process = spawn(*command, token=token, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    await until(lambda: depot.replicas)
    params = {"phone": "13800138000", "card": "4111 1111 1111 1111"}
    assert (await depot.center.run({"steps": [{"step_id": 1, "skill": "count", "params": params}]})).status == "done"
    process.terminate()
    log = (await asyncio.to_thread(process.communicate, timeout=60))[1]
    assert all(said in log for said in ("Calling [phone]", "cannot be written: TypeError", "ValueError: [card]"))
    assert not any(number in log for number in params.values())


async def test_killed_in_a_read_a_replica_answers_in_a_write_nothing_doubles_and_restarted_it_is_routed_to(
    depot, spawn, tmp_path
):
    (tmp_path / "stock.py").write_text(AGENT)
    token = await depot.running.token("depot", "node")

    async def started(replicas):
        command = (sys.executable, "-m", "agent_reach", "node", "stock:stock", "--url", depot.running.url)
        process = spawn(*command, token=token, cwd=tmp_path)
        await until(lambda: depot.replicas.get("depot") == replicas)
        return process

    def served(skill):
        return [int(pid) for pid in (tmp_path / skill).read_text().split()] if (tmp_path / skill).exists() else []

    first = await started(1)
    (tmp_path / f"stall-{first.pid}").touch()
    reading = depot.run("count")
    await until(lambda: served("count"))
    second = await started(2)
    first.kill()
    assert (await reading).outputs[1] == {"pid": second.pid}

    (tmp_path / f"stall-{second.pid}").touch()
    writing = depot.run("ship")
    await until(lambda: served("ship"))
    second.kill()
    assert (await writing).status == "unknown_outcome"

    third = await started(1)
    assert (await depot.center.route("How many are left?")).outputs[1] == {"pid": third.pid}
    assert served("ship") == [second.pid]

    (tmp_path / f"stall-{third.pid}").touch()
    reading = depot.run("count")
    await until(lambda: served("count").count(third.pid) == 2)
    third.terminate()
    await until(lambda: depot.replicas == {"depot": 0})
    (tmp_path / f"stall-{third.pid}").unlink()
    assert (await reading).status == "done"
    assert await asyncio.to_thread(third.wait, 60) == 0


async def test_a_handler_sees_the_same_context_and_reach_on_a_node_as_in_the_server(depot, offer):
    async def handle(context, payload):
        reach = context["reach"]
        await reach.remember({"visits": context["slots"].get("visits", 0) + 1})
        reach.trace("note", {"text": "seen"})
        try:
            await reach.call("pay", {})
        except CallError as error:
            refusal = str(error)
        return {
            "keys": sorted(context),
            **{name: context[name] for name in ("skill", "slots", "history", "language", "results")},
            "user": context["user"].attributes,
            "doubled": await reach.call("double", {"n": 4}),
            "turns": await reach.history(),
            "refusal": refusal,
            "answer": "好的",
        }

    def on_a_thread(context, payload):
        return asyncio.run(handle(context, payload))

    async def conversation(context_id):
        user = User(id="ann", attributes={"team": "north"})
        results = [await depot.center.route("查一下仓库库存", context_id, user) for _ in range(2)]
        assert "note" in [event.kind for event in await depot.center.events(results[1].run_id)]
        return [result.outputs[1] for result in results]

    await offer("double", lambda _, payload: {"n": payload["n"] * 2}, on=depot.center, effect="read", routed=False)
    await offer("pay", lambda *_: {}, on=depot.center, effect="write", routed=False)
    skills = [Skill(name="stock", description="查询仓库库存", examples=["查一下仓库库存"], effect="read", cache_s=0)]
    takes_results = {"needs_model": False, "results": "required"}
    skills += [Skill(name="sum_up", description="", effect="read", routed=False, open_ended=takes_results)]
    agent = AgentNode(agent_id="depot", skills=skills, handler=handle)
    await depot.center.register(agent)
    expected = await conversation("local")
    assert (expected[1]["slots"], expected[1]["doubled"], len(expected[1]["turns"])) == ({"visits": 1}, {"n": 8}, 1)
    await depot.center.unregister("depot")

    node = Node(agent, depot.running.url, await depot.running.token("depot", "node"))
    serving = asyncio.create_task(node.run())
    await until(lambda: depot.replicas)
    assert await conversation("remote") == expected
    steps = [{"step_id": 1, "skill": "double", "params": {"n": 1}}, {"step_id": 2, "skill": "sum_up", "uses": [1]}]
    assert (await depot.center.run({"steps": steps}, user="ann")).outputs[2]["results"][0]["output"] == {"n": 2}
    node.update(agent.model_copy(update={"handler": on_a_thread, "version": "2"}))
    await until(lambda: depot.center.agents[-1].version == "2")
    assert await conversation("thread") == expected
    node.stop()
    await serving


async def test_the_node_js_example_is_routed_to_approved_and_refused_another_id(open_depot, spawn, node_js):
    depot = await open_depot(approval="risky")
    command = ("node", node_js / "parcels.mjs", depot.running.url)
    process = spawn(*command, token=await depot.running.token("parcels", "node"))
    await until(lambda: depot.replicas)
    waiting = await depot.center.route("Hold parcel P1001")
    assert waiting.status == "needs_approval"
    assert (await depot.center.approve(waiting.run_id)).final_answer == "Parcel P1001 will be held."
    assert (await depot.center.route("Where is parcel P1001?")).final_answer == "Parcel P1001 is held in Leeds."
    assert (await depot.center.route("包裹P1002到哪了")).final_answer == "包裹 P1002 目前在 Hangzhou。"
    process.terminate()
    assert await asyncio.to_thread(process.wait, 60) == 0

    for token, said in ((await depot.running.token("other", "node"), "not for 'parcels'"), ("wrong", "401")):
        impostor = spawn(*command, token=token, stderr=subprocess.PIPE, text=True)
        assert said in (await asyncio.to_thread(impostor.communicate, timeout=60))[1]
        assert impostor.returncode == 2

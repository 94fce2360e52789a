"""The drill's agents: `desk` in each server, `depot` behind RabbitMQ, and `courier` on a WebSocket."""

import asyncio
import json
import os

from agent_reach import AgentNode, Skill


async def handle(context, payload):
    """Every skill calls the target, and names the request by the number in its one argument."""
    (given,) = (value for name, value in payload.items() if name != "user_input")
    number, skill = int(str(given).lstrip("AKPS")), context["skill"]
    reply = await _call(number, skill, context["idempotency_key"])
    if skill.endswith("_note"):
        await context["reach"].remember({f"note_{number}": reply["value"]})
        await _call(number, "remembered", None)
    return {"account_id": f"A{number}"} if skill == "card_account" else reply


async def _call(number, skill, key):
    call = {"do": "call", "number": number, "skill": skill, "key": key, "caller": os.environ["DRILL_NAME"]}
    reader, writer = await asyncio.open_connection("127.0.0.1", int(os.environ["DRILL_TARGET_PORT"]))
    try:
        writer.write(json.dumps(call).encode() + b"\n")
        return json.loads(await reader.readline())
    finally:
        writer.close()


def _node(agent_id, field, letter, **read):
    looked_up = {
        "type": "object",
        "required": [field],
        "properties": {field: {"type": "string", "pattern": rf"^{letter}\d{{5}}$"}},
    }
    planned = {"input_schema": {"number": "integer"}}
    skills = [
        Skill(**read, effect="read", input_schema=looked_up),
        Skill(name=f"{agent_id}_note", description="Keep a note", effect="read", **planned),
        Skill(name=f"{agent_id}_put", description="Set a limit", effect="write", idempotent=True, **planned),
        Skill(name=f"{agent_id}_post", description="Send a payment", effect="write", **planned),
    ]
    return AgentNode(agent_id=agent_id, skills=skills, handler=handle, timeout_ms=20_000)


depot = _node(
    "depot",
    "item_id",
    "S",
    name="item_stock",
    description="查询商品库存 / Check the stock of an item",
    examples=["Is item S10001 in stock?", "Check the stock of item S10002", "查询商品S10003的库存"],
)
courier = _node(
    "courier",
    "parcel_id",
    "P",
    name="track_parcel",
    description="查询包裹的位置 / Track a parcel",
    examples=["Where is parcel P10001?", "Track parcel P10002", "包裹P10003到哪了"],
)

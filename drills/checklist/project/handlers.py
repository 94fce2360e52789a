"""The checklist's own Python agents: `billing` in the server, and `outpost` on a node."""

import asyncio
import gc
import logging
import os

import httpx2

from agent_reach import AgentNode, Skill

_client = httpx2.AsyncClient(trust_env=False)
_log = logging.getLogger("careless")


async def handle(context, payload):
    if context["skill"] == "count_tasks":  # of every loop, the journal's too
        return {"tasks": sum(issubclass(type(one), asyncio.Task) and not one.done() for one in gc.get_objects())}
    return await relay(context, {"path": "/balance"} | payload)


async def relay(context, payload):
    """It logs all that it sees, as a careless handler would."""
    response = await _client.get(os.environ["DRILL_TARGET_URL"] + payload["path"])
    _log.warning("Asked %s, and got %s", payload, response.content)
    try:
        return response.raise_for_status().json()
    except httpx2.HTTPStatusError as error:
        error.add_note(response.text)
        _log.exception("It failed")
        raise


_RELAY = Skill(name="relay_there", description="Relay a request", effect="read", input_schema={"path": "string"})
outpost = AgentNode(agent_id="outpost", skills=[_RELAY], handler=relay)

"""For load balancers and orchestrators. These need no token, and say nothing of the project."""

import asyncio

from fastapi import APIRouter

from agent_reach.contracts.model import Model
from agent_reach.errors import StoreError
from agent_reach.server.api.shapes import TheDoor
from agent_reach.server.refusals import RefusalError

router = APIRouter(tags=["health"])
_STORE_WAIT_S = 2


class Health(Model):
    status: str = "ok"


@router.get("/healthz", openapi_extra={"security": []})
async def alive() -> Health:
    return Health()


@router.get("/readyz", openapi_extra={"security": []})
async def ready(door: TheDoor) -> Health:
    if door.state != "serving":
        raise RefusalError(503, f"The server is {door.state}.")
    try:
        await asyncio.wait_for(door.runtime.listing.runs(1), _STORE_WAIT_S)
    except (StoreError, TimeoutError):
        raise RefusalError(503, "The store does not answer.") from None
    return Health()

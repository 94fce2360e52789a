"""Compliance checks. The routes are always there, so that a server without them can say how to switch them on."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter

from agent_reach.server.checks import records, regulations
from agent_reach.server.door import Door, Part


def part(door: Door) -> Part:
    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        from agent_reach.checks import Checks

        async with Checks.on(door.center) as door.checks:
            yield

    router = APIRouter()
    for module in (regulations, records):
        router.include_router(module.router)
    return Part(router, None if door.center.settings.compliance is None else lifespan)

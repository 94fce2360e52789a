"""Tells approvers what waits for them, and requesters what was decided."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent_reach.server.door import Door, Part


def part(door: Door) -> Part:
    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        from agent_reach.server.notices.herald import Herald

        async with Herald(door).at_work():
            yield

    settings = door.settings.notices
    return Part(lifespan=lifespan if settings.approvers or settings.requester else None)

"""Servers that share a store each search all that was uploaded to any of them."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent_reach import extras
from agent_reach.errors import ReachError, StoreError
from agent_reach.knowledge.library import Knowledge
from agent_reach.server.door import Door, Part
from agent_reach.store.uploads import UploadStore

_POLL_S = 5
_log = logging.getLogger("agent_reach")


def part(door: Door) -> Part:
    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        with door.center.knowledge.sharing(UploadStore(door.runtime.database)):
            following = asyncio.create_task(_follow(door.center.knowledge))
            try:
                yield
            finally:
                following.cancel()

    return Part(lifespan=lifespan if door.center.settings.shares_store and not extras.lacking("knowledge") else None)


async def _follow(knowledge: Knowledge) -> None:
    """So that a search seldom has to wait for an upload to be read."""
    while True:
        try:
            await knowledge.catch_up()
        except ReachError as error:
            level = logging.DEBUG if isinstance(error, StoreError) else logging.WARNING
            _log.log(level, "The uploads could not be fetched this time: %s", error)
        await asyncio.sleep(_POLL_S)

"""Logs, metrics and spans, all read from the one masked stream of events."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import APIRouter, Request, Response

from agent_reach.server.door import Door, Part
from agent_reach.server.gate import principal_of
from agent_reach.server.telemetry.export import exporting
from agent_reach.server.telemetry.logs import log_as_json, log_events
from agent_reach.server.telemetry.metrics import Metrics

__all__ = ["log_as_json", "part"]

_log = logging.getLogger("agent_reach.server")


def part(door: Door) -> Part:
    router, metrics = APIRouter(), Metrics(door)

    @router.get("/metrics", include_in_schema=False)
    async def scrape(request: Request) -> Response:
        principal_of(request).require("metrics")
        return await metrics.page(request.headers.get("accept", ""))

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            hooks = door.runtime.runs.after_commit
            for hook in (log_events, metrics.note):
                hooks.append(hook)
                stack.callback(hooks.remove, hook)
            await stack.enter_async_context(exporting(door))
            stack.callback(asyncio.create_task(_announce(door)).cancel)
            yield

    return Part(router, lifespan)


async def _announce(door: Door) -> None:
    while door.state != "serving":  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    for notice in door.center.notices:
        _log.warning("%s", notice)
    _log.info("Serving at %s", door.url or door.base_url() or "the host's address", extra={"url": door.url})

"""Keeps a planner that matches the registry, and runs it off the event loop."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from agent_reach.contracts.settings import CenterSettings
from agent_reach.registry.registry import Registry
from agent_reach.threads import detached

if TYPE_CHECKING:
    from agent_reach.planning.planner import Planner

T = TypeVar("T")


class Planners:
    def __init__(self, settings: CenterSettings) -> None:
        self._settings = settings
        self._latest: tuple[Registry, asyncio.Task[Planner]] | None = None
        # Not the loop's default executor: the host's own blocked calls there must not hold up routing.
        self._threads = ThreadPoolExecutor(min(8, os.cpu_count() or 1), "reach-plan")

    async def use(self, registry: Registry, work: "Callable[[Planner], T]") -> T:
        """The fit waits for the first request that needs it, so many registrations in a row cost one."""
        if self._latest is None or self._latest[0] is not registry or _failed(self._latest[1]):
            self._latest = registry, asyncio.create_task(detached(partial(self._build, registry)))
        planner = await asyncio.shield(self._latest[1])
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, planner)

    def close(self) -> None:
        if self._latest:
            self._latest[1].cancel()
        self._threads.shutdown(wait=False)

    def _build(self, registry: Registry) -> "Planner":
        from agent_reach.embedding.encoders import load_encoders
        from agent_reach.planning.planner import Planner
        from agent_reach.routing.router import Router

        router = Router.fit(registry.offers, load_encoders(self._settings.router_model), self._settings.routing)
        return Planner(registry.offers, router, self._settings.limits)


def _failed(task: "asyncio.Task[Planner]") -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)

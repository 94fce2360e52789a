"""Keeps a planner that matches the registry and the stored cases, and runs it off the event loop."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from agent_reach.contracts.settings import CenterSettings
from agent_reach.registry.registry import Registry
from agent_reach.store.cases import CaseStore, Lessons
from agent_reach.threads import detached

if TYPE_CHECKING:
    from agent_reach.learning.lessons import Fitted
    from agent_reach.planning.planner import Planner

T = TypeVar("T")


class Planners:
    def __init__(self, settings: CenterSettings, cases: CaseStore) -> None:
        self._settings = settings
        self._cases = cases
        self._latest: tuple[Registry, asyncio.Future[Fitted]] | None = None
        # Not the loop's default executor: the host's own blocked calls there must not hold up routing.
        self._threads = ThreadPoolExecutor(min(8, os.cpu_count() or 1), "reach-plan")

    async def use(self, registry: Registry, work: "Callable[[Planner], T]") -> T:
        planner = (await self.current(registry)).planner
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, planner)

    async def current(self, registry: Registry) -> "Fitted":
        """The fit waits for the first request that needs it, so many registrations in a row cost one."""
        if self._latest is None or self._latest[0] is not registry or _failed(self._latest[1]):
            self._latest = registry, asyncio.create_task(self._from_store(registry))
        fitting = self._latest[1]
        return fitting.result() if fitting.done() else await asyncio.shield(fitting)

    async def fit(self, registry: Registry, lessons: Lessons) -> "Fitted":
        """A fit on the side. Requests go on with the current one until this is adopted."""

        def work() -> "Fitted":
            from agent_reach.learning.lessons import fit

            return fit(registry, lessons, self._settings)

        return await detached(work)

    def adopt(self, registry: Registry, fitted: "Fitted") -> None:
        self._latest = registry, asyncio.get_running_loop().create_future()
        self._latest[1].set_result(fitted)

    async def catch_up(self) -> None:
        """Fit again, on the side, if the stored lessons are no longer those of the current fit."""
        if (latest := self._latest) is None:
            return
        await asyncio.wait((latest[1],))
        if _failed(latest[1]) or _substance(latest[1].result().lessons) == _substance(await self._cases.lessons()):
            return
        fitted = await self._from_store(latest[0])
        if self._latest is latest:
            self.adopt(latest[0], fitted)

    def forget(self) -> None:
        self._latest = None

    def close(self) -> None:
        if self._latest:
            self._latest[1].cancel()
        self._threads.shutdown(wait=False)

    async def _from_store(self, registry: Registry) -> "Fitted":
        lessons = await self._cases.lessons()
        fitted = await self.fit(registry, lessons)
        if fitted.lessons.calibration and fitted.lessons.digest != lessons.digest:
            await self._cases.calibrate(fitted.lessons, with_cases=False)
        return fitted


def _substance(lessons: Lessons) -> object:
    return lessons.taught, lessons.trials, lessons.max_wrong


def _failed(fitting: "asyncio.Future[Fitted]") -> bool:
    return fitting.done() and (fitting.cancelled() or fitting.exception() is not None)

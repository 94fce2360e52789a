"""Registers a project's agents, and keeps the known values that they read from its data fresh."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from agent_reach.contracts.agent import AgentNode

if TYPE_CHECKING:
    from agent_reach.project.project import Project

REFRESH_S = 60


class ProjectAgents:
    def __init__(self, project: "Project", register: Callable[[AgentNode], Awaitable[None]]) -> None:
        self.project = project
        self._register = register
        self._registered: dict[str, AgentNode] = {}

    @property
    def notices(self) -> list[str]:
        return list(self.project.notices)

    async def start(self, cleanup: AsyncExitStack) -> None:
        cleanup.push_async_callback(self.project.close)
        await self._load()
        if self.project.has_live_values:
            cleanup.callback(asyncio.create_task(self._keep_fresh()).cancel)

    async def refresh(self) -> None:
        if self.project.has_live_values:
            await self._load()

    async def _load(self) -> None:
        for agent in await self.project.agents():
            known = self._registered.get(agent.agent_id)
            if known is None or known.skills != agent.skills:
                self._registered[agent.agent_id] = agent
                await self._register(agent)

    async def _keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_S)
            await self.refresh()

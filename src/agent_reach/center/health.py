"""Calls each agent's `healthcheck`: at the start, for the doctor, and for as long as it fails."""

import asyncio
from collections.abc import Callable, Sequence

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.case import Finding
from agent_reach.contracts.scope import Conversation
from agent_reach.dispatch.dispatcher import Dispatcher
from agent_reach.gateway.tool import Tool
from agent_reach.gateway.toolbox import Toolbox
from agent_reach.policy.policy import Policy
from agent_reach.registry.registry import Registry

_TOOLS_AT_ONCE = 8


class Health:
    def __init__(
        self,
        registry: Callable[[], Registry],
        dispatcher: Dispatcher,
        policy: Policy,
        conversation: Callable[[], Conversation],
        probe_after_s: float,
    ) -> None:
        self._registry, self._dispatcher, self._policy = registry, dispatcher, policy
        self._conversation = conversation
        self._probe_after_s = probe_after_s
        self._first_checks: dict[tuple[str, int], asyncio.Task[None]] = {}
        self._seen: Registry | None = None
        self._probing = asyncio.create_task(self._keep_probing())

    async def ready(self) -> None:
        """Returns once every agent that is registered now has been checked at least once."""
        if self._seen is (registry := self._registry()):
            return
        agents = {(node.agent_id, id(node.handler)): node for node in registry.agents if node.healthcheck}
        known = self._first_checks
        self._first_checks = {key: known.get(key) or asyncio.create_task(self._check(agents[key])) for key in agents}
        if self._first_checks:
            await asyncio.wait(self._first_checks.values())
        self._seen = registry

    async def examine(self) -> list[Finding]:
        agents = self._registry().agents
        await asyncio.gather(*(self._check(node) for node in agents if node.healthcheck))
        return [*self.failing(), *await tool_warnings(agents)]

    def failing(self) -> list[Finding]:
        remedy = "Mend what it calls, or correct the agent's `healthcheck`."
        return [
            Finding(
                level="problem",
                check="health",
                skills=[agent_id],
                message=f"its healthcheck fails, so it gets no requests: {why.rstrip('.')}. {remedy}",
            )
            for agent_id, why in self._policy.down.items()
        ]

    def close(self) -> None:
        for task in (self._probing, *self._first_checks.values()):
            task.cancel()

    async def _keep_probing(self) -> None:
        while True:
            await asyncio.sleep(self._probe_after_s)
            ailing = (node for node in self._registry().agents if node.agent_id in self._policy.down)
            await asyncio.gather(*map(self._check, ailing))

    async def _check(self, node: AgentNode) -> None:
        if node.healthcheck is None:  # it has registered again without one
            return self._policy.report(node.agent_id, None)
        reply, name = await self._dispatcher.probe(node, node.healthcheck, self._conversation()), node.healthcheck.skill
        cause = reply.message.removeprefix(f"{name}: ") or reply.status
        answered = reply.status in ("ok", "not_found") or bool(reply.choices)
        return self._policy.report(node.agent_id, None if answered else f"{name}: {cause}")


async def tool_warnings(agents: Sequence[AgentNode]) -> list[Finding]:
    """What each tool's connector says of its target and its account. What several say is given once."""
    turns = asyncio.Semaphore(_TOOLS_AT_ONCE)

    async def of(tool: Tool) -> list[str]:
        try:
            async with turns, asyncio.timeout(tool.timeout_s):
                return await tool.connector.warnings(writes=tool.skill.effect == "write")
        except TimeoutError:
            return [f"its target did not answer within {tool.timeout_s:g} s. Check that it runs."]

    tools = {
        f"{node.agent_id}/{name}": tool
        for node in agents
        if isinstance(node.handler, Toolbox)
        for name, tool in node.handler.tools.items()
    }
    said: dict[str, str] = {}
    for skill, warnings in zip(tools, await asyncio.gather(*map(of, tools.values())), strict=True):
        said |= {warning: skill for warning in warnings if warning not in said}
    return [Finding(level="warning", check="health", skills=[skill], message=text) for text, skill in said.items()]

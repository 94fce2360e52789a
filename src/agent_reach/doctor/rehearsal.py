"""A scratch center on which no write exists.

Each skill that is not a read is replaced, tool and all, by one that refuses. So no path leads to it: not a nested
call, a proposal, a precondition or a fallback. Its runs and contexts are in a temporary folder.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from agent_reach.center.api import ReachCenter
from agent_reach.contracts.agent import AgentNode, Handler
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.settings import CenterSettings
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.toolbox import Toolbox


def is_plain_read(skill: Skill) -> bool:
    return skill.effect == "read" and not skill.approvers


class Rehearsal:
    def __init__(self, agents: Sequence[AgentNode], settings: CenterSettings, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._agents = [self._disarmed(agent) for agent in agents]
        self.refused: dict[str, list[str]] = defaultdict(list)
        """By trace id, the skills that a read asked for and did not get."""
        self.center = ReachCenter(
            llm={},  # `None` would take the environment's
            approval="never",  # nothing is left that would need it
            recover=False,
            limits=settings.limits,
            policy={"max_retries": 0},
            timezone=settings.timezone,
            masking=settings.masking,
        )

    async def __aenter__(self) -> Self:
        for agent in self._agents:
            await self.center.register(agent)
        await self.center.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.center.close()

    def _disarmed(self, agent: AgentNode) -> AgentNode:
        box = agent.handler if isinstance(agent.handler, Toolbox) else Toolbox({}, agent.handler)
        allowed = {skill.name for skill in agent.skills if is_plain_read(skill)}
        allowed |= {agent.healthcheck.skill} if agent.healthcheck else set()
        changes = {
            "skills": [_brief(skill) if skill.name in allowed else _stand_in(skill) for skill in agent.skills],
            "handler": Toolbox(
                {name: replace(tool, retry=None) for name, tool in box.tools.items() if name in allowed},
                self._guarded(box.own, allowed),
            ),
            "timeout_ms": min(agent.timeout_ms, round(self._timeout_s * 1000)),
            "fallback_agent_id": None,
        }
        return agent.model_copy(update=changes)

    def _guarded(self, handler: Handler, allowed: set[str]) -> Handler:
        def guarded(context: dict[str, Any], payload: dict[str, Any]) -> Any:
            if context["skill"] in allowed:
                return handler(context, payload)
            self.refused[context["trace_id"]].append(context["skill"])
            return Reply.decline("the doctor runs only reads")

        return guarded


def _brief(skill: Skill) -> Skill:
    """With no deadline of its own, and no last value to hide a failure."""
    return skill.model_copy(update={"durable": False, "stale_s": None})


def _stand_in(skill: Skill) -> Skill:
    return Skill(name=skill.name, description="", effect="read", routed=False, cache_s=0)

"""The skills that a stored run uses, kept with it, so that a process without the agents can check a decision."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agent_reach.contracts.agent import AgentNode, Offer
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.run import Pin, Run
from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.errors import PlanError
from agent_reach.gateway.toolbox import Toolbox
from agent_reach.registry.registry import Registry


def pin(offer: Offer, registry: Registry) -> Pin:
    """Without what only helps to find the skill and its arguments, which changes all the time."""
    schemas = {name: _bare(getattr(offer.skill, name)) for name in ("input_schema", "output_schema")}
    skill = offer.skill.model_copy(update={"examples": [], "not_for": [], **schemas})
    node = registry.agent(offer.agent_id)
    tool = node.handler.definitions.get(offer.name) if isinstance(node.handler, Toolbox | _Absent) else None
    return Pin(agent_id=offer.agent_id, version=node.version, skill=skill, tool=tool)


def pins_of(plan: Plan, registry: Registry) -> list[Pin]:
    offers = dict.fromkeys(registry.offer_for(step) for step in plan.steps)
    return [pin(one, registry) for one in dict.fromkeys(c for offer in offers for c in registry.companions(offer))]


def pinned(run: Run) -> Registry:
    by_agent = defaultdict(list)
    for one in run.pins:
        by_agent[one.agent_id].append(one)
    registry = Registry()
    for agent_id, pins in by_agent.items():
        skills = [one.skill for one in pins]
        handler = _Absent({one.skill.name: one.tool for one in pins if one.tool})
        node = AgentNode(agent_id=agent_id, version=pins[0].version, skills=skills, handler=handler)
        registry = registry.with_agent(node)
    return registry


def can_run(run: Run, registry: Registry) -> bool:
    with suppress(PlanError):
        return all(registry.companions(registry.offer_for(step)) for step in run.plan.steps)
    return False


@dataclass(frozen=True)
class _Absent:
    definitions: dict[str, str]

    def __call__(self, context: dict[str, Any], payload: dict[str, Any]) -> Reply:
        return Reply.failed("this process does not hold the agent")


def _bare(schema: Schema | None) -> Schema | None:
    if not schema:
        return schema
    bare = {keyword: value for keyword, value in schema.items() if keyword not in ("examples", "labels")}
    if "properties" in bare:
        bare["properties"] = {name: _bare(field) for name, field in fields_of(bare).items()}
    return bare | ({"items": _bare(bare["items"])} if "items" in bare else {})

"""Who is there, and how they are doing."""

from typing import Literal

from fastapi import APIRouter

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.model import Model
from agent_reach.contracts.token import ADMIN
from agent_reach.policy.vitals import Vitals
from agent_reach.server.api.paging import Page, Paging
from agent_reach.server.api.shapes import Ops
from agent_reach.server.operations import Operations

router = APIRouter(prefix="/v1/agents", tags=["agents"])


class SkillView(Vitals):
    name: str
    description: str
    effect: Literal["read", "write"] | None
    examples: list[str]


class AgentView(Model):
    agent_id: str
    name: str | None
    description: str | None
    version: str
    healthy: bool
    why_not: str | None
    """Shown to admins only."""
    replicas: int | None
    """Of a remote agent."""
    skills: list[SkillView]


@router.get("")
async def list_agents(ops: Ops, paging: Paging) -> Page[AgentView]:
    """With the skills that the caller may use; an admin sees all."""
    page = paging.page_of_all(ops.door.center.agents, lambda node: node.agent_id)
    views = [_view(node, ops) for node in page.items]
    return Page(items=[view for view in views if view.skills or ops.principal.has(ADMIN)], next=page.next)


def _view(node: AgentNode, ops: Operations) -> AgentView:
    runtime, is_admin = ops.door.runtime, ops.principal.has(ADMIN)
    offers = runtime.registry.offers_of(node.agent_id)
    skills = [
        SkillView(
            name=offer.name,
            description=offer.skill.description,
            effect=offer.skill.effect,
            examples=[example.text for example in offer.skill.examples[:10]],
            **dict(runtime.policy.vitals(node.agent_id, offer.name)),
        )
        for offer in offers
        if is_admin or ops.may_ask_for(offer)
    ]
    cause, replicas = runtime.policy.down.get(node.agent_id), ops.door.replicas.get(node.agent_id)
    about = {name: getattr(node, name) for name in ("agent_id", "name", "description", "version")}
    healthy = cause is None and replicas != 0
    return AgentView(**about, healthy=healthy, why_not=cause if is_admin else None, replicas=replicas, skills=skills)

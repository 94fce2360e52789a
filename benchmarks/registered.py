"""Centers and routers over a set's skills, which are asked and never run."""

from contextlib import asynccontextmanager

from agent_reach import AgentNode, ReachCenter
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.settings import RoutingSettings
from agent_reach.routing.router import Router


@asynccontextmanager
async def center_with(skills):
    async with ReachCenter() as center:
        await center.register(AgentNode(agent_id="bench", skills=skills, handler=lambda context, payload: {}))
        yield center


def fitted(skills, encoders, taught=()):
    return Router.fit([Offer("bench", skill, "bench") for skill in skills], encoders, RoutingSettings(), taught)

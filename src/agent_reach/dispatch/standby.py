"""Which skills routing leaves out, because of their agents' health or because a twin takes their requests."""

from agent_reach.contracts.agent import Offer
from agent_reach.dispatch.transport import any_away
from agent_reach.gateway.toolbox import tool_of
from agent_reach.policy.policy import Policy
from agent_reach.registry.registry import Registry


def passed_over(registry: Registry, policy: Policy) -> set[Offer]:
    """An offer with no twin is never among these: its requests would go to a neighbour that does something else."""
    out = set()
    for twins in registry.twins:
        able = [offer for offer in twins if policy.admits(offer.agent_id, offer.name)]
        able = [offer for offer in able if not any_away([registry.agent(offer.agent_id)])]
        # Dispatch hands a read to the fallback, and the answer then says so. It never hands over a write.
        able += [o for o in twins if o not in able and any(s in able for s in registry.stand_ins(o, exact=True))]
        # A tool that several agents list is one skill.
        by_tool = {
            id(tool_of(registry.agent(offer.agent_id), offer.name) or offer): offer
            for offer in reversed(registry.on_duty(able or twins))
        }
        out |= set(twins) - set(by_tool.values())
    return out


def out_of_service(registry: Registry, policy: Policy) -> set[Offer]:
    """Those of agents whose healthcheck fails, and for which no fallback could answer."""
    ailing = (offer for offer in registry.offers if offer.agent_id in policy.down) if policy.down else ()
    return {offer for offer in ailing if not registry.stand_ins(offer, exact=False)}

"""Which of several agents with the same skill is routed to."""

from collections.abc import Collection

from agent_reach.contracts.agent import Offer
from agent_reach.registry.registry import Registry


def passed_over(registry: Registry, unavailable: Collection[tuple[str, str]]) -> set[Offer]:
    """The offers that routing leaves out, because a twin takes their requests.

    An offer with no twin is never left out: its requests would go to a neighbouring skill that does something else.
    """
    out = set()
    for twins in registry.twins:
        able = [o for o in twins if (o.agent_id, o.name) not in unavailable]
        # Dispatch hands a read to the fallback, and the answer then says so. It never hands over a write.
        able += [o for o in twins if o not in able and any(s in able for s in registry.stand_ins(o, exact=True))]
        out |= set(twins) - set(registry.on_duty(able or twins))
    return out

"""A plan that came over the network is a stranger's."""

from collections.abc import Mapping
from typing import Any

from agent_reach.center.intake import checked
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.token import ADMIN
from agent_reach.errors import NotAllowedError, PlanError
from agent_reach.execution.work import Services
from agent_reach.gateway.permissions import denial
from agent_reach.planning.validation import parse
from agent_reach.server.access import Principal
from agent_reach.server.nodes.templates import check_when


def vetted_plan(given: Mapping[str, Any], principal: Principal, services: Services) -> Plan:
    plan, registry, steps = parse(given), services.registry(), []
    if plan.goal.strip():
        checked(plan.goal, services.settings.limits)
    for step in plan.steps:
        try:
            offer = registry.offer_for(step)
            if step.when:
                check_when(step.when)  # it is worked out on the event loop
        except ValueError as error:
            raise PlanError(f"step {step.step_id}: {error}") from None
        # Before validation, whose faults name the values that a skill allows.
        if denial(offer, principal.user):
            raise NotAllowedError(f"{principal.user.id} lacks a role or an attribute that {step.skill} needs.")
        if not (offer.skill.routed or offer.skill.open_ended or principal.has(ADMIN)):
            raise NotAllowedError(f"{step.skill} is for its own agent's use. Only an admin's plan may name it.")
        # A value may be marked as text, but not as somebody else's.
        origins = {
            n: o.model_copy(update={"kind": "request", "detail": ""})
            for n, o in step.origins.items()
            if _is_text(o.kind)
        }
        steps.append(step.model_copy(update={"origins": origins}))
    return plan.model_copy(update={"steps": steps})


def _is_text(kind: str) -> bool:
    return kind not in ("step", "plan")

"""Open-ended steps in a plan that no model wrote."""

from agent_reach.contracts.plan import Origin, Plan
from agent_reach.registry.registry import Registry


def with_tasks(plan: Plan, registry: Registry) -> Plan:
    """Each is told its own clause, and one that takes results is given those of the clauses before it."""
    if len(plan.steps) == 1 or not registry.open_ended:
        return plan
    steps = list(plan.steps)
    for index, step in enumerate(plan.steps):
        if step.clause and not step.by_model and (kind := registry.offer_for(step).skill.open_ended):
            uses = [before.step_id for before in plan.steps[:index] if before.clause and kind.results != "none"]
            origins = step.origins | {"user_input": Origin(kind="request", detail=step.clause)}
            params = step.params | {"user_input": step.clause}
            steps[index] = step.model_copy(update={"params": params, "origins": origins, "uses": uses})
    return plan.model_copy(update={"steps": steps})

"""What a plan of the model's teaches, once a person has approved it and it has succeeded."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case
from agent_reach.contracts.references import dependencies
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run
from agent_reach.contracts.schema import fields_of
from agent_reach.contracts.skill import Example, Skill
from agent_reach.llm.grounding import Ground
from agent_reach.registry.registry import Registry


def case_of(run: Run, registry: Registry) -> Case | None:
    """Only a chain to one goal, with every value in the request, is one that the schemas could find again."""
    result, plan, state = run.result, run.result.plan, run.supervision
    if run.hidden or (state and (state.left_out or state.replans)):
        return None
    if result.status is not Status.DONE or plan is None or not any(step.by_model for step in plan.steps):
        return None
    offers = [registry.find(step) for step in plan.steps]
    if any(offer is None or offer.skill.open_ended for offer in offers):
        return None
    supplying = set().union(*map(dependencies, plan.steps))
    goals = [step for step in plan.steps if step.step_id not in supplying]
    if len(goals) != 1 or any(outcome.status != "ok" for outcome in result.outcomes):
        return None
    ground, values = Ground(plan.goal), dict[str, Any]()
    for step in plan.steps:
        fields = fields_of(registry.offer_for(step).skill.input_schema)
        for name, origin in step.origins.items():
            value, field = step.params[name], fields.get(name, {})
            converted = "enum" in field or "format" in field or isinstance(value, bool)
            if origin.kind == "edit" or (origin.kind == "model" and not converted and not ground.holds(str(value))):
                return None
            values |= {name: value} if origin.kind in ("model", "request") else {}
    return Case(text=plan.goal, skill=goals[0].skill, agent_id=goals[0].agent_id, args=values)


def taught_skills(offers: Sequence[Offer], taught: Sequence[Case]) -> dict[int, Skill]:
    """By the id of a skill, the same with such cases among its examples. That is how arguments are read for it."""
    examples = defaultdict(list)
    for case in taught:
        if case.args is not None:
            examples[case.agent_id, case.skill].append(Example(text=case.text, args=case.args))
    return {
        id(offer.skill): offer.skill.model_copy(update={"examples": [*offer.skill.examples, *more]})
        for offer in offers
        if (more := examples.get((offer.agent_id, offer.name)))
    }

"""Which steps wait for a person, and what a person may change before they run."""

from collections.abc import Mapping
from typing import Any

from agent_reach.contracts.plan import Origin, Plan, Step
from agent_reach.contracts.references import ancestry
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.settings import Approval
from agent_reach.contracts.values import as_json
from agent_reach.errors import PlanError
from agent_reach.registry.registry import Registry


def gated(plan: Plan, registry: Registry, mode: Approval) -> set[int]:
    if mode == "never":
        return set()
    return {step.step_id for step in plan.steps if mode == "always" or registry.offer_for(step).writes}


def preparatory(plan: Plan, gates: set[int]) -> list[Step]:
    """The reads that give gated steps their arguments. They run first, so that the person sees real values."""
    ancestors = ancestry(plan)
    feeding = set().union(*(ancestors[gate] for gate in gates)) - gates
    return [step for step in plan.steps if step.step_id in feeding and not ancestors[step.step_id] & gates]


def still_possible(plan: Plan, gates: set[int], ended: Mapping[int, Outcome]) -> set[int]:
    """The gated steps that no earlier miss or failure has ruled out."""
    ancestors = ancestry(plan)
    lost = {step_id for step_id, outcome in ended.items() if outcome.status != "ok"}
    return {gate for gate in gates if not ancestors[gate] & lost}


def edited(plan: Plan, edits: Mapping[Any, Any], ended: Mapping[int, Outcome], editor: str) -> Plan:
    """Apply `{step_id: {argument: value}}`, or `{argument: value}` where only one step is still to run."""
    open_ids = [step.step_id for step in plan.steps if step.step_id not in ended]
    keys = {str(key).removeprefix("step_"): change for key, change in edits.items()}
    if not all(key.isdecimal() and isinstance(change, Mapping) for key, change in keys.items()):
        if len(open_ids) > 1:
            raise PlanError(f"Say which step each edit is for, as in {{{open_ids[0]}: {dict(edits)}}}.")
        keys = {str(open_ids[0]): edits}
    changes = {int(key): as_json(dict(change)) for key, change in keys.items()}
    if closed := sorted(changes.keys() - set(open_ids)):
        raise PlanError(f"Step {closed[0]} cannot be edited: the steps still to run are {open_ids}.")

    def apply(step: Step) -> Step:
        change = changes.get(step.step_id, {})
        origins = step.origins | dict.fromkeys(change, Origin(kind="edit", detail=editor))
        return step.model_copy(update={"params": step.params | change, "origins": origins})

    return plan.model_copy(update={"steps": [apply(step) for step in plan.steps]})

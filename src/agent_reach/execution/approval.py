"""Which steps wait for a person, and what a person may change before they run."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from agent_reach.contracts.plan import Origin, Plan, Step
from agent_reach.contracts.references import ancestry, awaited, known_so_far, references_in
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.run import Run
from agent_reach.contracts.schema import fields_of, types_of, with_defaults
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.user import User
from agent_reach.contracts.values import as_json, digest
from agent_reach.errors import PlanError
from agent_reach.execution.pins import pin
from agent_reach.language.templates import holds
from agent_reach.registry.registry import Registry


def gated(run: Run, registry: Registry) -> set[int]:
    """A model's plan of several steps stops as a whole, unless a write stops it: the reads then run first."""
    if run.approval == "never":
        return set()
    steps = [step for step in due(run, registry) if step.step_id not in run.fixed]
    effects = ((step, registry.offer_for(step).skill.effect) for step in steps)
    risky = {step.step_id for step, effect in effects if effect == "write" or (effect is None and step.by_model)}
    if run.approval == "always" or (not risky and len(run.plan.steps) > 1 and any(step.by_model for step in steps)):
        return {step.step_id for step in steps}
    return risky


def due(run: Run, registry: Registry) -> list[Step]:
    """The steps of this round. A write that needs a paused step's output waits for the next, to be shown with it."""
    if not (resuming := run.memos.keys() - set(run.fixed)):
        return run.plan.steps
    ancestors = ancestry(run.plan, awaited)
    later = [step for step in run.plan.steps if ancestors[step.step_id] & resuming]
    writes = {step.step_id for step in later if registry.offer_for(step).skill.effect != "read"}
    return [step for step in run.plan.steps if not (ancestors[step.step_id] | {step.step_id}) & writes]


def preparatory(plan: Plan, gates: set[int]) -> list[Step]:
    """The reads that give gated steps their arguments. They run first, so that the person sees real values."""
    ancestors = ancestry(plan, awaited)
    feeding = set().union(*(ancestors[gate] for gate in gates)) - gates
    return [step for step in plan.steps if step.step_id in feeding and not ancestors[step.step_id] & gates]


def still_possible(plan: Plan, gates: set[int], ended: Mapping[int, Outcome]) -> set[int]:
    """The gated steps that no earlier miss or failure has ruled out."""
    ancestors = ancestry(plan)
    lost = {step_id for step_id, outcome in ended.items() if outcome.status != "ok"}
    return {gate for gate in gates if gate not in ended and not ancestors[gate] & lost}


def bindings(run: Run, steps: Iterable[Step], registry: Registry) -> dict[int, str]:
    """What an approval of each step is bound to: the definitions of its skills, and its arguments as shown."""
    outputs, bound = _shown_outputs(run, registry), {}
    for step in steps:
        definitions = [pin(offer, registry) for offer in registry.companions(registry.offer_for(step))]
        bound[step.step_id] = digest(definitions, known_so_far(step, outputs), step.when, step.for_each)
    return bound


def lacking(run: Run, steps: Iterable[Step], registry: Registry, by: User | None) -> list[str]:
    """The roles of the first rule that this person does not meet; empty if they may decide on these steps."""
    outputs = _shown_outputs(run, registry)
    requester = {**run.user.attributes, "id": run.user.id, "roles": run.user.roles} if run.user else {}
    for step in steps:
        offer = registry.offer_for(step)
        arguments = with_defaults(known_so_far(step, outputs), offer.skill.input_schema)
        unknown = {n for n in step.params if any(r.step_id not in outputs for r in references_in(step, n))}
        known = {name: value for name, value in arguments.items() if name not in unknown}
        demands = list(_demands(offer.skill, known | {"requester": requester}))
        for callee in registry.callees(offer):  # their arguments are not known yet, so all their rules apply
            demands += _demands(callee.skill, {"requester": requester})
        for roles in demands:
            if not (by and set(roles) & set(by.roles)):
                return roles
    return []


def _demands(skill: Skill, values: Mapping[str, Any]) -> Iterator[list[str]]:
    """The first rule that applies decides, and bare roles come last. One that cannot be decided counts as well."""
    for rule in skill.approvers:
        if not isinstance(rule, str):
            try:
                if rule.when is None or holds(rule.when, values):
                    yield rule.roles
                    return
            except ValueError:
                yield rule.roles
    if roles := [rule for rule in skill.approvers if isinstance(rule, str)]:
        yield roles


def _shown_outputs(run: Run, registry: Registry) -> dict[int, dict[str, Any]]:
    """The outputs that there were before the first write, so that a binding stays the same as the run goes on."""
    gates = gated(run, registry)
    shown = {step.step_id for step in preparatory(run.plan, gates)}
    return {step_id: output for step_id, output in run.kept_outputs.items() if step_id in shown}


def edited(plan: Plan, edits: Mapping[Any, Any], ended: Mapping[int, Outcome], editor: str, registry: Registry) -> Plan:
    """Apply `{step_id: {argument: value}}`, or `{argument: value}` where only one step is still to run."""
    open_ids = [step.step_id for step in plan.steps if step.step_id not in ended]
    keys = {str(key).removeprefix("step_"): change for key, change in edits.items()}
    if not all(key.isdecimal() and len(key) < 10 and isinstance(change, Mapping) for key, change in keys.items()):
        if len([step for step in plan.steps if step.step_id in open_ids and not step.after]) > 1:
            raise PlanError(f"Say which step each edit is for, as in {{{open_ids[0]}: {dict(edits)}}}.")
        keys = {str(open_ids[0]): edits}
    changes = {int(key): as_json(dict(change)) for key, change in keys.items()}
    if closed := sorted(changes.keys() - set(open_ids)):
        raise PlanError(f"Step {closed[0]} cannot be edited: the steps still to run are {open_ids}.")

    def apply(step: Step) -> Step:
        change = changes.get(step.step_id, {})
        fields = fields_of(registry.offer_for(step).skill.input_schema)
        # An order number typed at a terminal arrives as a number.
        change = {
            n: str(v) if type(v) is int and types_of(fields.get(n, {})) == {"string"} else v for n, v in change.items()
        }
        origins = step.origins | dict.fromkeys(change, Origin(kind="edit", detail=editor))
        return step.model_copy(update={"params": step.params | change, "origins": origins})

    return plan.model_copy(update={"steps": [apply(step) for step in plan.steps]})

"""Every plan passes here before it runs, whoever wrote it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import ValidationError

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.model import problems
from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.references import awaited, conditioned_on, malformed_in, references_in, whole_reference
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.contracts.settings import Limits
from agent_reach.contracts.values import as_json
from agent_reach.errors import PlanError, suggest
from agent_reach.language.templates import check_condition
from agent_reach.planning.shapes import field_at, fits, required_of, takes_results
from agent_reach.registry.registry import Registry


def parse(data: Plan | Mapping[str, Any]) -> Plan:
    try:
        return Plan.model_validate(as_json(data))
    except ValidationError as error:
        raise refusal(problems(error)) from None
    except ValueError as error:
        raise refusal([f"it is not JSON: {error}"]) from None


def validate(plan: Plan, registry: Registry, limits: Limits, *, whole: bool = True) -> Plan:
    """The plan with each step pinned to its agent, or a `PlanError` that lists every fault.

    One that is not `whole` may lack required arguments.
    """
    if not 0 < len(plan.steps) <= limits.max_plan_steps:
        raise refusal([f"it has {len(plan.steps)} steps, and must have from 1 to {limits.max_plan_steps}"])
    ids = Counter(step.step_id for step in plan.steps)
    faults = [f"step {step_id}: {count} steps have this id" for step_id, count in ids.items() if count > 1]
    offers: dict[int, Offer | None] = dict.fromkeys(ids)
    for step in plan.steps:
        try:
            offers[step.step_id] = registry.companions(registry.offer_for(step))[0]
        except PlanError as error:
            faults.append(f"step {step.step_id}: {error}")
    outputs = {step.step_id: _output(step, offers[step.step_id]) for step in plan.steps}
    for step in plan.steps:
        offer = offers[step.step_id]
        for name in step.params.keys() & offer.skill.from_user.keys() if offer else ():
            faults.append(f"step {step.step_id}: {name} comes from the user, and no plan may give it")
        found = (*_argument_faults(step, offer, outputs), *_mapping_faults(step, offer))
        found += (*_condition_faults(step, outputs), *_order_faults(step, offer, outputs))
        found += tuple(_lacks(step, offer)) if whole and offer else ()
        faults += [f"step {step.step_id}: {fault}" for fault in found]
    try:
        TopologicalSorter({step.step_id: awaited(step) for step in plan.steps}).prepare()
    except CycleError as error:
        faults.append("a cycle of references: " + " → ".join(f"step {step_id}" for step_id in error.args[1]))
    if faults:
        raise refusal(faults)
    if all(step.agent_id for step in plan.steps):
        return plan
    agents = {step_id: offer.agent_id for step_id, offer in offers.items() if offer}
    steps = [step.model_copy(update={"agent_id": agents[step.step_id]}) for step in plan.steps]
    return plan.model_copy(update={"steps": steps})


def _output(step: Step, offer: Offer | None) -> Schema:
    one = (offer.skill.output_schema if offer else None) or {}
    return {"type": "object", "properties": {"items": {"type": "array", "items": one}}} if step.for_each else one


def _condition_faults(step: Step, outputs: Mapping[int, Schema]) -> Iterator[str]:
    try:
        names = check_condition(step.when) if step.when else set()
    except ValueError as error:
        yield f"when: {error}"
        return
    for name in names - {f"step_{step_id}" for step_id in conditioned_on(step) if step_id in outputs}:
        yield f"when: {name!r} is not a field of a step in the plan; write it as step_1.field, and text in quotes"


def _mapping_faults(step: Step, offer: Offer | None) -> Iterator[str]:
    if step.for_each is None:
        return
    if offer and offer.skill.effect != "read":
        yield f"for_each: {step.skill} is not declared `effect: read`, and only a read is mapped; give each call a step"
    if step.for_each not in step.params:
        yield f"for_each: there is no parameter {step.for_each!r}: {suggest(step.for_each, step.params)}"
    elif not (references_in(step, step.for_each) and whole_reference(step.params[step.for_each])):
        yield f"for_each: {step.for_each} must be a reference to a list, as in {{{{step_1.rows.*.id}}}}"


def _order_faults(step: Step, offer: Offer | None, outputs: Mapping[int, Schema]) -> Iterator[str]:
    for step_id in (*step.uses, *step.after):
        if step_id not in outputs:
            yield f"it names step {step_id}, which is not in the plan"
    if step.uses and offer and not takes_results(offer):
        yield f"uses: {step.skill} takes no results; give its arguments as references"


def _lacks(step: Step, offer: Offer) -> Iterator[str]:
    for name in required_of(offer.skill.input_schema):
        if name not in step.params:
            yield f"{step.skill} needs the argument {name!r}"


def _argument_faults(step: Step, offer: Offer | None, outputs: Mapping[int, Schema]) -> Iterator[str]:
    schema = (offer.skill.input_schema if offer else None) or {}
    fields = fields_of(schema)
    for name in step.params:
        if schema and name not in fields and name != "user_input" and not schema.get("additionalProperties"):
            yield f"{step.skill} has no argument {name!r}: {suggest(name, fields)}"
        yield from (f"{name}: {fault}" for fault in _reference_faults(step, name, fields.get(name, {}), outputs))
    if offer:
        literal = {name: value for name, value in step.params.items() if not references_in(step, name)}
        yield from offer.inputs.faults(literal, fields_only=True)


def _reference_faults(step: Step, name: str, wanted: Schema, outputs: Mapping[int, Schema]) -> Iterator[str]:
    for text in malformed_in(step, name):
        yield f"{text!r} is not a reference; write it as {{{{step_1.field}}}}"
    for reference in references_in(step, name):
        if reference.step_id not in outputs:
            yield f"{reference} refers to step {reference.step_id}, which is not in the plan"
            continue
        try:
            given = field_at(outputs[reference.step_id], reference.path)
        except PlanError as error:
            yield f"{reference} refers to step {reference.step_id}, but {error}"
            continue
        given = {"type": "array", "items": given} if "*" in reference.path else given
        takes = {"type": "array", "items": wanted} if name == step.for_each else wanted
        if whole_reference(step.params[name]) and not fits(given, takes):
            mappable = "array" in types_of(given) and not step.for_each and fits(given.get("items", {}), wanted)
            remedy = f"; to call the skill for each item, add `for_each: {name}`" if mappable else ""
            subject = "for_each" if name == step.for_each else "the argument"
            yield f"{reference} is of type {_named(given)}, and {subject} takes {_named(takes)}{remedy}"


def _named(field: Schema) -> str:
    items = f" of {_named(field['items'])}" if types_of(field.get("items", {})) else ""
    return " or ".join(sorted(types_of(field))) + items


def refusal(faults: list[str]) -> PlanError:
    return PlanError("The plan was refused:" + "".join(f"\n- {fault}" for fault in faults))

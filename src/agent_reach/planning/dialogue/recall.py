"""What a plan takes from its context: the things named earlier, and the filters that still stand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from agent_reach.context.turns import is_identifier
from agent_reach.contracts.context import Context, Filter
from agent_reach.contracts.plan import Origin, Plan, Step
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.language.text import fold
from agent_reach.language.words import any_of
from agent_reach.planning.dialogue import cues
from agent_reach.planning.dialogue.fragments import with_argument
from agent_reach.planning.planner import Planner, Understanding
from agent_reach.planning.shapes import required_of, takes
from agent_reach.registry.registry import Registry

_MOST_TRIED = 3
WHOLE = "only"
"""The name of a filter for a skill with no schema. Its value is the words themselves."""


def with_named(plan: Plan, text: str, context: Context, registry: Registry, *, writes_are_shown: bool) -> Plan:
    """Only what says which thing is meant is carried over. An amount or a reason belongs to its own request."""
    leans, steps = cues.leans_back(text), []
    # A pronoun means what was named last, and "another" or "all" means anything but that.
    since = max((slot.turn for slot in context.slots.values()), default=0) if leans else 0
    known = {} if cues.has("others", text) else {n: slot for n, slot in context.slots.items() if slot.turn >= since}
    unsure: list[str] = []
    for step in plan.steps:
        offer = registry.offer_for(step)
        fields, required = fields_of(offer.skill.input_schema), required_of(offer.skill.input_schema)
        naming = [name for name, field in fields.items() if _names_a_thing(name, field)]
        slots = {n: known[n] for n in naming if n in known and takes(offer, n, known[n].value)}
        latest = max((slot.turn for slot in slots.values()), default=0)
        is_open = leans and not step.params.keys() & naming
        if leans or offer.skill.effect == "read" or (offer.writes and writes_are_shown):
            for name, slot in slots.items():
                if name not in step.params and (name in required or (is_open and slot.turn == latest)):
                    step = with_argument(step, name, slot.value, Origin(kind="context", detail=f"turn {slot.turn}"))
        if is_open and context.turns and cues.has("pronouns", text) and not step.params and step.clause:
            unsure += naming[:1]
        steps.append(step)
    needs = {n for s in steps for n in required_of(registry.offer_for(s).skill.input_schema) if n not in s.params}
    missing = list(dict.fromkeys([*(name for name in plan.missing if name in needs), *(() if needs else unsure)]))
    return plan.model_copy(update={"steps": steps, "missing": missing})


def spelled_out(planner: Planner, text: str, now: datetime, context: Context) -> Understanding | None:
    """ "Where is it?" says too little to be routed, until the thing last named stands in the pronoun's place."""
    pronoun = any_of("clauses", "anaphors").search(fold(text))
    latest = max((slot.turn for slot in context.slots.values()), default=0)
    named = [(name, slot) for name, slot in context.slots.items() if slot.turn == latest and is_identifier(name)]
    if pronoun is None or cues.has("others", text):
        return None
    for name, slot in reversed(named[-_MOST_TRIED:]):
        found = planner.understand(f"{text[: pronoun.start()]}{slot.value}{text[pronoun.end() :]}", now)
        origin, steps = Origin(kind="context", detail=f"turn {slot.turn}"), found.plan.steps
        if found.plan.certain and any(step.params.get(name) == slot.value for step in steps):
            steps = [
                with_argument(s, name, slot.value, origin) if s.params.get(name) == slot.value else s for s in steps
            ]
            return replace(found, plan=found.plan.model_copy(update={"steps": steps}))
    return None


def with_filters(plan: Plan, filters: Sequence[Filter], registry: Registry) -> Plan:
    steps = []
    for step in plan.steps:
        for one in filters:
            if one.name != WHOLE and one.name not in step.params and bears_on(one, step, registry):
                step = with_argument(step, one.name, one.value, Origin(kind="filter"))
        steps.append(step)
    return plan.model_copy(update={"steps": steps})


def bears_on(one: Filter, step: Step, registry: Registry) -> bool:
    """A ticket's `status` is not an order's, so another skill must declare the field just as the first did."""
    offer = registry.offer_for(step)
    if (offer.agent_id, offer.name) == (one.agent_id, one.skill):
        return one.name == WHOLE or (not offer.writes and takes(offer, one.name, one.value))
    source = registry.find(Step(step_id=0, skill=one.skill, agent_id=one.agent_id))
    field = fields_of(offer.skill.input_schema).get(one.name)
    if source is None or field is None or offer.writes or one.name in required_of(offer.skill.input_schema):
        return False
    declared = fields_of(source.skill.input_schema).get(one.name, {})
    return field.get("enum") == declared.get("enum") if "enum" in field else field == declared


def filters_in(plan: Plan, text: str, registry: Registry) -> Iterator[Filter]:
    """The optional arguments that a request narrows a read by, where it says "only"."""
    for step in plan.steps if plan.certain and cues.has("standing", text) else ():
        offer = registry.offer_for(step)
        schema, owner = offer.skill.input_schema, {"agent_id": offer.agent_id, "skill": offer.name}
        if offer.writes:
            continue
        if schema is None and step.clause and cues.has("standing", step.clause):
            yield Filter(name=WHOLE, value=step.clause[:200], **owner)
        for name, origin in step.origins.items():
            is_condition = name not in required_of(schema) and not _names_a_thing(name, fields_of(schema).get(name, {}))
            clause = step.clause if step.clause and step.clause in text else text
            if origin.kind == "request" and origin.detail in clause and cues.has("standing", clause) and is_condition:
                yield Filter(name=name, value=step.params[name], **owner)


def _names_a_thing(name: str, field: Schema) -> bool:
    is_single = not types_of(field) & {"array", "object", "boolean"}
    return is_single and "enum" not in field and (is_identifier(name) or "pattern" in field or "values_from" in field)

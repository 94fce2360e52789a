"""From what the model wrote to a plan that has passed every check, or to the list of its faults."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.plan import Origin, Plan, Step
from agent_reach.contracts.references import dependencies, known_so_far, references_in, resolve
from agent_reach.contracts.schema import fields_of, types_of, with_defaults
from agent_reach.contracts.values import digest
from agent_reach.errors import PlanError
from agent_reach.language.text import fold
from agent_reach.language.words import in_every_language
from agent_reach.planning.model.briefing import MOST_STEPS, Briefing, takes_a_task
from agent_reach.planning.validation import refusal, validate

_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,10})?")
_LEFT_OUT_CHARS = 200
_BY_MODEL = Origin(kind="model")


@dataclass(frozen=True)
class Draft:
    plan: Plan
    """With the steps that have run, if any. It has no new step if the model sees nothing to do."""
    complete: bool = True
    left_out: str = ""
    repeats: bool = False
    """Every step that it asked for has been made already."""


def read_draft(written: Mapping[str, Any] | None, briefing: Briefing) -> Draft:
    """Raises `PlanError`."""
    if written is None or not isinstance(entries := written.get("steps"), list) or len(entries) > MOST_STEPS:
        raise refusal([f'it must be one JSON object, with a list of at most {MOST_STEPS} under "steps"'])
    steps, faults = [], []
    for step_id, entry in enumerate(entries, briefing.first_id):
        try:
            steps.append(step := _step(step_id, entry, briefing))
            faults += [f"step {step_id}: {fault}" for fault in _inventions(step, briefing)]
        except PlanError as error:
            faults.append(f"step {step_id}: {error}")
    if faults:
        raise refusal(faults)
    new = _with_goals(_without_repeats(steps, briefing), briefing)
    before = briefing.so_far or Plan(goal=briefing.request, steps=[])
    missing = list(dict.fromkeys(name for step in new for name in _missing(step, briefing)))
    plan = before.model_copy(update={"steps": [*before.steps, *new], "missing": missing})
    if new:
        plan = validate(plan, briefing.registry, briefing.limits, whole=not missing)
    left_out = words[:_LEFT_OUT_CHARS] if isinstance(words := written.get("left_out"), str) else ""
    left_out = "" if fold(left_out).strip(" .。") in in_every_language("replies", "nothing") else left_out
    return Draft(plan, written.get("more") is not True, left_out.strip(), repeats=bool(steps) and not new)


def _step(step_id: int, entry: Any, briefing: Briefing) -> Step:
    if not isinstance(entry, dict) or (offer := briefing.named.get(str(entry.get("skill")))) is None:
        name = entry.get("skill") if isinstance(entry, dict) else entry
        raise PlanError(f"there is no skill {name!r}; the valid names are {', '.join(briefing.named)}")
    step = Step(step_id=step_id, skill=offer.name, agent_id=offer.agent_id, by_model=True)
    if takes_a_task(offer):
        return _with_task(step, entry, offer, briefing)
    if not isinstance(given := entry.get("args", entry.get("params", {})), dict):
        raise PlanError("args must be an object")
    fields = fields_of(offer.skill.input_schema)
    params = {name: _typed(value, fields.get(name, {})) for name, value in given.items() if value not in (None, "")}
    if offer.skill.input_schema is None:  # it takes the request whole, and nothing says what else it would read
        params = {}
    step = step.model_copy(update={"params": params})
    # A reference that the request itself spells out is the person's text.
    linked = {n for n in params if (found := references_in(step, n)) and str(found[0]) not in briefing.request}
    mapped = [n for n in linked if "*" in references_in(step, n)[0].path and "array" not in types_of(fields.get(n, {}))]
    origins = dict.fromkeys(params.keys() - linked, _BY_MODEL)
    return step.model_copy(update={"origins": origins, "for_each": next(iter(mapped), None)})


def _with_task(step: Step, entry: Mapping[str, Any], offer: Offer, briefing: Briefing) -> Step:
    assert offer.skill.open_ended is not None
    entry = entry["args"] if isinstance(entry.get("args"), dict) and "task" not in entry else entry
    task = entry["task"].strip() if isinstance(entry.get("task"), str) else ""
    uses = entry.get("uses") or []
    if not isinstance(uses, list) or not all(str(one).removeprefix("step_").isdecimal() for one in uses):
        raise PlanError("uses must be a list of step numbers")
    failed = {result.step_id for result in briefing.results if result.status != "ok"}
    earlier = [n for n in range(1, step.step_id) if n not in failed]
    # A weak model miscounts. What it must have meant is then every step before this one.
    numbers = [int(str(one).removeprefix("step_")) for one in uses]
    forgot = not numbers and (offer.skill.open_ended.results == "required" or "uses" not in entry)
    numbers = earlier if forgot or not set(numbers) <= set(earlier) else sorted(set(numbers))
    changes: dict[str, Any] = {"uses": [] if offer.skill.open_ended.results == "none" else numbers}
    if task:
        changes |= {"params": {"user_input": task}, "origins": {"user_input": _BY_MODEL}}
    return step.model_copy(update=changes)


def _with_goals(steps: list[Step], briefing: Briefing) -> list[Step]:
    """A follow-up can vary or complete a plan's goals, unless a task in words would then be out of date."""
    if any(briefing.registry.offer_for(step).skill.open_ended for step in steps):
        return steps
    supplying = set().union(*map(dependencies, steps))
    return [s if s.step_id in supplying else s.model_copy(update={"clause": briefing.request}) for s in steps]


def _typed(value: Any, field: Mapping[str, Any]) -> Any:
    kinds = types_of(field)
    if isinstance(value, str) and kinds & {"integer", "number"} and "string" not in kinds and _NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    return value


def _inventions(step: Step, briefing: Briefing) -> Iterator[str]:
    skill = briefing.registry.offer_for(step).skill
    # Without its references, what is left of a value is the model's own.
    literal = {name: value for name, value in resolve(step, lambda _: "").items() if value != ""}
    if "user_input" in literal:
        literal = {"text": literal["user_input"]}
    for name, value in briefing.ground.inventions(literal, skill.input_schema):
        yield f"{name}: {value!r} is not in the request or a result; copy it exactly as written there, or leave it out"


def _missing(step: Step, briefing: Briefing) -> list[str]:
    schema = briefing.registry.offer_for(step).skill.input_schema
    return [name for name in (schema or {}).get("required", ()) if name not in with_defaults(step.params, schema)]


def _without_repeats(steps: list[Step], briefing: Briefing) -> list[Step]:
    """A call that has been made, or is listed twice, is dropped. Raises `PlanError` where that cannot be done."""
    outputs = {result.step_id: result.output for result in briefing.results if result.status == "ok"}

    def identity(step: Step) -> str:
        schema = briefing.registry.offer_for(step).skill.input_schema
        return digest(step.agent_id, step.skill, with_defaults(known_so_far(step, outputs), schema), step.uses)

    before = briefing.so_far.steps if briefing.so_far else []
    skipped = {result.step_id for result in briefing.results if result.status == "skipped"}
    seen = {identity(step): step.step_id for step in before if step.step_id not in skipped}
    # Other words for the same write would be the same write, so its skill is spent.
    written = {
        (s.agent_id, s.skill)
        for s in before
        if s.step_id in outputs and briefing.registry.offer_for(s).skill.effect != "read"
    }
    new = []
    for step in steps:
        if (first := seen.setdefault(identity(step), step.step_id)) == step.step_id:
            if (step.agent_id, step.skill) in written:
                raise refusal([f"step {step.step_id}: {step.skill} has changed data already, and is not made again"])
            new.append(step)
        elif any(step.step_id in dependencies(other) for other in steps):
            raise refusal([f"step {step.step_id} repeats step {first}; leave it out, and refer to step {first}"])
    return new

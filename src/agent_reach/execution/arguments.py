"""A step's arguments, and whether it is to run, given the outcomes before it."""

from collections.abc import Mapping
from typing import Any

from agent_reach.contracts.envelope import Earlier
from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.references import Reference, UnresolvedError, conditioned_on, look_up, resolve
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.schema import with_defaults
from agent_reach.contracts.skill import Skill
from agent_reach.execution.privacy import outcome_as_stored
from agent_reach.language.templates import holds


class NoRowsError(UnresolvedError):
    """A reference names an item of a list that came back empty. That is "no match", not a fault."""


def arguments_of(step: Step, skill: Skill, earlier: Mapping[int, Outcome]) -> dict[str, Any]:
    """The step's parameters with references resolved, and the schema's defaults."""
    arguments = resolve(step, lambda reference: _value_of(reference, earlier[reference.step_id].output))
    return with_defaults(arguments, skill.input_schema)


def results_for(step: Step, plan: Plan, earlier: Mapping[int, Outcome], *, resumes: bool) -> list[Earlier]:
    """Those that it uses, and then the call that it last paused for."""
    if unkept := [step_id for step_id in step.uses if earlier[step_id].transient]:
        raise UnresolvedError(f"the output of step {unkept[0]} is not to be kept, so no model may work on it")
    steps = {one.step_id: one for one in plan.steps} if step.uses or step.after else {}
    return [
        as_earlier(steps[step_id], outcome_as_stored(earlier[step_id]))
        for step_id in (*step.uses, *(step.after[-1:] if resumes else ()))
    ]


def as_earlier(step: Step, outcome: Outcome) -> Earlier:
    fields = {name: getattr(outcome, name) for name in Earlier.model_fields.keys() - {"task"}}
    return Earlier(**fields, task=str(step.params.get("user_input") or step.clause or ""))


def is_due(step: Step, earlier: Mapping[int, Outcome]) -> bool:
    """Raises `ValueError` where its `when` cannot be decided."""
    return not step.when or holds(step.when, {f"step_{n}": earlier[n].output for n in conditioned_on(step)})


def _value_of(reference: Reference, output: Mapping[str, Any]) -> Any:
    for length, part in enumerate(reference.path):
        if part.isdecimal() and look_up(Reference(reference.step_id, reference.path[:length]), output) == []:
            raise NoRowsError
    value = look_up(reference, output)
    if output.get("truncated") is True and (not reference.path or isinstance(value, list)):
        raise UnresolvedError(
            f"the result of step {reference.step_id} was cut at its row limit, so anything computed from it "
            "would be wrong; narrow the request, or aggregate in the query"
        )
    return value

"""A step's arguments, and whether it is to run, given the outcomes before it."""

from collections.abc import Mapping
from typing import Any

from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import Reference, UnresolvedError, conditioned_on, look_up, resolve
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.schema import with_defaults
from agent_reach.contracts.skill import Skill
from agent_reach.language.templates import holds


class NoRowsError(UnresolvedError):
    """A reference names an item of a list that came back empty. That is "no match", not a fault."""


def arguments_of(step: Step, skill: Skill, earlier: Mapping[int, Outcome]) -> dict[str, Any]:
    """The step's parameters with references resolved, and the schema's defaults."""
    arguments = resolve(step, lambda reference: _value_of(reference, earlier[reference.step_id].output))
    return with_defaults(arguments, skill.input_schema)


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

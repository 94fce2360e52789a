"""The tools that a loop may use, and the checks that a model's call passes before any of them is reached."""

from collections.abc import Sequence
from typing import Any
from weakref import finalize

from agent_reach.contracts.chat import ToolCall, ToolSpec
from agent_reach.contracts.schema import Checker, Schema, fields_of, with_defaults
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.values import digest
from agent_reach.llm.briefs import parameters
from agent_reach.llm.grounding import Ground
from agent_reach.masking import redacted

_PREPARED: dict[int, tuple[ToolSpec, Checker]] = {}


class Actions:
    def __init__(self, skills: Sequence[Skill], said: Sequence[Any]) -> None:
        """`said` is where an id may come from. The task is not among it, since a model may have written that."""
        # An output that is not to be kept would be in the loop's history, which is stored while it waits.
        self._skills = {skill.name: skill for skill in skills if skill.keep and not skill.open_ended}
        self._said = said
        self.specs = [_prepared(skill)[0] for skill in self._skills.values()]

    def fault(self, call: ToolCall, observed: Sequence[Any]) -> str | None:
        if (skill := self._skills.get(call.name)) is None:
            return f"there is no tool {call.name!r}; the tools are {', '.join(self._skills)}"
        if not isinstance(call.arguments, dict):
            return "the arguments must be one whole JSON object"
        schema = skill.input_schema or {}
        if not schema.get("additionalProperties") and (unknown := call.arguments.keys() - fields_of(schema).keys()):
            return f"there is no argument {min(unknown)!r}; the arguments are: {', '.join(fields_of(schema)) or 'none'}"
        if fault := next(_prepared(skill)[1].faults(with_defaults(call.arguments, skill.input_schema)), None):
            return fault
        for name, value in Ground(self._said, observed).inventions(call.arguments, schema):
            return f"{name}: {value!r} is in neither the request nor a result; look it up, or ask the user"
        return None

    def needs_approval(self, call: ToolCall) -> bool:
        """So does a skill that declares no effect, since a model chose it."""
        return not self.is_read(call.name)

    def is_read(self, name: str) -> bool:
        return name in self._skills and self._skills[name].effect == "read"

    def identity(self, call: ToolCall) -> str:
        skill = self._skills.get(call.name)
        return digest(call.name, with_defaults(call.arguments, skill.input_schema if skill else None))

    def traced(self, call: ToolCall) -> Any:
        skill = self._skills.get(call.name)
        return redacted(call.arguments, skill.input_schema) if skill else call.arguments

    def output_schema(self, name: str) -> Schema | None:
        return self._skills[name].output_schema if name in self._skills else None


def _prepared(skill: Skill) -> tuple[ToolSpec, Checker]:
    """Kept for as long as the skill object lives."""
    if id(skill) not in _PREPARED:
        spec = ToolSpec(name=skill.name, description=skill.description, parameters=parameters(skill.input_schema))
        _PREPARED[id(skill)] = spec, Checker(skill.input_schema or {})
        finalize(skill, _PREPARED.pop, id(skill), None)
    return _PREPARED[id(skill)]

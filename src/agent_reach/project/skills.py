"""A skill as a file declares it: checked, and waiting for its known values."""

from dataclasses import dataclass

from agent_reach.contracts.schema import Checker, fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.errors import suggest
from agent_reach.gateway.tool import Tool
from agent_reach.language.templates import check_template
from agent_reach.project.findings import Place
from agent_reach.project.known_values import Lookup, find_lookups
from agent_reach.project.resources import Resources


@dataclass(frozen=True, eq=False)
class DeclaredSkill:
    skill: Skill
    lookups: list[Lookup]
    tool: Tool | None = None
    action: str | None = None


def check_skill(skill: Skill, place: Place, resources: Resources) -> list[Lookup]:
    answers = skill.answer if isinstance(skill.answer, dict) else {"": skill.answer or ""}
    for language, template in answers.items():
        if template:
            with place.checking(f"answer.{language}".rstrip(".")):
                check_template(template)
    for name, field in (fields := fields_of(skill.input_schema)).items():
        if field.get("default") is not None:
            alone = {"properties": {name: field}, "$defs": (skill.input_schema or {}).get("$defs", {})}
            with place.checking(f"input_schema.{name}.default"):
                if fault := next(Checker(alone).faults({name: field["default"]}), None):
                    raise ValueError(f"{fault.removeprefix(f'{name}: ')}; give a default that the field allows")
    for name in skill.from_user if fields else ():
        if name not in fields:
            place.fault("from_user", f"there is no argument {name!r}: {suggest(name, fields)}")
    for index, example in enumerate(() if (skill.input_schema or {}).get("additionalProperties") else skill.examples):
        for name in (name for name in example.args or () if name not in fields):
            stray = f"there is no argument {name!r}, so it teaches nothing: {suggest(name, fields)}"
            place.notice(f"examples.{index}.args", stray)
    return find_lookups(skill, place, resources)

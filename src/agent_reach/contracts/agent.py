"""An agent, and one of its skills as the rest of the runtime sees it."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from agent_reach.contracts.model import Declared
from agent_reach.contracts.schema import Checker, Schema, fields_of, has_keyword
from agent_reach.contracts.skill import Name, Skill

Handler = Callable[[dict[str, Any], dict[str, Any]], Any]
"""`(context, payload)`, plain or async, returning a dict or a `Reply`."""

_SECONDS = {"s": 1, "min": 60, "h": 3600}


def _per_second(rate: Any) -> Any:
    if not isinstance(rate, str) or "/" not in rate:
        return rate
    if not (found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*/\s*(s|min|h)\s*", rate)):
        raise ValueError("write calls a second as a number, or as in 60/min or 1000/h")
    return float(found[1]) / _SECONDS[found[2]]


Rate = Annotated[PositiveFloat | None, BeforeValidator(_per_second)]


class Healthcheck(Declared):
    """A read of the agent's own. A bare name stands for `{skill: that name}`."""

    skill: Name
    args: dict[str, Any] = {}

    @model_validator(mode="wrap")
    @classmethod
    def _other_spellings(cls, data: Any, validate: Any) -> Any:
        names = {"tool": "skill", "tool_id": "skill", "params": "args"}
        data = {"skill": data} if isinstance(data, str) else data
        return validate({names.get(key, key): value for key, value in data.items()} if isinstance(data, dict) else data)


class AgentNode(Declared):
    agent_id: Name
    skills: list[Skill]
    handler: Handler
    name: str | None = None
    description: str | None = None
    version: str = "1"
    domain: str | None = None
    timeout_ms: int = Field(default=15_000, gt=0)
    fallback_agent_id: str | None = None
    rate_limit: Rate = None
    """Calls a second, retries included."""
    history: Literal["own", "all"] = "own"
    """Whether it sees only its own part of a conversation."""
    healthcheck: Healthcheck | None = None

    @model_validator(mode="after")
    def _distinct_skills(self) -> Self:
        for name, count in Counter(skill.name for skill in self.skills).items():
            if count > 1:
                raise ValueError(f"skills: {name!r} is listed {count} times; give each skill its own name")
        return self


@dataclass(frozen=True, eq=False)
class Offer:
    """One agent's skill. Agents may share a skill's name, so offers compare by identity."""

    agent_id: str
    skill: Skill
    domain: str
    """The skill's own, else the agent's, else the agent's id."""
    bound: dict[str, Schema] = field(default_factory=dict)
    """The fields that come from the user. They are cut from the skill's schema, so that nothing else can fill them."""

    @property
    def writes(self) -> bool:
        return self.skill.effect == "write"

    @property
    def name(self) -> str:
        return self.skill.name

    @cached_property
    def has_marks(self) -> bool:
        return has_keyword(self.whole_input, "sensitive") or has_keyword(self.skill.output_schema, "sensitive")

    @property
    def whole_input(self) -> Schema:
        return {"properties": fields_of(self.skill.input_schema) | self.bound}

    @cached_property
    def inputs(self) -> Checker:
        return Checker(self.skill.input_schema or {})

    @cached_property
    def outputs(self) -> Checker:
        return Checker(self.skill.output_schema or {})

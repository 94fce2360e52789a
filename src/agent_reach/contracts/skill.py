"""What an agent says it can do."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints, field_validator

from agent_reach.contracts.model import Declared, Language
from agent_reach.contracts.schema import Schema, expand

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Example(Declared):
    """A request that the skill answers. With `args`, it also shows where the arguments stand in it."""

    text: str = Field(min_length=1)
    args: dict[str, Any] | None = None
    now: datetime | None = None


def _example(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


class Skill(Declared):
    name: Name
    description: str
    domain: str | None = None
    examples: list[Annotated[Example, BeforeValidator(_example)]] = []
    not_for: Annotated[list[str], BeforeValidator(_listed)] = []
    input_schema: Schema | None = None
    """`None` takes the request whole."""
    output_schema: Schema | None = None
    effect: Literal["read", "write"] | None = None
    idempotent: bool = False
    answer: str | dict[Language, str] | None = None
    """A sandboxed Jinja template, or one for each language."""

    @field_validator("input_schema", "output_schema")
    @classmethod
    def _expand(cls, schema: Schema | None) -> Schema | None:
        return None if schema is None else expand(schema)

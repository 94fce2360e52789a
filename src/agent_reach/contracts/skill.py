"""What an agent says it can do."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    StringConstraints,
    field_validator,
    model_validator,
)

from agent_reach.contracts.model import Declared, Language
from agent_reach.contracts.schema import Schema, expand, fields_of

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


class ApproverRule(Declared):
    roles: Annotated[list[str], BeforeValidator(_listed)] = Field(min_length=1)
    when: str | None = None
    """A condition over the step's arguments and `requester`."""


class Precondition(Declared):
    """A read that must allow the step. A bare name stands for `{skill: that name}`."""

    skill: Name
    when: str | None = None
    """A condition over the read's output and `args`. Without one, the read must find something, with no false flag."""
    message: str | None = None


def _precondition(value: Any) -> Any:
    return {"skill": value} if isinstance(value, str) else value


class OpenEnded(Declared):
    """Of a skill that is given a task in words and works it out, with the model where there is one."""

    needs_model: bool = True
    results: Literal["none", "optional", "required"] = "none"
    """Whether it takes earlier steps' outputs, as `context["results"]`. One that requires them gets them uncut."""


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
    compensate: Name | None = None
    """The skill that undoes this write."""
    durable: bool | PositiveFloat = False
    """Whether its runs survive a restart. A number is also its own deadline, in seconds."""
    approvers: Annotated[list[str | ApproverRule], BeforeValidator(_listed)] = []
    approval_ttl_s: PositiveFloat | None = None
    unique_by: Annotated[list[str], BeforeValidator(_listed)] = []
    precondition: Annotated[Precondition | None, BeforeValidator(_precondition)] = None
    calls: Annotated[list[str], BeforeValidator(_listed)] = []
    """The writes that its handler may make through `reach.call`. They are approved with it."""
    roles: Annotated[list[str], BeforeValidator(_listed)] = []
    """The user must have one of these."""
    from_user: dict[str, str] = {}
    """Arguments that come only from the user: for each, `id` or the name of an attribute."""
    cache_s: NonNegativeFloat | None = None
    stale_s: PositiveFloat | None = None
    """How old a last value may be, to be served while the read fails."""
    keep: bool = True
    """False keeps its output out of the store, the journal, the trace and the cache."""
    answer: str | dict[Language, str] | None = None
    """A sandboxed Jinja template, or one for each language."""
    routed: bool = True
    """False keeps it from routing. A plan may still name it, and its agent may call it."""
    open_ended: OpenEnded | None = None
    shard_by: Name | None = Field(default=None, exclude_if=lambda name: name is None)  # or stored digests would change
    """An argument. Over RabbitMQ, calls that give it the same value reach the same replica."""

    @property
    def own_deadline_s(self) -> float | None:
        return None if isinstance(self.durable, bool) else self.durable

    @field_validator("input_schema", "output_schema")
    @classmethod
    def _expand(cls, schema: Schema | None) -> Schema | None:
        return None if schema is None else expand(schema)

    @model_validator(mode="after")
    def _shards_by_an_argument(self) -> Self:
        if self.shard_by and self.shard_by not in {*fields_of(self.input_schema), *self.from_user}:
            raise ValueError(f"shard_by: {self.shard_by!r} is not an argument in its input_schema")
        return self

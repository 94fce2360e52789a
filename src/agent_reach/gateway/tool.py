"""A tool: the skill that it offers, and the connector that reaches its target."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.schema import Checker, Schema, fields_of
from agent_reach.contracts.settings import RetryPolicy
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.user import User
from agent_reach.errors import suggest

PATIENCE = 0.9
"""The share of a call's time that a connector waits. In the rest it can still say that nothing was sent.

Were the policy to cut the wait short, it would take an unsent write for a lost one.
"""


class ToolError(Exception):
    """A call failed, for a cause that can be shown to people. The keywords are fields of the `Reply` that says so."""

    def __init__(self, message: str, **fields: Any) -> None:
        super().__init__(message)
        self.reply = Reply(**{"status": "failed", "message": message, **fields})


def unusable(fault: str, *, written: bool) -> ToolError:
    """The target has answered, and the answer cannot be used."""
    return ToolError(f"{'the write has happened, but its reply' if written else 'the reply'} {fault}", happened=written)


def as_output(value: Any) -> dict[str, Any]:
    """An output is an object, so any other JSON is wrapped."""
    return value if isinstance(value, dict) else {"items" if isinstance(value, list) else "value": value}


@dataclass(frozen=True)
class Call:
    arguments: dict[str, Any]
    timeout_s: float
    writes: bool = False
    idempotency_key: str | None = None
    user: User | None = None
    whole: bool = False
    """The output is to be analysed, so rows are cut at `limits.analysis_rows` only."""
    traceparent: str | None = None


class Connector(ABC):
    @abstractmethod
    async def send(self, call: Call) -> Reply:
        """Make one attempt. Being cancelled stops the work. An exception but `ToolError` leaves a write in doubt."""

    def secrets(self) -> Iterable[str]:
        """Texts that no message may hold."""
        return ()

    def definition(self) -> object:
        """What decides its effect besides its tool's file, as JSON. An approval does not outlive a change of it."""
        return None

    async def warnings(self, *, writes: bool) -> list[str]:
        """For `reach doctor`. It may look at the target, and must change nothing."""
        return []


@dataclass(frozen=True)
class Tool:
    skill: Skill
    connector: Connector
    timeout_s: float
    retry: RetryPolicy | None = None
    source: str = ""
    """A digest of the fields of its type."""

    @cached_property
    def inputs(self) -> Checker:
        return Checker(self.skill.input_schema or {})

    @cached_property
    def outputs(self) -> Checker:
        return Checker(self.skill.output_schema or {})


def declare(schema: Schema | None, parameters: Iterable[str], *, required: bool) -> Schema:
    """The input schema of a template that has these parameters. With no schema, they declare themselves."""
    names = list(parameters)
    schema = schema or {"type": "object", "properties": {name: {} for name in names}}
    fields = fields_of(schema)
    if unknown := [name for name in names if name not in fields]:
        raise ValueError(
            "; ".join(
                f"the parameter {name!r} is not in input_schema: add it there, or {suggest(name, fields)}"
                for name in unknown
            )
        )
    needed = [name for name in names if required and "default" not in fields[name]]
    return schema | {"required": list(dict.fromkeys([*schema.get("required", ()), *needed]))} if needed else schema

"""What will run: steps, their arguments, and where each argument comes from."""

from secrets import token_hex
from typing import Any, Literal

from pydantic import Field, model_validator

from agent_reach.contracts.model import Declared, Model


def new_id() -> str:
    return token_hex(16)


class Origin(Model):
    kind: Literal["request", "step", "plan", "edit", "default", "context", "filter", "user", "model"]
    detail: str = ""
    """The words of the request, the reference, or who made the edit."""


class Step(Declared):
    step_id: int = Field(ge=0, lt=10**9)
    skill: str
    params: dict[str, Any] = {}
    domain: str | None = None
    agent_id: str | None = None
    when: str | None = None
    """A condition over earlier outputs, such as `step_1.status == 'paid'`. The step is skipped unless it holds."""
    for_each: str | None = None
    """The parameter that holds a list, such as `{{step_1.rows.*.id}}`. The skill is called once for each item."""
    pick: dict[str, Any] | None = None
    """The record that a person chose, for when the skill asks which of several is meant."""
    origins: dict[str, Origin] = {}
    """A parameter that came from the request, its context or an edit is text, even if it looks like a reference."""
    clause: str | None = None
    """The words that asked for this step. A step that only supplies another has none."""
    uses: list[int] = []
    """The steps whose whole outputs an open-ended skill is given."""
    after: list[int] = []
    """Steps that must have ended first, however they end."""
    by_model: bool = False
    """A model chose it, or its arguments."""

    @model_validator(mode="wrap")
    @classmethod
    def _action_means_skill(cls, data: Any, validate: Any) -> Any:
        if isinstance(data, dict) and "action" in data and "skill" not in data:
            data = {"skill" if key == "action" else key: value for key, value in data.items()}
        return validate(data)


class Plan(Declared):
    task_id: str = Field(default_factory=new_id)
    goal: str = ""
    steps: list[Step]
    missing: list[str] = []
    """Required arguments that were not found."""
    certain: bool = True
    unread: list[str] = []
    """Words of the request that no step takes into account."""
    doubts: list[str] = []
    """Arguments whose value is a guess."""

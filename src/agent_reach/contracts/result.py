"""How a step ended, and how a request did."""

from enum import StrEnum
from typing import Any, Literal

from agent_reach.contracts.model import Model
from agent_reach.contracts.plan import Plan


class Status(StrEnum):
    DONE = "done"
    NEEDS_INPUT = "needs_input"
    NEEDS_APPROVAL = "needs_approval"
    AMBIGUOUS = "ambiguous"
    NO_ROUTE = "no_route"
    PARTIAL = "partial"
    FAILED = "failed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    UNKNOWN_OUTCOME = "unknown_outcome"
    RUNNING = "running"


StepStatus = Literal["ok", "not_found", "needs_input", "failed", "unknown_outcome", "skipped"]


class Outcome(Model):
    step_id: int
    skill: str
    status: StepStatus
    arguments: dict[str, Any] = {}
    output: dict[str, Any] = {}
    message: str = ""
    choices: list[dict[str, Any]] = []


class Match(Model):
    skill: str | None
    """`None` when the router abstains."""
    candidates: list[tuple[str, float]]


class Result(Model):
    status: Status
    final_answer: str
    run_id: str
    trace_id: str
    context_id: str
    plan: Plan | None = None
    outputs: dict[int, dict[str, Any]] = {}
    outcomes: list[Outcome] = []
    """Every step that has ended, with the reason where it did not succeed."""
    candidates: list[tuple[str, float]] = []
    """The skills to choose from, when the status is `ambiguous` or `no_route`."""
    model_calls: int = 0

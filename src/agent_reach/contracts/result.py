"""How a step ended, and how a request did."""

from enum import StrEnum
from typing import Any, Literal

from agent_reach.contracts.envelope import Pause
from agent_reach.contracts.file import File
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
    DECLINED = "declined"
    EXPIRED = "expired"
    STALLED = "stalled"


StepStatus = Literal["ok", "not_found", "needs_input", "declined", "failed", "unknown_outcome", "skipped", "paused"]


class Outcome(Model):
    step_id: int
    skill: str
    status: StepStatus
    arguments: dict[str, Any] = {}
    output: dict[str, Any] = {}
    message: str = ""
    choices: list[dict[str, Any]] = []
    fallback: str | None = None
    """The agent that answered in place of the planned one."""
    ended_at: float = 0
    """In seconds since the epoch."""
    duration_ms: float = 0
    wrote: bool = False
    stale_s: float | None = None
    sign_in: bool = False
    """It was not made, for want of the user's token."""
    transient: bool = False
    """Its output is not kept, so a stored copy has none."""
    transient_arguments: list[str] = []
    """Those that came from such an output."""
    undo: Literal["undone", "standing", "failed"] | None = None
    """What became of the write when its run was unwound: `standing` if it was left, `failed` if its undo failed."""
    undo_message: str = ""
    pause: Pause | None = None
    replanned: list[int] = []
    """It gave nothing, and these are the steps that the supervisor added in its place."""
    files: list[File] = []

    @property
    def is_in_doubt(self) -> bool:
        """A person must say whether its write, or the undoing of it, has happened."""
        return self.status == "unknown_outcome" or self.undo == "failed"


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
    proposal: str | None = None
    """Names what waits for approval. `approve(seen=...)` takes it, and runs nothing if that has changed."""
    model_calls: int = 0
    tokens: int = 0
    cost: float = 0
    recorded: bool = True
    """False if the store was away, so that its `run_id` will not be found."""

    @property
    def files(self) -> list[File]:
        return [file for outcome in self.outcomes for file in outcome.files]

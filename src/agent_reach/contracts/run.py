from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from agent_reach.contracts.case import Case
from agent_reach.contracts.context import Context, Filter
from agent_reach.contracts.explanation import Route
from agent_reach.contracts.model import Language, Model
from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.result import Outcome, Result, Status
from agent_reach.contracts.settings import Approval
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.user import User

Wait = Literal[
    "approval",
    "choice",
    "unknown_outcome",
    "failed_undo",
    "crashes",
    "answer",
    "sign_in",
    "restored",
    "dead_letter",
    "review",
]
ENDED_WAITS: tuple[Wait, ...] = ("answer", "dead_letter", "review")
"""A run that waits for one of these has ended, and makes no step whatever is decided."""
Background = bool | Literal["here"]
"""`here` keeps the run out of the queue that servers share, for a caller who follows it word by word."""


class Caller(Model):
    """Who submits a request or a plan, and how."""

    context_id: str | None = None
    user: User | None = None
    key: str | None = None
    background: Background = False
    learn: bool = True


class Pin(Model):
    """A skill as it was when the run was shown to a person, less its examples and known values."""

    agent_id: str
    version: str
    skill: Skill
    tool: str | None = None
    """A digest of its tool's statement or endpoint."""


class Consent(Model):
    by: User | None
    bindings: dict[int, str]
    """For each approved step, a digest of its skills' definitions and its arguments."""


class Supervision(Model):
    """What the supervisor needs, for a plan that the model wrote."""

    candidates: list[tuple[str, str]]
    """The agent and name of each skill that the model was shown."""
    complete: bool = True
    """False if the model wanted to see the results before planning the rest."""
    left_out: str = ""
    """Words of the request that the plan is known not to serve."""
    unfinished: bool = False
    replans: int = 0
    reviewed: int = 0
    """How many steps the plan had when it was last reviewed."""


class Run(Model):
    """All that is kept of a run apart from its trace. It holds real values."""

    request: str
    language: Language
    user: User | None = None
    signed_in: bool = False
    """Its user gave a token for it."""
    created_at: datetime
    result: Result
    key: str | None = None
    """A digest of the caller's own key, and of the caller."""
    fingerprint: str = ""
    """A digest of what was submitted under that key."""
    revision: int = 0
    """How often it has been stored. A change is stored only over the revision that it was made from."""
    waits_for: Wait | None = None
    expires_at: datetime | None = None
    approval: Approval = "risky"
    """The mode that it began under, which a process that takes it over keeps to."""
    pins: list[Pin] = []
    consent: Consent | None = None
    warned: list[str] | None = None
    """Set once its values have changed after an approval: the people who have been shown the change."""
    context: Context | None = None
    """As it was when approval was asked for. Later turns must not change what an approved handler sees."""
    cleared: bool = False
    """The checks before the first write have passed."""
    leg: int = 0
    """How many stretches of work it has begun. Waits and restarts part them, and each is one workflow."""
    underway: bool = False
    """The leg has not ended, so its journal may hold outcomes that this record lacks."""
    crashes: dict[int, int] = {}
    worked_s: float = 0
    ending: Status | None = None
    """The status that it is being unwound towards, having been cancelled, rejected or left to expire."""
    unsettled: Route | None = None
    """The clause that was ambiguous, with the candidates put to the person."""
    choices: list[Case] = []
    """What the person has chosen for such clauses."""
    opens_context: bool = False
    """The caller gave no `context_id`."""
    follows: str | None = None
    """The run whose question it answers, or whose plan it varies."""
    filters: list[Filter] = []
    withdrawn: list[Filter] = []
    notes: list[str] = []
    """What each of its answers ends with."""
    hidden: dict[str, str] = {}
    """The texts of the values that schemas mark as sensitive, with their kinds."""
    background: bool = False
    """Someone may be following it, so its events are stored as they happen."""
    supervision: Supervision | None = None
    fixed: list[int] = []
    """The steps that had ended when the plan last gained one. They are never made or approved again."""
    cleared_before: bool = False
    """It may have written in an earlier round: a plan that gains a step is no longer `cleared`."""
    memos: dict[int, dict[str, Any]] = {}
    """What each step that paused has left for its next call."""
    restored: list[str] | None = None
    """Set once it has come back from a backup: the keys of the writes that a person has since said were not sent."""

    @property
    def run_id(self) -> str:
        return self.result.run_id

    @property
    def context_key(self) -> tuple[str, str | None]:
        return self.result.context_id, self.user.id if self.user else None

    @property
    def plan(self) -> Plan:
        assert self.result.plan is not None
        return self.result.plan

    @property
    def ended(self) -> dict[int, Outcome]:
        return {outcome.step_id: outcome for outcome in self.result.outcomes}

    @property
    def awaits_decision(self) -> bool:
        """It waits for a person, and not merely for the requester's pick among candidates."""
        return self.waits_for not in (None, "choice")

    @property
    def open_steps(self) -> list[Step]:
        """Those that have not ended."""
        ended = self.ended
        return [step for step in self.plan.steps if step.step_id not in ended]

    @property
    def doubted_steps(self) -> list[Step]:
        doubted = {outcome.step_id for outcome in self.result.outcomes if outcome.is_in_doubt}
        return [step for step in self.plan.steps if step.step_id in doubted]

    @property
    def may_have_written(self) -> bool:
        return self.cleared or self.cleared_before

    @property
    def counted(self) -> list[Outcome]:
        """Less the misses that the supervisor has made good."""
        good: set[int] = set()
        for outcome in sorted(self.result.outcomes, key=lambda one: -one.step_id) if self.supervision else ():
            good |= {outcome.step_id} if outcome.status == "ok" or good.intersection(outcome.replanned) else set()
        return [o for o in self.result.outcomes if not (o.replanned and o.step_id in good)]

    @property
    def absorbed(self) -> set[int]:
        """The proposed calls whose outcomes went back to a step that then reached its end."""
        steps = (step for step in self.plan.steps if step.step_id in self.memos) if self.memos else ()
        return {proposed for step in steps if step.step_id in self.result.outputs for proposed in step.after}

    @property
    def kept_outputs(self) -> dict[int, dict[str, Any]]:
        return {o.step_id: o.output for o in self.result.outcomes if o.status == "ok" and not o.transient}

    @property
    def has_unkept_output(self) -> bool:
        return any(outcome.transient for outcome in self.result.outcomes)

    @property
    def has_private_answer(self) -> bool:
        """A template may spell a marked value in any way, so such an answer is left out of traces and history."""
        return bool(self.hidden) or self.has_unkept_output

    def but(self, **fields: Any) -> "Run":
        """A copy with these fields changed, whether they are its own or its result's."""
        of_result = {name: fields.pop(name) for name in fields.keys() & self.result.__dict__.keys()}
        return self.model_copy(update=fields | {"result": self.result.model_copy(update=of_result)})

    def with_outcomes(self, ended: Mapping[int, Outcome]) -> "Run":
        outcomes = [ended[step.step_id] for step in self.plan.steps if step.step_id in ended]
        return self.but(outcomes=outcomes, outputs={o.step_id: o.output for o in outcomes if o.status == "ok"})


class InboxItem(Model):
    """Something that needs a person. It holds real values, since they must decide on them."""

    run_id: str
    kind: Wait
    created_at: datetime
    expires_at: datetime | None
    request: str
    requester: str | None
    summary: str
    proposal: str | None = None


class RunSummary(Model):
    """A line in the list of runs. `request` is masked."""

    run_id: str
    created_at: datetime
    status: Status
    request: str
    user_id: str | None = None

"""One call to an agent, and what comes back."""

from datetime import datetime
from typing import Any, Literal, Self

from agent_reach.contracts.model import Language, Model
from agent_reach.contracts.user import User


class Hop(Model):
    agent_id: str
    time: datetime
    status: str


class Earlier(Model):
    """How an earlier step of the run ended."""

    step_id: int
    skill: str
    task: str = ""
    status: str = "ok"
    arguments: dict[str, Any] = {}
    output: dict[str, Any] = {}
    message: str = ""
    duration_ms: float = 0


class Pause(Model):
    """A call that a handler may not make itself. It joins the plan, and the handler is called again after it."""

    skill: str
    arguments: dict[str, Any]
    memo: dict[str, Any] = {}


class Envelope(Model):
    protocol_version: int = 1
    message_id: str
    context_id: str
    trace_id: str
    traceparent: str | None = None
    """W3C Trace Context: the run's trace, and the span of the step that the call belongs to."""
    source_agent_id: str
    target_agent_id: str
    skill: str
    payload: dict[str, Any]
    ttl: float
    """Seconds left for the call, with its retries and fallback."""
    idempotency_key: str
    user: User | None = None
    hops: list[Hop] = []
    """The calls that led to this one."""
    fresh: bool = False
    """Its reply may feed a write, so no cache may give it."""
    whole: bool = False
    """Its reply is to be analysed, so rows are cut at `limits.analysis_rows` only."""
    language: Language = "en"
    results: list[Earlier] = []
    """Of the steps that it `uses`."""
    memo: dict[str, Any] | None = None
    """What the handler left when it paused. The last of `results` is then the call that it proposed."""


class Reply(Model):
    """A handler's plain dict means `Reply.ok(that dict)`."""

    status: Literal["ok", "not_found", "needs_input", "declined", "failed", "unknown_outcome", "paused"]
    output: dict[str, Any] = {}
    message: str = ""
    choices: list[dict[str, Any]] = []
    happened: bool = False
    """Set on a failure that came after the write took effect."""
    fallback: str | None = None
    """The agent that answered in place of the one asked."""
    fault: Literal["request", "passing", "unsent", "timeout", "sign_in"] | None = None
    """The target works and refused this request; it may work soon; it was never reached; it did not answer in time."""
    retry_after_s: float | None = None
    stale_s: float | None = None
    """The age of a last value that is served because the read failed."""
    context_id: str | None = None
    """The context that the agent says it answered for."""
    pause: Pause | None = None

    @property
    def took_effect(self) -> bool:
        return self.status == "ok" or self.happened

    def without_output(self) -> Self:
        """As it may be stored, for a skill with `keep: false`."""
        return self.model_copy(update={"output": {}, "choices": []})

    @classmethod
    def ok(cls, output: dict[str, Any]) -> Self:
        return cls(status="ok", output=output)

    @classmethod
    def not_found(cls, message: str = "") -> Self:
        """Nothing matched. That is an answer, not a fault; steps that needed the output are skipped."""
        return cls(status="not_found", message=message)

    @classmethod
    def ask(cls, message: str = "", choices: list[dict[str, Any]] | None = None) -> Self:
        """Put a question to the person, such as which of several matching records is meant."""
        return cls(status="needs_input", message=message, choices=choices or [])

    @classmethod
    def decline(cls, message: str) -> Self:
        """Refuse for a business reason. That is no fault, and nothing was changed."""
        return cls(status="declined", message=message)

    @classmethod
    def propose(cls, skill: str, arguments: dict[str, Any], memo: dict[str, Any] | None = None) -> Self:
        """Have a write made as a step of its own, under the usual approval, and then be called again with `memo`."""
        return cls(status="paused", pause=Pause(skill=skill, arguments=arguments, memo=memo or {}))

    @classmethod
    def unknown(cls, message: str) -> Self:
        """A write was sent, and whether it took effect is not known."""
        return cls(status="unknown_outcome", message=message)

    @classmethod
    def unavailable(cls, message: str, retry_after_s: float | None = None) -> Self:
        """Nothing was done, and the same call may work soon."""
        return cls(status="failed", message=message, fault="passing", retry_after_s=retry_after_s)

    @classmethod
    def sign_in(cls, message: str = "") -> Self:
        """Nothing was done, because the user has no valid token."""
        return cls(status="needs_input", message=message, fault="sign_in")

    @classmethod
    def refused(cls, message: str) -> Self:
        """This call failed, and the agent is well: it is not retried, and does not count towards the breaker."""
        return cls(status="failed", message=message, fault="request")

    @classmethod
    def failed(cls, message: str) -> Self:
        return cls(status="failed", message=message)

"""One call to an agent, and what comes back."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal, Self

from agent_reach.contracts.model import Model
from agent_reach.contracts.user import User


class Envelope(Model):
    protocol_version: int = 1
    message_id: str
    context_id: str
    trace_id: str
    source_agent_id: str
    target_agent_id: str
    skill: str
    payload: dict[str, Any]
    ttl: float
    """Seconds that the agent has to reply."""
    idempotency_key: str
    user: User | None = None


class Reply(Model):
    """A handler's plain dict means `Reply.ok(that dict)`."""

    status: Literal["ok", "not_found", "needs_input", "failed"]
    output: dict[str, Any] = {}
    message: str = ""
    choices: list[dict[str, Any]] = []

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
    def failed(cls, message: str) -> Self:
        return cls(status="failed", message=message)


Agent = Callable[[Envelope], Awaitable[Reply]]
"""The one shape of everything that dispatch can call."""

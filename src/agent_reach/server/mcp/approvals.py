"""An approval is put to the person in a form. The client shows it, and the model neither sees nor answers it."""

from typing import Any

from mcp import types

from agent_reach.contracts.run import Run
from agent_reach.server.conversation import Command, phrase

ANSWER_S = 900
"""After that, the run is left in the inbox."""


def can_ask(capabilities: types.ClientCapabilities | None) -> bool:
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def form_for(run: Run) -> dict[str, Any]:
    """It has no default, so a client that accepts every form as it stands decides nothing."""
    decision = {"type": "string", "title": phrase(run.language, "decision"), "enum": ["reject", "approve"]}
    reason = {"type": "string", "title": phrase(run.language, "reason")}
    return {"type": "object", "properties": {"decision": decision, "reason": reason}, "required": ["decision"]}


def decision_in(answer: object, seen: str | None) -> Command | None:
    """Some clients decline a form without showing it, so that rejects nothing."""
    if not isinstance(answer, types.ElicitResult) or answer.action != "accept" or not answer.content:
        return None
    decision, reason = answer.content.get("decision"), str(answer.content.get("reason") or "") or None
    if decision == "approve":
        return Command("approve", reason, seen)
    return Command("reject", reason) if decision == "reject" else None

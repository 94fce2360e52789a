"""Tells the answer to an agent's question from a new request, which comes to the same handler."""

from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.values import digest

_SLOT = "reach_question"
_TURNS_COMPARED = 3


async def ask(context: dict[str, Any], question: str, handle: str) -> Reply:
    """`handle` is what the answer will go on with."""
    await context["reach"].remember({_SLOT: {"handle": handle, "after": _place(await _turns(context))}})
    return Reply.ask(question)


async def open_handle(context: dict[str, Any]) -> str | None:
    """That of the question, if it was the conversation's last turn. The agent must have `history="all"`."""
    if not (asked := context["slots"].get(_SLOT)):
        return None
    *before, last = await _turns(context) or [{}]
    if last.get("status") == "needs_input" and _place(before) == asked["after"]:
        return str(asked["handle"])
    return None


async def _turns(context: dict[str, Any]) -> list[dict[str, Any]]:
    """A reply that nothing understood leaves the question open."""
    return [turn for turn in await context["reach"].history() if turn["status"] != "no_route"]


def _place(turns: list[dict[str, Any]]) -> str:
    return digest([turn["request"] for turn in turns[-_TURNS_COMPARED:]])[:16]

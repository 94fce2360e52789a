"""Who may call a skill, and the arguments that come from the user and from nowhere else."""

from typing import Any

from agent_reach.contracts.agent import AgentNode, Offer
from agent_reach.contracts.schema import types_of
from agent_reach.contracts.user import User
from agent_reach.gateway.toolbox import tool_of

Denial = tuple[str, dict[str, str]]
"""The key of the sentence that says why not, with its values."""


def denial(offer: Offer, user: User | None, *, by_role: bool = True) -> Denial | None:
    skill = offer.skill
    if by_role and skill.roles and not (user and set(skill.roles) & set(user.roles)):
        return "needs_role", {"roles": " / ".join(skill.roles)}
    if skill.from_user and user is None:
        return "needs_user", {}
    lacking = (source for source in skill.from_user.values() if user and _value(user, source) in (None, "", []))
    return next((("needs_attribute", {"name": source}) for source in lacking), None)


def bound(arguments: dict[str, Any], offer: Offer, user: User | None) -> dict[str, Any]:
    if not offer.skill.from_user:
        return arguments
    values = {name: _value(user, source) if user else None for name, source in offer.skill.from_user.items()}
    return arguments | {name: _typed(value, types_of(offer.bound.get(name, {}))) for name, value in values.items()}


def nested_denial(caller: Offer, offer: Offer, owner: AgentNode) -> str | None:
    """Another agent's own skills are there to be called. Its tools hold its authority, and are not."""
    if offer.agent_id == caller.agent_id or not tool_of(owner, offer.name):
        return None
    return f"{offer.name} is a tool of {offer.agent_id}, not of {caller.agent_id}. List it under `tools`."


def _value(user: User, source: str) -> Any:
    return user.id if source == "id" else user.attributes.get(source)


def _typed(value: Any, types: set[str]) -> Any:
    if (
        isinstance(value, str)
        and value.isascii()
        and value.isdecimal()
        and "integer" in types
        and "string" not in types
    ):
        return int(value) if str(int(value)) == value else value  # "007" is not user 7
    return str(value) if type(value) is int and types == {"string"} else value

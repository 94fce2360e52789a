"""An A2A agent, by its card."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import ValidationError

from agent_reach import extras
from agent_reach.adapters.runnables import TIMEOUT_MS
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.model import problems
from agent_reach.contracts.skill import Skill
from agent_reach.errors import ConfigError, suggest
from agent_reach.gateway.http.authorizers import Fixed
from agent_reach.gateway.http.credentials import bearer, fits_a_header

if TYPE_CHECKING:
    from a2a.types import AgentCard

_DESCRIPTION_CHARS = 1000
_MOST_EXAMPLES = 100


async def from_a2a(
    url: str,
    *,
    token: str | None = None,
    agent_id: str | None = None,
    effect: Literal["read", "write"] | None = None,
    skills: Mapping[str, Mapping[str, Any]] | None = None,
    endpoint: str | None = None,
    ca: str | Path | None = None,
    timeout_ms: int = TIMEOUT_MS,
) -> AgentNode:
    """`url` is the card's, or the agent's base. `skills` adds `Skill` fields to the card's, by their ids."""
    extras.require("a2a", "An A2A agent")
    if token is not None and not (token and fits_a_header(token)):
        raise ConfigError("token: it is empty, or holds a line break or a character that is not ASCII; copy it again")
    from agent_reach.adapters.a2a_agent import RemoteAgent
    from agent_reach.adapters.a2a_link import Link

    link = Link(url, Fixed(bearer(token)) if token else Fixed(), Path(ca) if ca else None, endpoint)
    card = await link.card()
    return AgentNode(
        agent_id=agent_id or card.name or link.origin,
        name=card.name,
        description=card.description,
        version=card.version or "1",
        skills=skills_of(card, effect, skills or {}),
        handler=RemoteAgent(link, card).handle,
        timeout_ms=timeout_ms,
        history="all",
    )


def skills_of(card: "AgentCard", effect: str | None, declared: Mapping[str, Mapping[str, Any] | None]) -> list[Skill]:
    """A card that lists none is one skill."""
    listed: dict[str, dict[str, Any]] = {
        one.id or one.name: {
            "description": (one.description or one.name)[:_DESCRIPTION_CHARS],
            "examples": [text for text in one.examples[:_MOST_EXAMPLES] if text.strip()],
        }
        for one in card.skills
    } or {card.name: {"description": card.description[:_DESCRIPTION_CHARS]}}
    if unknown := min(declared.keys() - listed.keys(), default=None):
        raise ConfigError(f"skills: the card has no skill {unknown!r}: {suggest(unknown, listed)}")
    skills = []
    for name, fields in listed.items():
        try:
            own = declared.get(name) or {}
            skills.append(Skill.model_validate({"name": name, "effect": effect, "cache_s": 0, **fields, **own}))
        except ValidationError as error:
            raise ConfigError(f"skill {name[:64]!r}: {'; '.join(problems(error))}") from None
    return skills

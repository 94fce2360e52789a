from typing import Any

from pydantic import Field, SecretStr

from agent_reach.contracts.model import Declared


class User(Declared):
    """The person who asks or decides."""

    id: str
    roles: list[str] = []
    attributes: dict[str, Any] = {}
    token: SecretStr | None = Field(default=None, exclude=True)
    """Their own access token, for tools that act as them. It is held in memory, and never stored."""

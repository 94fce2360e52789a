from typing import Any

from agent_reach.contracts.model import Declared


class User(Declared):
    """The person who asks or decides."""

    id: str
    roles: list[str] = []
    attributes: dict[str, Any] = {}

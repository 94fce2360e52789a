"""Users' access tokens. They are never stored, so after a restart a run asks its user to sign in again."""

from cachetools import TTLCache
from pydantic import SecretStr

from agent_reach.contracts.user import User

_MOST_USERS = 100_000
_HELD_S = 24 * 3600


class Tokens:
    def __init__(self) -> None:
        self._latest: TTLCache[str, SecretStr] = TTLCache(_MOST_USERS, _HELD_S)

    def note(self, user: User | None) -> None:
        if user and user.token:
            self._latest[user.id] = user.token

    def signed_in(self, user: User | None) -> User | None:
        """The user of a stored run, with the token that they last showed."""
        return user.model_copy(update={"token": self._latest.get(user.id)}) if user and not user.token else user

    def forget(self, user_id: str) -> None:
        self._latest.pop(user_id, None)

"""Users' access tokens. They are never stored, so after a restart a run asks its user to sign in again."""

from cachetools import TTLCache
from pydantic import SecretStr

from agent_reach.contracts.run import Run
from agent_reach.contracts.user import User

_MOST_USERS = 100_000
_HELD_S = 24 * 3600


class Tokens:
    def __init__(self) -> None:
        self._latest: TTLCache[str, SecretStr] = TTLCache(_MOST_USERS, _HELD_S)

    def note(self, user: User | None) -> None:
        if user and user.token:
            self._latest[user.id] = user.token

    def user_of(self, run: Run) -> User | None:
        """A run that was given a token, and lost it in the store, gets the one that its user showed last."""
        user = run.user
        if user and run.signed_in and not user.token:
            return user.model_copy(update={"token": self._latest.get(user.id)})
        return user

    def forget(self, user_id: str) -> None:
        self._latest.pop(user_id, None)

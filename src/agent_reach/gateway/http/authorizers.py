"""Whose authority a call carries."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from agent_reach.contracts.user import User
from agent_reach.gateway.http.credentials import Authorization, bearer, fits_a_header, revealed
from agent_reach.gateway.tool import ToolError


class Authorizer(ABC):
    @abstractmethod
    async def authorize(self, user: User | None, by: float) -> Authorization:
        """`by` is on the monotonic clock. Raises `ToolError`, and then nothing has been sent to the tool."""

    async def renew(self, refused: Authorization, user: User | None, by: float) -> Authorization | None:
        """Another in place of one that the target has refused, or `None` if there can be no other."""
        return None

    @property
    def as_user(self) -> bool:
        return False

    @property
    def fills(self) -> set[str]:
        """The headers and query parameters that it sets, in lower case."""
        return {"authorization"}

    @property
    def token_url(self) -> str | None:
        return None


@dataclass(frozen=True)
class Fixed(Authorizer):
    authorization: Authorization = field(default_factory=Authorization)

    async def authorize(self, user: User | None, by: float) -> Authorization:
        return self.authorization

    @property
    def fills(self) -> set[str]:
        return {name.lower() for name in (*self.authorization.headers, *self.authorization.query)}


class UsersOwn(Authorizer):
    """The token that the user came with."""

    async def authorize(self, user: User | None, by: float) -> Authorization:
        return bearer(token_of(user))

    async def renew(self, refused: Authorization, user: User | None, by: float) -> Authorization | None:
        raise sign_in("the target refused the user's token")

    @property
    def as_user(self) -> bool:
        return True


def token_of(user: User | None) -> str:
    if user is None:
        raise ToolError("it acts as the calling user, and this call has none; pass `user`", fault="request")
    token = revealed(user.token)
    if not (token and fits_a_header(token)):
        raise sign_in("the user has no valid token")
    return token


def sign_in(cause: str) -> ToolError:
    return ToolError(cause, status="needs_input", fault="sign_in")

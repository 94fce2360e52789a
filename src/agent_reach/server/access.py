"""Who is calling."""

import hmac
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from cachetools import TTLCache
from pydantic import SecretStr

from agent_reach.contracts.token import ADMIN, APPROVER, FRONT_END, NODE, USER, Token, digest_of
from agent_reach.contracts.user import User
from agent_reach.errors import StoreError
from agent_reach.server.refusals import RefusalError
from agent_reach.store.tokens import TokenStore

VARIABLE = "REACH_API_TOKEN"
_ADMIN = User(id="admin", roles=[ADMIN])
_PEER = User(id="another server")
_REMEMBERED_S = 1
"""How long a token that another process has revoked may still work."""
_MOST_REMEMBERED = 10_000
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Principal:
    user: User
    token: Token
    digest: str
    """Of the secret that was shown, with which a long connection asks `Access.holds` again."""

    def has(self, role: str) -> bool:
        """An admin has every role of the server's. An approver is also a user."""
        held = self.user.roles
        return role in held or ADMIN in held or (role == USER and (APPROVER in held or FRONT_END in held))

    def require(self, role: str) -> None:
        if not self.has(role):
            raise RefusalError(403, f"This takes the role {role}, which {self.user.id} does not have.")

    def with_own_token(self, secret: SecretStr | None) -> "Principal":
        """The person's token for tools that act as them."""
        return Principal(self.user.model_copy(update={"token": secret}), self.token, self.digest) if secret else self


class Access:
    def __init__(self, tokens: TokenStore, session_s: float) -> None:
        self.tokens = tokens
        self._session_s = session_s
        self._configured = digest_of(secret) if (secret := os.environ.get(VARIABLE, "").strip()) else None
        self._known: TTLCache[str, Token] = TTLCache(_MOST_REMEMBERED, _REMEMBERED_S)
        self._own_tokens: TTLCache[str, SecretStr] = TTLCache(_MOST_REMEMBERED, session_s)
        self.peer_secret = secrets.token_urlsafe(32)
        """Lasts as long as this process. Other servers read it from the store, to reach this one's nodes."""
        self._peer_digest = digest_of(self.peer_secret)

    def is_peer(self, principal: Principal) -> bool:
        return hmac.compare_digest(principal.digest, self._peer_digest)

    async def first_token(self) -> str | None:
        """An admin's, if there is no other way in."""
        return None if self._configured else await self.tokens.issue_first(_ADMIN)

    async def principal(self, secret: str | None) -> Principal:
        if not secret or (token := await self._token(digest := digest_of(secret))) is None:
            raise RefusalError(
                401, "Give a valid token, as `Authorization: Bearer TOKEN`. `reach token issue` makes one."
            )
        return Principal(token.user, token, digest).with_own_token(self._own_tokens.get(token.token_id))

    async def holds(self, principal: Principal) -> bool:
        """False once its token has expired or been revoked."""
        return await self._token(principal.digest) is not None

    async def is_revoked(self, principal: Principal) -> bool:
        """For a node, which is kept on while the store is down."""
        with suppress(StoreError):
            return not await self.holds(principal)
        return False

    async def named(self, principal: Principal, user_id: str) -> Principal:
        """The person whom a trusted front end names, with the roles of the tokens that have been issued to them."""
        if FRONT_END not in principal.user.roles:
            raise RefusalError(403, f"Only a token with the role {FRONT_END} may name its user.")
        if not 0 < len(user_id := user_id.strip()) <= _LONGEST_NAME:
            raise RefusalError(422, f"A user's name has from 1 to {_LONGEST_NAME} characters.")
        if await self.is_reserved(user_id):
            raise RefusalError(
                403, f"{user_id!r} is the name of a program or of the built-in admin, and not a person's."
            )
        known = [token.user for token in await self.tokens.issued(user_id)]
        roles = {USER, *(role for user in known for role in user.roles)} - {ADMIN, NODE, FRONT_END}
        attributes = {name: value for user in known for name, value in user.attributes.items()}
        return Principal(
            User(id=user_id, roles=sorted(roles), attributes=attributes), principal.token, principal.digest
        )

    async def is_reserved(self, user_id: str) -> bool:
        tokens = await self.tokens.issued(user_id)
        return user_id == _ADMIN.id or any({NODE, FRONT_END} & set(token.user.roles) for token in tokens)

    async def open_session(self, user: User, parent: Token | None = None) -> tuple[str, float]:
        """The secret for a browser's cookie, and its lifetime. With no `parent`, the person came through OIDC."""
        lifetime_s = self._session_s
        if parent and parent.expires_at:
            lifetime_s = max(1, min(lifetime_s, (parent.expires_at - datetime.now(UTC)).total_seconds()))
        parent_id = (parent.parent_id or parent.token_id) if parent else "oidc"
        secret, token = await self.tokens.issue(user, lifetime_s, parent_id)
        if user.token:
            self._own_tokens[token.token_id] = user.token
        return secret, lifetime_s

    async def close_session(self, principal: Principal) -> None:
        if principal.token.parent_id:
            await self.tokens.revoke(principal.token.token_id)
            self._known.pop(principal.digest, None)
            self._own_tokens.pop(principal.token.token_id, None)

    async def _token(self, digest: str) -> Token | None:
        configured_id = self._configured and f"env-{digest_of(self._configured)[:12]}"
        if self._configured and configured_id and hmac.compare_digest(digest, self._configured):
            return Token(token_id=configured_id, user=_ADMIN, created_at=datetime.now(UTC))
        if hmac.compare_digest(digest, self._peer_digest):
            return Token(token_id=f"peer-{digest[:12]}", user=_PEER, created_at=datetime.now(UTC))
        if (token := self._known.get(digest)) is None and (token := await self.tokens.find(digest)):
            if (token.parent_id or "").startswith("env-") and token.parent_id != configured_id:
                return None  # the variable has changed since this session was opened with it
            self._known[digest] = token
        return token

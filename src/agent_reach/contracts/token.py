from datetime import datetime
from hashlib import sha256

from agent_reach.contracts.model import Model
from agent_reach.contracts.user import User

USER, APPROVER, NODE, ADMIN, FRONT_END = "user", "approver", "node", "admin", "front_end"


class Token(Model):
    """What is known of a token. Its secret is stored only as a digest."""

    token_id: str
    user: User
    created_at: datetime
    expires_at: datetime | None = None
    parent_id: str | None = None
    """Of a browser's session: the token that it was opened with, or `oidc`."""


def digest_of(secret: str) -> str:
    """A secret has 256 random bits, so a quick hash is enough."""
    return sha256(secret.encode(errors="replace")).hexdigest()

"""One attempt to sign in. It lives in the browser's cookie, so the server keeps nothing for a caller with no token."""

import hmac
import re
import secrets
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, unquote

_ROUTE = re.compile(r"#/[\w./?=&%~:+,-]{0,500}", re.ASCII)
_SEED = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True, repr=False)
class Attempt:
    seed: str
    route: str
    """The console's page to come back to. It is only ever a fragment, so it cannot lead to another site."""

    @classmethod
    def begin(cls, route: str) -> Self:
        return cls(secrets.token_hex(32), _checked(route))

    @classmethod
    def resume(cls, cookie: str, state: str) -> Self | None:
        """`None` unless this browser began the attempt that `state` belongs to."""
        seed, _, route = cookie.partition(".")
        if not _SEED.fullmatch(seed):
            return None
        attempt = cls(seed, _checked(unquote(route)))
        return attempt if hmac.compare_digest(attempt.state.encode(), state.encode(errors="replace")) else None

    @property
    def cookie(self) -> str:
        return f"{self.seed}.{quote(self.route, safe='')}"

    @property
    def state(self) -> str:
        return self._derived("state")

    @property
    def nonce(self) -> str:
        return self._derived("nonce")

    @property
    def verifier(self) -> str:
        return self._derived("verifier")

    def _derived(self, purpose: str) -> str:
        """The state and the nonce pass through URLs, and tell nothing of the verifier."""
        return hmac.new(self.seed.encode(), purpose.encode(), "sha256").hexdigest()


def _checked(route: str) -> str:
    return route if _ROUTE.fullmatch(route) else ""

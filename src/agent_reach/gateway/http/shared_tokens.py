"""Tokens that several servers hold together.

A lock alone would only make them refresh one after the other, the second with a refresh token that the first has spent.
So the tokens are shared too, encrypted under the secrets that would get them anyway.
"""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any

from agent_reach.errors import StoreError
from agent_reach.gateway.http.tokens import Chain, Fetch, Token
from agent_reach.gateway.tool import ToolError
from agent_reach.redis.link import Link
from agent_reach.redis.vault import Vault

_DAY_S = 86_400
_SPARE_S = 5


@dataclass(frozen=True)
class SharedTokens:
    link: Link
    vault: Vault
    timeout_s: float
    chain: Chain | None

    async def fetched(self, scope: str, fetch: Fetch, old: Token | None) -> Token:
        """The token that another server has got in place of `old`, or else a new one."""
        try:
            async with self.vault.locked(self.timeout_s + _SPARE_S):
                return await self._replaced(await self.vault.read(), scope, fetch, old)
        except StoreError as error:
            if self.chain and not self.chain.is_steady:
                raise ToolError(f"no token: another server may be refreshing it, and {error}", fault="unsent") from None
        return await fetch(old)

    async def _replaced(self, held: dict[str, Any], scope: str, fetch: Fetch, old: Token | None) -> Token:
        if self.chain and "chain" in held and (theirs := Chain(**held["chain"])).rotations >= self.chain.rotations:
            vars(self.chain).update(vars(theirs))
        if entry := held.get("tokens", {}).get(scope):
            good_until = entry["until"] - time.time() + monotonic()
            shared = Token(entry["access"], good_until, entry["refresh"], is_second_hand=True)
            if monotonic() < shared.good_until and not (old and old.access == shared.access):
                return shared
            old = shared
        token = await fetch(old)
        try:
            await self._store(held, scope, token)
        except StoreError:
            self.link.owe(self.vault.key, self._later(scope, token))
        return token

    def _later(self, scope: str, token: Token) -> Callable[[], Awaitable[None]]:
        async def store() -> None:
            # With no lock: ours could not be released either, and whoever gets it next must find this.
            held = await self.vault.read()
            if self.chain and self.chain.rotations > held.get("chain", {}).get("rotations", 0):
                await self._store(held, scope, token)

        return store

    async def _store(self, held: dict[str, Any], scope: str, token: Token) -> None:
        entry = {"access": token.access, "until": token.good_until - monotonic() + time.time()}
        secret: dict[str, Any] = {"tokens": held.get("tokens", {}) | {scope: entry | {"refresh": token.refresh}}}
        if self.chain:
            secret["chain"] = vars(self.chain)
        await self.vault.write(secret, 365 * _DAY_S if self.chain else _DAY_S)

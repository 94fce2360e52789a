"""Access tokens in memory. However many calls need one, it is fetched once."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from time import monotonic

from cachetools import LRUCache

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.tool import ToolError

_MOST_TOKENS = 10_000


@dataclass(frozen=True, repr=False)
class Token:
    access: str
    good_until: float
    """On the monotonic clock, a little before it expires."""
    refresh: str = ""
    is_second_hand: bool = False
    """Another server got it."""


@dataclass(repr=False)
class Chain:
    """A credential's refresh token, which its server may replace at each use."""

    token: str
    rotations: int = 0
    is_steady: bool = False
    """It has been used, and was not replaced."""

    def follow(self, given: str) -> None:
        self.is_steady = given in ("", self.token)
        if not self.is_steady:
            self.token, self.rotations = given, self.rotations + 1


class RefusedError(ToolError):
    """An error response of RFC 6749, section 5.2."""

    def __init__(self, code: str, description: str) -> None:
        super().__init__(f"no token: its server answered {code}{description and ': '}{description}")
        self.code = code


Fetch = Callable[[Token | None], Awaitable[Token]]
"""Gets a token, given the one that it replaces."""


class Tokens:
    def __init__(self) -> None:
        self._held: LRUCache[Hashable, Token] = LRUCache(_MOST_TOKENS)
        self._fetching: dict[Hashable, asyncio.Task[Token | Reply]] = {}

    async def get(self, key: Hashable, fetch: Fetch, by: float, refused: str | None = None) -> Token:
        """A call that was refused an older token than the one held gets that one, and causes no fetch."""
        held = self._held.get(key)
        if held and held.access == refused:
            held = self._held[key] = Token(held.access, 0, held.refresh)
        if held and monotonic() < held.good_until:
            return held
        if key not in self._fetching:
            # Its own task, since a caller's time-out must not lose a refresh token that the server has rotated.
            self._fetching[key] = asyncio.create_task(self._replace(key, fetch, held))
        task = self._fetching[key]
        await asyncio.wait([task], timeout=max(by - monotonic(), 0))
        if not task.done() or task.cancelled():
            raise ToolError("no token: its server did not answer in time", fault="unsent")
        if isinstance(outcome := task.result(), Reply):
            raise ToolError(**dict(outcome))
        return outcome

    async def close(self) -> None:
        tasks = list(self._fetching.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._held.clear()

    async def _replace(self, key: Hashable, fetch: Fetch, old: Token | None) -> Token | Reply:
        try:
            token = self._held[key] = await fetch(old)
        except ToolError as error:
            return error.reply
        finally:
            del self._fetching[key]
        return token

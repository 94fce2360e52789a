"""How many calls of each skill have failed in a row, on whichever server, and when it is next probed."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from agent_reach.contracts.settings import PolicySettings
from agent_reach.redis.link import NOW, Link

_STATE = f"""{NOW}
local count, time = 'failures:' .. ARGV[1], 'probe:' .. ARGV[1]
local state = redis.call('HMGET', KEYS[1], count, time)
local failures, wait = tonumber(state[1] or 0), (state[2] or 0) - now
local is_open = failures >= tonumber(ARGV[2])
"""
_LOOK = f"{_STATE} return {{failures, tostring(wait)}}"
_CLAIM = f"""{_STATE}
if not is_open then return 1 end
if wait > 0 then return 0 end
redis.call('HSET', KEYS[1], time, now + ARGV[3])
return 1
"""
_FAIL = f"""{_STATE}
redis.call('HINCRBY', KEYS[1], count, 1)
if ARGV[4] == '1' or not is_open then redis.call('HSET', KEYS[1], time, now + ARGV[3]) end
redis.call('EXPIRE', KEYS[1], math.ceil(ARGV[3]) + 86400)
"""
_SUCCEED = f"{_STATE} redis.call('HDEL', KEYS[1], count, time)"


class Breakers:
    def __init__(self, link: Link, settings: PolicySettings) -> None:
        self._link, self._settings = link, settings
        self._telling: dict[str, asyncio.Task[None]] = {}

    async def look(self, agent_id: str, skill: str) -> tuple[int, float]:
        """Its failures, and the seconds until a probe. Raises `StoreError`."""
        if (telling := self._telling.get(agent_id)) and not self._link.fault:
            await asyncio.shield(telling)
        failures, wait_s = await self._run(_LOOK, agent_id, skill)
        return int(failures), float(wait_s)

    async def claim(self, agent_id: str, skill: str, for_s: float) -> bool:
        """Whether this server is the one to probe it. Raises `StoreError`."""
        return bool(await self._run(_CLAIM, agent_id, skill, for_s))

    def note(self, agent_id: str, skill: str, *, failed: bool, probe: bool) -> None:
        """Not awaited, so that nothing stands between a write's reply and its record."""
        script = _FAIL if failed else _SUCCEED
        self._tell(agent_id, partial(self._run, script, agent_id, skill, self._settings.probe_after_s, int(probe)))

    def forget(self, agent_id: str) -> None:
        key = self._link.key("breakers", agent_id)
        self._tell(agent_id, partial(self._link.call, lambda: self._link.client.delete(key)))

    def _tell(self, agent_id: str, work: Callable[[], Awaitable[object]]) -> None:
        self._telling[agent_id] = self._link.soon(work)

    async def _run(self, script: str, agent_id: str, skill: str, *values: float) -> Any:
        key = self._link.key("breakers", agent_id)
        return await self._link.run(script, [key], skill, self._settings.breaker_failures, *values)

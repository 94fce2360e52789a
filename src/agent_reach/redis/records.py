"""Texts that are replaced only over the version that they were made from."""

from collections.abc import AsyncIterator
from functools import partial
from uuid import uuid4

from agent_reach.redis.link import Link

_SWAP = """
if (redis.call('HGET', KEYS[1], 'stamp') or '') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'stamp', ARGV[2], 'record', ARGV[3])
if ARGV[4] == '0' then redis.call('PERSIST', KEYS[1]) else redis.call('PEXPIRE', KEYS[1], ARGV[4]) end
return 1
"""


class Records:
    """Every method raises `StoreError`."""

    def __init__(self, link: Link) -> None:
        self._link = link

    async def get(self, key: str) -> tuple[str, str | None]:
        """Its stamp, which no other version ever has, and its text."""
        stamp, text = await self._link.call(lambda: self._link.client.hmget(key, ["stamp", "record"]), insists=True)
        return str(stamp or ""), None if text is None else str(text)

    async def swap(self, key: str, stamp: str, text: str, lifetime_s: float | None) -> bool:
        """False if it has changed since it had that stamp."""
        lifetime_ms = 0 if lifetime_s is None else max(int(min(lifetime_s, 1e10) * 1000), 1)
        return bool(await self._link.run(_SWAP, [key], stamp, uuid4().hex, text, lifetime_ms, insists=True))

    async def delete(self, keys: list[str]) -> None:
        await self._link.call(lambda: self._link.client.delete(*keys), insists=True)

    async def matching(self, pattern: str) -> AsyncIterator[list[str]]:
        cursor = 0
        while True:
            cursor, keys = await self._link.call(partial(self._link.client.scan, cursor, pattern, 1000), insists=True)
            if keys:
                yield list(map(str, keys))
            if not cursor:
                return

    async def endless(self, keys: list[str]) -> list[str]:
        """Those of them that have no lifetime."""
        asked = self._link.client.pipeline(transaction=False)
        for key in keys:
            asked.pttl(key)
        return [
            key
            for key, left in zip(keys, await self._link.call(asked.execute, insists=True), strict=True)
            if left == -1
        ]

"""The cached replies of reads. Each belongs to an epoch, which any server's write ends."""

from dataclasses import dataclass
from uuid import uuid4

from agent_reach.errors import StoreError
from agent_reach.redis.link import NOW, Link

# An epoch also ends with Redis's process: what it loads from its file knows nothing of the writes made meanwhile.
_GET = f"""{NOW}
redis.call('SET', KEYS[1], ARGV[1], 'NX')
local info = redis.pcall('INFO', 'server')
local epoch = redis.call('GET', KEYS[1]) .. (type(info) == 'string' and info:match('run_id:(%x+)') or '')
local entry = redis.call('HMGET', KEYS[2], 'epoch', 'at', 'text')
if entry[1] ~= epoch then return {{epoch}} end
return {{epoch, entry[3], tostring(now - entry[2])}}
"""
_PUT = f"""{NOW}
redis.call('HSET', KEYS[1], 'epoch', ARGV[1], 'text', ARGV[2], 'at', now)
redis.call('PEXPIRE', KEYS[1], ARGV[3])
"""
_MOST_CHARS = 1_000_000


@dataclass(frozen=True)
class Found:
    epoch: str
    text: str | None = None
    age_s: float = 0


class Replies:
    def __init__(self, link: Link) -> None:
        self._link, self._epoch = link, link.key("epoch")
        self._outdated = self._ended = 0

    def outdate(self) -> None:
        """From now on for this server; for the others once `tell` has got through."""
        self._outdated += 1

    async def tell(self) -> None:
        try:
            await self._end_epoch()
        except StoreError:
            self._link.owe("epoch", self._end_epoch)

    def tell_soon(self) -> None:
        self._link.soon(self.tell)

    async def get(self, name: str) -> Found:
        """Raises `StoreError`."""
        await self._end_epoch()
        epoch, *entry = await self._link.run(_GET, [self._epoch, self._link.key("reply", name)], uuid4().hex)
        return Found(epoch, entry[0], max(float(entry[1]), 0)) if entry else Found(epoch)

    async def put(self, name: str, epoch: str, text: str, lifetime_s: float) -> None:
        """`epoch` is from before the read began. Raises `StoreError`."""
        if len(text) <= _MOST_CHARS:
            lifetime_ms = max(int(min(lifetime_s, 1e10) * 1000), 1)
            await self._link.run(_PUT, [self._link.key("reply", name)], epoch, text, lifetime_ms)

    async def _end_epoch(self) -> None:
        if (wanted := self._outdated) > self._ended:
            await self._link.call(lambda: self._link.client.set(self._epoch, uuid4().hex))
            self._ended = max(self._ended, wanted)

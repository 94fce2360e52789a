"""The connection to Redis, and what is done while it is away."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from hashlib import sha1
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from agent_reach import extras
from agent_reach.contracts.cluster import shown
from agent_reach.errors import ConfigError, StoreError
from agent_reach.threads import detached

if TYPE_CHECKING:
    from redis.asyncio import Redis

T = TypeVar("T")

NOW = "local clock = redis.call('TIME') local now = clock[1] + clock[2] / 1e6 "
"""Begins a script. Redis's clock is the one that all servers have."""
_ANSWER_S = 2
_START_S = 10
_PROBE_S = _TICK_S = 0.25
_CONNECTIONS = 16
_MOST_OWED = 100_000
_OPTIONS = re.compile(r"db|username|password|client_name|ssl_(ca_certs|certfile|keyfile|cert_reqs|check_hostname)")
_log = logging.getLogger("agent_reach")


class Link:
    """After a fault, calls fail at once until a probe gets through. None is ever sent twice."""

    def __init__(self, url: str) -> None:
        self.name = f"Redis at {shown(url)}"
        self._prefix, url = _parted(url)
        extras.require("redis", "context_store_url")
        from redis import asyncio as client
        from redis.exceptions import NoScriptError, RedisError

        self._faults, self._no_script = (RedisError, OSError), NoScriptError
        waits: dict[str, Any] = {"timeout": None, "socket_timeout": None, "socket_connect_timeout": None}
        try:
            pool = client.BlockingConnectionPool.from_url(
                url, max_connections=_CONNECTIONS, protocol=2, decode_responses=True, **waits
            )
            pool.make_connection()  # type: ignore[no-untyped-call]
        except (TypeError, ValueError, RedisError):
            raise ConfigError("context_store_url has an option that cannot be used; `ssl_` needs rediss://.") from None
        self.client: Redis = client.Redis.from_pool(pool)
        self.fault: str | None = None
        self._owed: dict[Hashable, Callable[[], Awaitable[object]]] = {}
        self._recovery: asyncio.Task[None] | None = None
        self._errands: set[asyncio.Task[None]] = set()
        self.is_closed = False

    @classmethod
    async def open(cls, url: str) -> Self:
        link = await detached(lambda: cls(url))
        try:
            await link._probe(_START_S)
        except BaseException:
            await link.close()
            raise
        return link

    def key(self, *parts: str) -> str:
        """No part can reach into another, or stand for a pattern."""
        return ":".join([self._prefix, *(quote(part, safe="", errors="surrogatepass") for part in parts)])

    async def call(self, work: Callable[[], Awaitable[T]], *, insists: bool = False) -> T:
        """Raises `StoreError`. A caller that has no lesser mode `insists`, and need not wait for the probe."""
        if self.fault and not insists:
            raise StoreError(self.fault)
        try:
            return await self._within(_ANSWER_S, work)
        except StoreError as error:
            if not (self.fault or self.is_closed):
                _log.warning("%s Until it is back, follow-ups are refused and each server keeps its own limits.", error)
            self.fault = str(error)
            self._recover()
            raise

    async def run(self, script: str, keys: Sequence[str], *values: str | float, insists: bool = False) -> Any:
        async def work() -> Any:
            name = sha1(script.encode(), usedforsecurity=False).hexdigest()
            try:
                return await self.client.evalsha(name, len(keys), *keys, *values)
            except self._no_script:
                return await self.client.eval(script, len(keys), *keys, *values)

        return await self.call(work, insists=insists)

    def soon(self, work: Callable[[], Awaitable[object]]) -> "asyncio.Task[None]":
        """Work that nobody need wait for, and that is dropped if Redis is away."""

        async def errand() -> None:
            with suppress(StoreError):
                await work()

        self._errands.add(task := asyncio.create_task(errand()))
        task.add_done_callback(self._errands.discard)
        return task

    def owe(self, name: Hashable, work: Callable[[], Awaitable[object]]) -> None:
        """Work to try again until it raises no `StoreError`. It replaces any of the same name."""
        if len(self._owed) < _MOST_OWED:
            self._owed[name] = work
            self._recover()

    async def close(self) -> None:
        self.is_closed = True
        await asyncio.gather(*self._errands, return_exceptions=True)
        if self._recovery:
            self._recovery.cancel()
            await asyncio.wait([self._recovery])
        with suppress(StoreError):
            await self._within(_ANSWER_S, self.client.aclose)

    async def _within(self, seconds: float, work: Callable[[], Awaitable[T]]) -> T:
        """The time is counted in ticks, so that a stall of this process is not taken for one of Redis."""
        loop, limit = asyncio.get_running_loop(), asyncio.timeout(None)
        timer: asyncio.TimerHandle

        def tick(left_s: float) -> None:
            nonlocal timer
            if left_s > 0:
                timer = loop.call_later(_TICK_S, tick, left_s - _TICK_S)
            else:
                limit.reschedule(loop.time())

        timer = loop.call_later(_TICK_S, tick, seconds - _TICK_S)
        try:
            async with limit:
                return await work()
        except TimeoutError:
            raise StoreError(f"{self.name} did not answer within {seconds:g} s.") from None
        except self._faults as error:
            raise StoreError(f"{self.name}: {' '.join(str(error).split())[:200].rstrip('.')}.") from None
        finally:
            timer.cancel()

    async def _probe(self, seconds: float) -> None:
        """A write, since a replica or a full Redis answers a ping."""
        await self._within(seconds, lambda: self.client.set(self.key("probe"), "", px=1))

    def _recover(self) -> None:
        if not self.is_closed and (self._recovery is None or self._recovery.done()):
            self._recovery = asyncio.create_task(self._until_back())

    async def _until_back(self) -> None:
        while self.fault or self._owed:
            await asyncio.sleep(_PROBE_S)
            with suppress(StoreError):
                if self.fault:
                    await self._probe(_ANSWER_S)
                    self.fault = None
                    _log.warning("%s is back.", self.name)
                for name, work in list(self._owed.items()):
                    await work()
                    if self._owed.get(name) is work:
                        del self._owed[name]


calling: ContextVar[Link | None] = ContextVar("calling", default=None)
"""The link of the center whose call this is. A project's tools are made before any center has one."""


def _parted(url: str) -> tuple[str, str]:
    """The prefix of our keys, and the URL without it."""
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    prefix = options.pop("prefix", "reach")
    if not re.fullmatch(r"[\w.-]{1,50}", prefix, re.ASCII):
        raise ConfigError("The prefix in context_store_url takes 1 to 50 letters, digits, dots, dashes or underscores.")
    if not all(map(_OPTIONS.fullmatch, options)):
        raise ConfigError("context_store_url has an unknown option. It takes `prefix`; docs/redis.md lists the others.")
    if not re.fullmatch(r"/?\d*", parts.path):
        raise ConfigError("The path of context_store_url is the number of a database, as in redis://HOST:6379/0.")
    return prefix, parts._replace(query=urlencode(options)).geturl()

"""A secret that one server at a time may replace. Redis sees neither it nor what it belongs to."""

import asyncio
import hmac
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from joserfc import jwe
from joserfc.errors import JoseError
from joserfc.jwk import OctKey
from redis.exceptions import LockError

from agent_reach.errors import StoreError
from agent_reach.redis.link import Link

_POLL_S = 0.05
_HEADER = {"alg": "dir", "enc": "A256GCM"}
_REGISTRY = jwe.JWERegistry(algorithms=list(_HEADER.values()))


class Vault:
    """Only those who know all of `known` can find or read it. Every method raises `StoreError`."""

    def __init__(self, link: Link, known: Sequence[str | None]) -> None:
        material = json.dumps(known).encode()
        name = hmac.digest(material, b"name", "sha256").hex()
        self._link, self._cipher = link, OctKey.import_key(hmac.digest(material, b"cipher", "sha256"))
        self.key, self._lock = link.key("tokens", name), link.key("refreshing", name)

    @asynccontextmanager
    async def locked(self, longest_s: float) -> AsyncIterator[None]:
        """The lock of a server that has died lapses after `longest_s`."""
        lock = self._link.client.lock(self._lock, timeout=longest_s, blocking=False, thread_local=False)
        acquire = partial(lock.acquire, token=(holder := uuid4().hex.encode()))
        while not await self._link.call(acquire, insists=True):  # noqa: ASYNC110 (another process has it)
            await asyncio.sleep(_POLL_S)

        async def release() -> None:
            with suppress(LockError):  # it has lapsed
                await lock.do_release(holder)

        try:
            yield
        finally:
            try:
                await self._link.call(release)
            except StoreError:
                self._link.owe(self._lock, lambda: self._link.call(release))

    async def read(self) -> dict[str, Any]:
        sealed = await self._link.call(lambda: self._link.client.get(self.key), insists=True)
        with suppress(JoseError, ValueError):
            if sealed:
                return dict(json.loads(jwe.decrypt_compact(sealed, self._cipher, registry=_REGISTRY).plaintext or b""))
        return {}

    async def write(self, secret: dict[str, Any], lifetime_s: int) -> None:
        sealed = jwe.encrypt_compact(dict(_HEADER), json.dumps(secret), self._cipher, registry=_REGISTRY)
        await self._link.call(lambda: self._link.client.set(self.key, sealed, ex=lifetime_s), insists=True)

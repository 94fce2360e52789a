"""Keeps a server connected to RabbitMQ."""

import asyncio
import logging
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from time import monotonic, time

from agent_reach.amqp.connection import Tasks, connected, unreachable
from agent_reach.contracts.cluster import BrokerSettings, shown
from agent_reach.contracts.envelope import Reply
from agent_reach.errors import ConfigError, StoreError
from agent_reach.server.broker.keyring import Keyring
from agent_reach.server.broker.switchboard import Switchboard
from agent_reach.server.door import Door
from agent_reach.store.claims import ClaimStore

_REDIAL_S, _SWEEP_S, _PRUNE_S, _CLOSING_S = 1, 1, 60, 2
_log = logging.getLogger("agent_reach")


class Station:
    def __init__(self, door: Door, settings: BrokerSettings) -> None:
        self._door, self._url, self._prefix = door, settings.url.get_secret_value().strip(), settings.prefix

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        """Raises `ConfigError` if RabbitMQ is down at the start."""
        claims, own, withdrawals = ClaimStore(self._door.runtime.database), Tasks(), Tasks()
        first: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        try:
            dialling = own.start(self._keep_connected(claims, withdrawals, first))
            await asyncio.wait((first, dialling), return_when=asyncio.FIRST_COMPLETED)
            (first if first.done() else dialling).result()
            own.start(self._keep_sweeping(claims))
            yield
        finally:
            await own.close()
            await withdrawals.close(_CLOSING_S)

    async def _keep_connected(self, claims: ClaimStore, withdrawals: Tasks, first: "asyncio.Future[None]") -> None:
        keyring, was_up = Keyring(self._door), False
        while True:
            try:
                async with (
                    connected(self._url, self._prefix) as connection,
                    Switchboard(self._door, connection, keyring, claims, withdrawals).open(),
                ):
                    _log.info("Connected to RabbitMQ at %s.", shown(self._url))
                    was_up = True
                    if not first.done():
                        first.set_result(None)
                    await connection.lost.wait()
            except ConnectionError as error:
                if not first.done():
                    return first.set_exception(ConfigError(unreachable(self._url, error)))
            if was_up:
                _log.warning("RabbitMQ at %s was lost. Its nodes are away until it is back.", shown(self._url))
            was_up = False
            await asyncio.sleep(_REDIAL_S * (0.5 + random.random()))

    async def _keep_sweeping(self, claims: ClaimStore) -> None:
        prunes_at = 0.0
        due: list[tuple[str, str, Reply]] = []  # the store gives each once, and may be away when it is to be put back
        while True:
            await asyncio.sleep(_SWEEP_S)
            with suppress(StoreError):
                due = due or await claims.late()
                while due:
                    message_id, key, reply = due[-1]
                    try:
                        await self._door.runtime.services.effects.answer_late(key, reply)
                    except StoreError:
                        await claims.put_back(message_id)
                    due.pop()
                if monotonic() > prunes_at:
                    await claims.prune(time())
                    prunes_at = monotonic() + _PRUNE_S

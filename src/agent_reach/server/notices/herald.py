"""Finds what is to be told in the store, whichever process put it there, and has each notice sent at most once."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from agent_reach.contracts.event import Event
from agent_reach.contracts.run import Run
from agent_reach.contracts.user import User
from agent_reach.contracts.values import digest
from agent_reach.errors import ConfigError, NoSuchRunError, StoreError
from agent_reach.events import Entry, serving
from agent_reach.masking import Masker
from agent_reach.server.door import Door
from agent_reach.server.notices import audience
from agent_reach.server.notices.audience import Addressee
from agent_reach.server.notices.courier import Courier
from agent_reach.server.notices.wording import Wording, of_decision, of_item
from agent_reach.store.notices import NoticeStore, key_of

_POLL_S = 1
_CLOSING_S = 3
_ATTEMPTS = 10
_OLDEST = timedelta(days=7)
_OVERLAP = timedelta(minutes=5)
"""A decision bears the time at which it was made, and is committed a little later."""
_log = logging.getLogger("agent_reach.notices")


class Herald:
    def __init__(self, door: Door) -> None:
        self._door, self._runs, self._settings = door, door.runtime.runs, door.settings.notices
        self._store, self._masker = NoticeStore(door.runtime.database), Masker(door.center.settings.masking)
        self._couriers = _couriers(door)
        self._revisions: dict[str, int] = {}
        self._decisions: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._wanted, self._closing = asyncio.Event(), asyncio.Event()

    @asynccontextmanager
    async def at_work(self) -> AsyncIterator[None]:
        since = max(await self._store.beginning(), datetime.now(UTC) - _OLDEST)
        looking = asyncio.create_task(self._keep_looking(since))
        self._runs.after_commit.append(self._note)
        try:
            yield
        finally:
            self._runs.after_commit.remove(self._note)
            looking.cancel()
            self._closing.set()
            for task in (await asyncio.wait([looking, *self._tasks], timeout=_CLOSING_S))[1]:
                task.cancel()

    def _note(self, run: Run, entries: Sequence[Entry]) -> None:
        if run.waits_for or (entries and entries[0].kind == "decision"):
            self._wanted.set()

    async def _keep_looking(self, since: datetime) -> None:
        while True:
            self._wanted.clear()
            try:
                now = datetime.now(UTC)
                await self._look(since)
                since = max(since, now - _OVERLAP)
            except StoreError as error:
                _log.debug("The inbox could not be read this time: %s", error)
            await asyncio.sleep(_POLL_S / 10)
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_S):
                    await self._wanted.wait()

    async def _look(self, since: datetime) -> None:
        waiting = await self._store.waiting()
        decisions = await self._store.untold_decisions(since) if self._settings.requester else []
        changed = [run_id for run_id, revision in waiting.items() if self._revisions.get(run_id) != revision]
        new = [decision for decision in decisions if key_of(decision) not in self._decisions]
        people = [token.user for token in await self._door.access.tokens.issued()] if changed or new else []
        self._revisions, self._decisions = waiting, set(map(key_of, decisions))
        for decision in new:
            self._start(decision.run_id, self._tell_decision(decision, people))
        for run_id in changed:
            self._start(run_id, self._tell_item(run_id, people))

    def _start(self, run_id: str, telling: Coroutine[Any, Any, None]) -> None:
        def ended(task: "asyncio.Task[None]") -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and not isinstance(error, NoSuchRunError):
                if isinstance(error, StoreError):  # so that the next look finds it again
                    self._revisions.pop(run_id, None)
                    self._decisions = {key for key in self._decisions if not key.startswith(run_id)}
                _log.error("A notice of run %s could not be made", run_id, exc_info=error)

        self._tasks.add(task := asyncio.create_task(telling))
        task.add_done_callback(ended)

    async def _tell_item(self, run_id: str, people: list[User]) -> None:
        run = (await self._runs.get(run_id)).run
        if not run.awaits_decision:  # a choice was put to the person in the reply itself
            return
        if run.waits_for == "sign_in":
            addressees = audience.requester(run, self._settings.requester, people)
        else:
            own = self._door.center.settings.self_approval
            addressees = audience.approvers(run, self._settings.approvers, people, self_approval=own)
            if self._settings.approvers and not addressees:
                with serving(run_id, run.result.trace_id):
                    _log.warning("Nobody is told of this item: no channel or token with an address has its roles")
        await self._tell(run, of_item(run, self._masker), addressees, _item_of(run), is_item=True)

    async def _tell_decision(self, decision: Event, people: list[User]) -> None:
        run, key = (await self._runs.get(decision.run_id)).run, key_of(decision)
        wording = of_decision(run, decision.data, self._masker)
        addressees = audience.requester(run, self._settings.requester, people)
        if wording is None or await self._tell(run, wording, addressees, key, is_item=False):
            await self._store.claim(key, run.run_id)

    async def _tell(self, run: Run, wording: Wording, addressees: list[Addressee], news: str, *, is_item: bool) -> bool:
        """False if some notice is left for the next start."""

        async def deliver(tool: str, address: str | None) -> bool:
            key = digest(run.run_id, news, tool, address)
            for attempt in range(_ATTEMPTS):
                async with self._couriers[tool].turn:
                    if self._closing.is_set():
                        return False
                    try:
                        if is_item and _item_of((await self._runs.get(run.run_id)).run) != news:
                            return True
                        if await self._attempt(run, wording, tool, address, key):
                            return True
                    except StoreError as error:
                        _log.warning("The notice by %s has to wait: %s", tool, error)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), self._settings.retry_s * 2**attempt)
            _log.error("The notice by %s failed %d times, and is left for the next start", tool, _ATTEMPTS)
            return False

        with serving(run.run_id, run.result.trace_id):
            return all(await asyncio.gather(*(deliver(*addressee) for addressee in addressees)))

    async def _attempt(self, run: Run, wording: Wording, tool: str, address: str | None, key: str) -> bool:
        """False if it certainly did not go."""
        if not await self._store.claim(key, run.run_id):
            return True
        reply = await self._couriers[tool].send(run, wording, address, key)
        if reply.took_effect:
            _log.info("Sent the notice %r by %s", wording.kind, tool)
        elif reply.status == "unknown_outcome":
            _log.warning("A notice may not have gone, and is not repeated: %s", self._masker(reply.message))
        else:
            await self._store.release(key)
            _log.warning("A notice was not sent: %s", self._masker(reply.message))
            return False
        return True


def _item_of(run: Run) -> str:
    """It changes when the run asks anew, and not when the same question is stored again."""
    return digest(run.waits_for, run.result.proposal, run.leg, run.expires_at and run.expires_at.timestamp())


def _couriers(door: Door) -> dict[str, Courier]:
    if (base_url := door.base_url()) is None:
        raise ConfigError("server.notices: a notice holds a link to the console. Set `server.public_url`.")
    couriers: dict[str, Courier] = {}
    faults = []
    for group in ("approvers", "requester"):
        for number, channel in enumerate(getattr(door.settings.notices, group)):
            try:
                couriers.setdefault(channel.tool, Courier(door.runtime, channel.tool, base_url)).check(channel)
            except ValueError as error:
                faults.append(f"server.notices.{group}.{number}: {error}")
    if faults:
        raise ConfigError("\n".join(faults))
    return couriers

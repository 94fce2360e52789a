"""The journal on DBOS. No other module imports it.

DBOS replaces the default executor of any loop that it runs on, and leaves it shut down. So it gets a loop and a thread
of its own, where a workflow only waits while the host's loop runs its steps.

A leg is never replayed. DBOS matches steps by call order, and recovers a workflow through a queue that every process
on the folder serves, with or without the agents. Instead, the next owner reads the outcomes that the leg recorded,
each of which names its step, and begins a new leg from them.
"""

import asyncio
import contextvars
import random
import sqlite3
import threading
from collections.abc import Awaitable, Callable, Collection, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from dbos import _dbos as dbos_internals
from dbos import error as dbos_errors
from filelock import FileLock
from sqlalchemy import Connection, text
from sqlalchemy.exc import SQLAlchemyError

from agent_reach.contracts.result import Outcome
from agent_reach.contracts.values import digest
from agent_reach.errors import StoreError
from agent_reach.execution.journal import Journal, Making, MemoryJournal, Place
from agent_reach.execution.privacy import outcome_as_stored
from agent_reach.store.runs import Also, SupersededError
from agent_reach.store.sqlite import scrub

T = TypeVar("T")
Schedule = Callable[[Journal], Coroutine[Any, Any, dict[int, Outcome]]]

_VERSION = "1"
"""Pinned: DBOS would otherwise derive one from the code."""

_SCHEMA, _QUEUE, _TICKET = "reach_journal", "background", "agent_reach.ticket.v1"
_ENQUEUE = text(
    f"SELECT {_SCHEMA}.enqueue_workflow(workflow_name => '{_TICKET}', queue_name => '{_QUEUE}', workflow_id => :id, "
    f"positional_args => ARRAY[to_json(CAST(:run_id AS text))], app_version => '{_VERSION}')"
)
_QUEUE_POLL_S = 0.25
_TICKET_END_S = 0.02
"""About how long DBOS takes to free a ticket's place."""
_LISTENER_NAP_S = 0.05
"""We wait for no notification, so DBOS's listener only sleeps. But closing waits for it to wake."""
_PAGE = 500
_FAULTS = (dbos_errors.DBOSException, SQLAlchemyError)

_legs: dict[str, Callable[[], Awaitable[None]]] = {}
_takers: list[Callable[[str], Awaitable[None]]] = []


@DBOS.workflow(name="agent_reach.leg.v1")
async def _leg(workflow_id: str) -> None:
    await _legs[workflow_id]()


@DBOS.workflow(name=_TICKET)
async def _ticket(run_id: str) -> None:
    """It lasts for as long as the run is worked on, and so counts against this process's share of the queue."""
    if _takers:
        await random.choice(_takers)(run_id)


class _Connection(sqlite3.Connection):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;")


def config_for(place: Place) -> DBOSConfig:
    config: DBOSConfig = {
        "name": "agent-reach",
        "application_version": _VERSION,
        "serializer": DBOSPortableJSONSerializer(),
        "log_level": "CRITICAL",
        "enable_otlp": False,
        "notification_listener_polling_interval_sec": _LISTENER_NAP_S,
    }
    if isinstance(place.location, Path):
        # One connection: SQLite lets waiting writers in by sleeping and retrying, which is slower than a queue.
        options = {"connect_args": {"factory": _Connection}, "pool_size": 1, "max_overflow": 0}
        return config | {"system_database_url": f"sqlite:///{place}", "db_engine_kwargs": options}
    from agent_reach.store.postgres import driver_url, longest_idle_s

    return config | {
        "system_database_url": driver_url(place.location).render_as_string(hide_password=False),
        "dbos_system_schema": _SCHEMA,
        "sys_db_pool_size": max(place.cluster.connections, 2),
        "sys_db_idle_transaction_timeout_sec": longest_idle_s(place.cluster),
        "use_listen_notify": False,
    }


class _DurableJournal(MemoryJournal):
    """Made inside a workflow, and used on the host's loop.

    A step's work is done first, and a plain DBOS step then records it. Work inside an async step would cross between
    threads four times instead of once, only for DBOS to look for an earlier outcome, which a leg never has.
    """

    def __init__(self, recorder: ThreadPoolExecutor) -> None:
        super().__init__()
        self._recorder = recorder
        self._workflow = contextvars.copy_context()
        self._turn = asyncio.Lock()
        """Keeps a workflow's steps from drawing their numbers at once."""

    async def start(self, step_id: int, work: Making) -> None:
        async def recorded() -> Outcome:
            outcome = await work()
            async with self._turn:
                await asyncio.get_running_loop().run_in_executor(self._recorder, self._workflow.run, _record, outcome)
            return outcome

        await super().start(step_id, recorded)


def _record(outcome: Outcome) -> None:
    DBOS.run_step(
        {"name": f"step_{outcome.step_id}"}, lambda: outcome_as_stored(outcome).model_dump_json(exclude_defaults=True)
    )


class Workflows:
    """DBOS, launched on one journal. It is a singleton, so a process has at most one of these at a time."""

    def __init__(self, place: Place, executor: str) -> None:
        """Blocks, and must not be called on a thread with a running loop, which DBOS would adopt."""
        if dbos_internals._dbos_global_instance is not None:
            raise StoreError("This process already runs DBOS, which allows one instance. Run Agent-Reach in another.")
        self.executor, self._place = executor, place
        self._folder = folder = place.location if isinstance(place.location, Path) else None
        try:
            # Switching a new file to WAL does not wait its turn.
            with FileLock(folder / "journal.lock", timeout=60) if folder else nullcontext():
                DBOS(config=config_for(place) | {"executor_id": executor})
                DBOS.listen_queues([_QUEUE] if place.takes_tickets else [])
                DBOS.launch()
            if place.takes_tickets:
                share = place.cluster.background_runs
                DBOS.register_queue(_QUEUE, worker_concurrency=share, polling_interval_sec=_QUEUE_POLL_S)
        except Exception as error:
            DBOS.destroy()
            raise StoreError(f"{place} cannot be opened: {_cause(error)}") from error
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True, name="reach-journal")
        self._thread.start()
        self._recorder = ThreadPoolExecutor(1 if folder else place.cluster.connections, "reach-record")

    def destroy(self) -> None:
        """Blocks."""
        asyncio.run_coroutine_threadsafe(_cancel_all(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._recorder.shutdown(wait=False, cancel_futures=True)
        DBOS.destroy()
        self._loop.close()

    async def run(self, workflow_id: str, schedule: Schedule) -> dict[int, Outcome]:
        host, outcomes = asyncio.get_running_loop(), {}

        async def body() -> None:
            outcomes.update(await _on(host, schedule(_DurableJournal(self._recorder))))

        async def workflow() -> None:
            _legs[workflow_id] = body
            try:
                with SetWorkflowID(workflow_id):
                    await _leg(workflow_id)
            finally:
                del _legs[workflow_id]

        try:
            await _on(self._loop, workflow())
        except _FAULTS as error:
            if self._folder:
                raise
            # A new owner deletes the workflow. If there is none, we adopt the run again ourselves.
            raise SupersededError(f"The journal has refused {workflow_id}: {_cause(error)}") from error
        return outcomes

    async def recorded(self, workflow_id: str) -> list[Outcome]:
        steps = await self._ask(DBOS.list_workflow_steps_async(workflow_id))
        return [Outcome.model_validate_json(step["output"]) for step in steps if step["output"]]

    async def delete(self, workflow_ids: list[str]) -> None:
        await self._ask(DBOS.delete_workflows_async(workflow_ids))

    async def scrub(self) -> None:
        if self._folder:
            await scrub(self._folder / "journal.db")

    def ticket(self, run_id: str, after: str = "") -> Also:
        """Servers that replace one spent ticket at once give the new one the same id, and so issue it once."""

        def enqueue(connection: Connection) -> None:
            connection.execute(_ENQUEUE, {"id": f"{run_id}/ticket-{digest(after)[:12]}", "run_id": run_id})

        return enqueue

    def look_for_tickets(self) -> None:
        if self._place.takes_tickets and not self._loop.is_closed():
            with suppress(dbos_errors.DBOSException):  # it is being shut down
                DBOS.wake_queue(_QUEUE)

    @contextmanager
    def serving(self, take: Callable[[str], Coroutine[Any, Any, None]]) -> Iterator[None]:
        """`take` is given the id of each run that this process gets from the queue."""
        host = asyncio.get_running_loop()

        async def taker(run_id: str) -> None:
            await _on(host, take(run_id))
            host.call_soon_threadsafe(host.call_later, _TICKET_END_S, self.look_for_tickets)

        _takers.append(taker)
        try:
            yield
        finally:
            _takers.remove(taker)

    async def spent_tickets(self, living: Collection[str | None] | None) -> dict[str, str]:
        """Some that have ended, or whose executor is not among the `living`, each with its run's id."""
        listed = partial(DBOS.list_workflows_async, queue_name=_QUEUE, load_input=False, load_output=False)
        ended = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        tickets = await self._ask(listed(status=ended, limit=_PAGE))
        if living is not None:
            tickets += [one for one in await self._ask(listed(status="PENDING")) if one.executor_id not in living]
        return {one.workflow_id: one.workflow_id.partition("/")[0] for one in tickets}

    async def _ask(self, call: Coroutine[Any, Any, T]) -> T:
        try:
            return await _on(self._loop, call)
        except _FAULTS as error:
            raise StoreError(f"The journal at {self._place}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]


async def _on(loop: asyncio.AbstractEventLoop, call: Coroutine[Any, Any, T]) -> T:
    """In an empty context, so that neither side's context variables reach the other."""
    return await asyncio.wrap_future(contextvars.Context().run(asyncio.run_coroutine_threadsafe, call, loop))


async def _cancel_all() -> None:
    if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=2)

"""The journal on DBOS. No other module imports it.

DBOS replaces the default executor of any loop that it runs on, and leaves it shut down. So it gets a loop and a thread
of its own, where a workflow only waits while the host's loop runs its steps.

A leg is never replayed. DBOS matches steps by call order, and recovers a workflow through a queue that every process
on the folder serves, with or without the agents. Instead, the next owner reads the outcomes that the leg recorded,
each of which names its step, and begins a new leg from them.
"""

import asyncio
import contextvars
import sqlite3
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from dbos import _dbos as dbos_internals
from filelock import FileLock

from agent_reach.contracts.result import Outcome
from agent_reach.errors import StoreError
from agent_reach.execution.journal import Journal, MemoryJournal, Work
from agent_reach.execution.privacy import outcome_as_stored
from agent_reach.store.sqlite import scrub

T = TypeVar("T")
Schedule = Callable[[Journal], Coroutine[Any, Any, dict[int, Outcome]]]

_VERSION = "1"
"""Pinned: DBOS would otherwise derive one from the code."""

_legs: dict[str, Callable[[], Awaitable[None]]] = {}


@DBOS.workflow(name="agent_reach.leg.v1")
async def _leg(workflow_id: str) -> None:
    await _legs[workflow_id]()


class _Connection(sqlite3.Connection):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;")


def config_for(path: Path) -> DBOSConfig:
    return {
        "name": "agent-reach",
        "system_database_url": f"sqlite:///{path}",
        "application_version": _VERSION,
        "serializer": DBOSPortableJSONSerializer(),
        "log_level": "CRITICAL",
        "enable_otlp": False,
        # One connection: SQLite lets waiting writers in by sleeping and retrying, which is slower than a queue.
        "db_engine_kwargs": {"connect_args": {"factory": _Connection}, "pool_size": 1, "max_overflow": 0},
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

    async def start(self, step_id: int, work: Work) -> None:
        async def recorded() -> Outcome:
            outcome = await work()
            await asyncio.get_running_loop().run_in_executor(self._recorder, self._workflow.run, _record, outcome)
            return outcome

        await super().start(step_id, recorded)


def _record(outcome: Outcome) -> None:
    DBOS.run_step(
        {"name": f"step_{outcome.step_id}"}, lambda: outcome_as_stored(outcome).model_dump_json(exclude_defaults=True)
    )


class Workflows:
    """DBOS, launched on one folder. It is a singleton, so a process has at most one of these at a time."""

    def __init__(self, folder: Path, executor_id: str) -> None:
        """Blocks, and must not be called on a thread with a running loop, which DBOS would adopt."""
        if dbos_internals._dbos_global_instance is not None:
            raise StoreError("This process already runs DBOS, which allows one instance. Run Agent-Reach in another.")
        try:
            with FileLock(folder / "journal.lock", timeout=60):  # switching a new file to WAL does not wait its turn
                DBOS(config=config_for(folder / "journal.db") | {"executor_id": executor_id})
                DBOS.launch()
        except Exception as error:
            DBOS.destroy()
            raise StoreError(f"{folder / 'journal.db'} cannot be opened: {getattr(error, 'orig', error)}") from error
        self._path = folder / "journal.db"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True, name="reach-journal")
        self._thread.start()
        # One thread, as there is one connection. It also keeps a workflow's steps from drawing their numbers at once.
        self._recorder = ThreadPoolExecutor(1, "reach-record")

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

        await _on(self._loop, workflow())
        return outcomes

    async def recorded(self, workflow_id: str) -> list[Outcome]:
        steps = await _on(self._loop, DBOS.list_workflow_steps_async(workflow_id))
        return [Outcome.model_validate_json(step["output"]) for step in steps if step["output"]]

    async def delete(self, workflow_ids: list[str]) -> None:
        await _on(self._loop, DBOS.delete_workflows_async(workflow_ids))

    async def scrub(self) -> None:
        await scrub(self._path)


async def _on(loop: asyncio.AbstractEventLoop, call: Coroutine[Any, Any, T]) -> T:
    """In an empty context, so that neither side's context variables reach the other."""
    return await asyncio.wrap_future(contextvars.Context().run(asyncio.run_coroutine_threadsafe, call, loop))


async def _cancel_all() -> None:
    if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=2)

"""The intent of each write, committed before it is sent, and its reply."""

from dataclasses import dataclass
from time import time
from typing import Literal

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, select, update

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.run import Run
from agent_reach.errors import NoSuchRunError
from agent_reach.events import Trace
from agent_reach.store import tables
from agent_reach.store.database import Database
from agent_reach.store.prepared import send
from agent_reach.store.runs import Also, RunStore, SupersededError

NESTED = "-call-"
"""Follows a step's key in the keys of the calls that its handler makes."""

_EFFECTS, _RUNS = tables.effects.c, tables.runs.c
_RUN = select(_RUNS.revision, _RUNS.cancelling).where(_RUNS.run_id == bindparam("id")).with_for_update(read=True)
"""A takeover waits for this lock, so it sees every intent that its predecessor will ever commit."""
_EARLIER = select(_EFFECTS.reply, _EFFECTS.ended_at, _EFFECTS.sender).where(_EFFECTS.key == bindparam("id"))
_RIVAL = select(_EFFECTS.run_id).where(_EFFECTS.unique_key == bindparam("id"))
_INSERT = insert(tables.effects)
_UPDATE = update(tables.effects).where(_EFFECTS.key == bindparam("id"))
_ANSWER = _UPDATE.where(exists().where(_RUNS.run_id == bindparam("run"), _RUNS.revision == bindparam("was")))


@dataclass(frozen=True)
class Intent:
    state: Literal["new", "interrupted", "answered", "taken", "withheld"]
    """`taken`: another write holds its `unique_by` values. `withheld`: it was never sent, and now will not be."""
    reply: Reply | None = None
    ended_at: float = 0
    rival: str = ""


class EffectStore:
    def __init__(self, database: Database, runs: RunStore) -> None:
        self._database, self._runs = database, runs

    async def intend(self, run: Run, key: str, unique_key: str | None, sender: str, *, undo: bool) -> Intent:
        """Commit the intent to send a write, unless there is one already. Only the run's present owner can.

        A `sender` that asks again, not having heard that its intent was committed, finds it still `new`.
        """

        def work(connection: Connection) -> Intent:
            cancelling = _fence(connection, run)
            if earlier := _earlier(connection, key, sender):
                return earlier
            if cancelling and not undo:
                return Intent("withheld")
            if unique_key and (rival := connection.scalar(_RIVAL, {"id": unique_key})):
                return Intent("taken", rival=rival)
            send(connection, _INSERT, {"key": key, "run_id": run.run_id, "unique_key": unique_key, "sender": sender})
            return Intent("new")

        return await self._database.write(work)

    async def withdraw(self, run: Run, key: str) -> None:
        def work(connection: Connection) -> None:
            _fence(connection, run)
            erasing(key)(connection)

        await self._database.write(work)

    async def earlier(self, key: str) -> Intent | None:
        return await self._database.read(lambda connection: _earlier(connection, key))

    async def has_other(self, prefix: str, key: str) -> bool:
        query = select(_EFFECTS.key).where(_starting(prefix), _EFFECTS.key != key).limit(1)
        return await self._database.read(lambda connection: connection.scalar(query)) is not None

    async def rival(self, unique_key: str) -> str | None:
        run_id = await self._database.read(lambda connection: connection.scalar(_RIVAL, {"id": unique_key}))
        return None if run_id is None else str(run_id)

    async def answer(self, run: Run, key: str, reply: Reply, ended_at: float, *, frees: str | None) -> None:
        """`frees` is the key of a write that did not happen or is now undone, whose `unique_by` values are free."""

        def work(connection: Connection) -> None:
            values = {"id": key, "reply": reply.model_dump_json(exclude_defaults=True), "ended_at": ended_at}
            if not send(connection, _ANSWER, values | {"run": run.run_id, "was": run.revision}).rowcount:
                _fence(connection, run)
            if frees:
                freeing(frees)(connection)

        try:
            await self._database.write(work)
        except SupersededError:
            await self.answer_late(key, reply)
            raise

    async def answer_late(self, key: str, reply: Reply) -> None:
        """A reply that came after its caller was given up for dead, or gave up itself.

        A failure goes only to the trace, since it says nothing of another sending.
        """
        run_id, _, rest = key.partition("-")
        try:
            run = (await self._runs.get(run_id)).run
        except NoSuchRunError:
            return
        if reply.took_effect:
            is_kept = all(pin.skill.keep for pin in run.pins)
            kept = reply if is_kept else reply.without_output()
            change = update(tables.effects).where(_EFFECTS.key == key, _EFFECTS.reply.is_(None))
            change = change.values(reply=kept.model_dump_json(exclude_defaults=True), ended_at=time())
            await self._database.write(lambda connection: connection.execute(change))
        trace, step = Trace.of(run), rest.partition("-")[0]
        told = {"status": reply.status, "happened": reply.took_effect, "key": key}
        trace.emit("late_reply", told, step_id=int(step) if step.isdigit() else None)
        await self._runs.append(run, trace.drain())


def freeing(key: str) -> Also:
    def work(connection: Connection) -> None:
        send(connection, _UPDATE, {"id": key, "unique_key": None})

    return work


def erasing(key: str) -> Also:
    """The write did not happen, and may be sent again. So may its nested ones, but for those known to have happened."""

    def work(connection: Connection) -> None:
        connection.execute(delete(tables.effects).where(_EFFECTS.key.in_([key, *_not_made(connection, key)])))

    return work


def disowning(key: str) -> Also:
    """A person has said that the write did not happen, which also speaks for its nested ones that gave no reply."""

    def work(connection: Connection) -> None:
        for each in (key, *_not_made(connection, key)):
            freeing(each)(connection)

    return work


def _not_made(connection: Connection, key: str) -> list[str]:
    rows = connection.execute(select(_EFFECTS.key, _EFFECTS.reply).where(_starting(key + NESTED))).all()
    replies = {nested: Reply.model_validate_json(text) if text else None for nested, text in rows}
    return [nested for nested, reply in replies.items() if not (reply and reply.took_effect)]


def _starting(prefix: str) -> ColumnElement[bool]:
    """As a range, which the index serves."""
    return (_EFFECTS.key >= prefix) & (_EFFECTS.key < prefix + "~")


def _fence(connection: Connection, run: Run) -> bool:
    """Raises unless the run is still as its owner has it. True if it is being cancelled."""
    for revision, cancelling in send(connection, _RUN, {"id": run.run_id}).fetchall():
        if revision == run.revision:
            return bool(cancelling)
    raise SupersededError(f"Run {run.run_id} has been taken over.")


def _earlier(connection: Connection, key: str, asker: str = "") -> Intent | None:
    for reply, ended_at, sender in send(connection, _EARLIER, {"id": key}).fetchall():
        if reply is not None:
            return Intent("answered", Reply.model_validate_json(reply), ended_at)
        return Intent("new" if sender == asker else "interrupted")
    return None

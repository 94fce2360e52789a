"""The intent of each write, committed before it is sent, and its reply."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.run import Run
from agent_reach.store import tables
from agent_reach.store.database import Database
from agent_reach.store.prepared import send
from agent_reach.store.runs import Also, SupersededError

NESTED = "-call-"
"""Follows a step's key in the keys of the calls that its handler makes."""

_EFFECTS, _RUNS = tables.effects.c, tables.runs.c
_RUN = select(_RUNS.revision, _RUNS.cancelling).where(_RUNS.run_id == bindparam("id"))
_EARLIER = select(_EFFECTS.reply, _EFFECTS.ended_at).where(_EFFECTS.key == bindparam("id"))
_RIVAL = select(_EFFECTS.run_id).where(_EFFECTS.unique_key == bindparam("id"))
_INSERT = insert(tables.effects)
_UPDATE = update(tables.effects).where(_EFFECTS.key == bindparam("id"))


@dataclass(frozen=True)
class Intent:
    state: Literal["new", "interrupted", "answered", "taken", "withheld"]
    """`taken`: another write holds its `unique_by` values. `withheld`: it was never sent, and now will not be."""
    reply: Reply | None = None
    ended_at: float = 0
    rival: str = ""


class EffectStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def intend(self, run: Run, key: str, unique_key: str | None, *, undo: bool) -> Intent:
        """Commit the intent to send a write, unless there is one already. Only the run's present owner can."""

        def work(connection: Connection) -> Intent:
            revision, cancelling = send(connection, _RUN, {"id": run.run_id}).fetchall()[0]
            if revision != run.revision:
                raise SupersededError(f"Run {run.run_id} has been taken over.")
            if earlier := _earlier(connection, key):
                return earlier
            if cancelling and not undo:
                return Intent("withheld")
            if unique_key and (rival := connection.scalar(_RIVAL, {"id": unique_key})):
                return Intent("taken", rival=rival)
            send(connection, _INSERT, {"key": key, "run_id": run.run_id, "unique_key": unique_key})
            return Intent("new")

        return await self._database.write(work)

    async def withdraw(self, key: str) -> None:
        await self._database.write(erasing(key))

    async def earlier(self, key: str) -> Intent | None:
        return await self._database.read(lambda connection: _earlier(connection, key))

    async def has_other(self, prefix: str, key: str) -> bool:
        query = select(_EFFECTS.key).where(_starting(prefix), _EFFECTS.key != key).limit(1)
        return await self._database.read(lambda connection: connection.scalar(query)) is not None

    async def rival(self, unique_key: str) -> str | None:
        run_id = await self._database.read(lambda connection: connection.scalar(_RIVAL, {"id": unique_key}))
        return None if run_id is None else str(run_id)

    async def answer(self, key: str, reply: Reply, ended_at: float, *, frees: str | None) -> None:
        """`frees` is the key of a write that did not happen or is now undone, whose `unique_by` values are free."""

        def work(connection: Connection) -> None:
            values = {"id": key, "reply": reply.model_dump_json(exclude_defaults=True), "ended_at": ended_at}
            send(connection, _UPDATE, values)
            if frees:
                freeing(frees)(connection)

        await self._database.write(work)


def freeing(key: str) -> Also:
    def work(connection: Connection) -> None:
        values: dict[str, Any] = {"id": key, "unique_key": None}
        send(connection, _UPDATE, values)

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
    return [nested for nested, reply in replies.items() if not (reply and (reply.status == "ok" or reply.happened))]


def _starting(prefix: str) -> ColumnElement[bool]:
    """As a range, which the index serves."""
    return (_EFFECTS.key >= prefix) & (_EFFECTS.key < prefix + "~")


def _earlier(connection: Connection, key: str) -> Intent | None:
    for reply, ended_at in send(connection, _EARLIER, {"id": key}).fetchall():
        return (
            Intent("interrupted") if reply is None else Intent("answered", Reply.model_validate_json(reply), ended_at)
        )
    return None

"""Which node may start a write that went through the broker, and what it replied."""

from dataclasses import dataclass
from time import time
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Float, String, Table, Text, delete, exists, insert, select, update

from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.result import Status
from agent_reach.contracts.skill import Skill
from agent_reach.store import tables
from agent_reach.store.database import Database, lock

claims = Table(
    "claims",
    tables.metadata,
    Column("message_id", Text, primary_key=True),
    Column("agent_id", tables.Words, nullable=False),
    Column("key", Text, nullable=False),
    Column("digest", String(64), nullable=False),
    Column("caller", String(64), nullable=False),
    Column("run_id", String(64)),
    Column("run_owner", String(64)),
    Column("deadline", Float, nullable=False, index=True),
    Column("keeps", Boolean, nullable=False),
    Column("state", String(16), nullable=False),
    Column("holder", String(64)),
    Column("ticket", String(64)),
    Column("reply", Text),
    Column("is_due", Boolean, nullable=False, index=True),
)

_CLAIMS, _RUNS, _EFFECTS = claims.c, tables.runs.c, tables.effects.c
_AWAITED, _WITHDRAWN, _HEARD = "awaited", "withdrawn", "heard"
_STILL_RUNS = exists().where(
    _RUNS.run_id == _CLAIMS.run_id,
    _RUNS.status == Status.RUNNING.value,
    _RUNS.owner.is_not_distinct_from(_CLAIMS.run_owner),
)
_IS_WANTED = (_CLAIMS.state == _AWAITED) & (_CLAIMS.run_id.is_(None) | _STILL_RUNS)
"""A server that died withdrew nothing, but its run has been taken from it by the time that a person settles it."""
_REPLY_KEPT_S, _REPLY_AWAITED_S = 600, 7 * 86400


@dataclass(frozen=True)
class Standing:
    holder: str | None = None
    """The node that has claimed it."""
    reply: Reply | None = None
    """Only if it was stored whole."""


@dataclass(frozen=True)
class Ruling:
    left_s: float = 0
    """Above zero, the node may start."""
    caller: str = ""
    reply: Reply | None = None


class ClaimStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def offer(self, envelope: Envelope, skill: Skill, digest: str, caller: str, timeout_s: float) -> None:
        """Before the message is sent. One that was claimed earlier can be claimed again only if it is idempotent."""
        message_id, key = envelope.message_id, envelope.idempotency_key
        values: dict[str, Any] = {"digest": digest, "caller": caller, "deadline": time() + timeout_s, "state": _AWAITED}
        of_run = select(_RUNS.run_id, _RUNS.owner).join(tables.effects, _EFFECTS.run_id == _RUNS.run_id)

        def work(connection: Connection) -> None:
            freed = {"holder": None, "ticket": None} if skill.idempotent else {}
            freed |= {"reply": None} if skill.idempotent and not skill.keep else {}
            if not connection.execute(_changing(message_id).values(values | freed)).rowcount:
                run_id, owner = connection.execute(of_run.where(_EFFECTS.key == key)).first() or (None, None)
                row = {"message_id": message_id, "agent_id": envelope.target_agent_id, "key": key, "is_due": False}
                row |= {"run_id": run_id, "run_owner": owner, "keeps": skill.keep}
                connection.execute(insert(claims), values | row)

        await self._database.write(work)

    async def claim(self, message_id: str, agent_id: str, node_id: str, ticket: str, digest: str) -> Ruling:
        own = _CLAIMS.message_id == message_id, _CLAIMS.agent_id == agent_id
        is_free = _CLAIMS.ticket.is_(None) | (_CLAIMS.ticket == ticket)

        def work(connection: Connection) -> Ruling:
            taking = update(claims).where(*own, is_free, _IS_WANTED, _CLAIMS.reply.is_(None), _CLAIMS.deadline > time())
            taking = taking.where(_CLAIMS.digest == digest).values(holder=node_id, ticket=ticket)
            if granted := connection.execute(taking.returning(_CLAIMS.deadline, _CLAIMS.caller)).first():
                return Ruling(granted.deadline - time(), granted.caller)
            row = connection.execute(select(claims).where(*own)).first()
            return Ruling(0, row.caller, _standing(row).reply) if row else Ruling()

        return await self._database.write(work)

    async def answer(self, message_id: str, agent_id: str, reply: Reply) -> None:
        """The first one stands."""

        def work(connection: Connection) -> None:
            own = _changing(message_id).where(_CLAIMS.agent_id == agent_id, _CLAIMS.reply.is_(None))
            own = own.values(is_due=reply.status != "unknown_outcome")
            if not connection.execute(own.where(_CLAIMS.keeps).values(reply=_text(reply))).rowcount:
                connection.execute(own.values(reply=_text(reply.without_output())))

        await self._database.write(work)

    async def standing(self, message_id: str) -> Standing:
        query = select(claims).where(_CLAIMS.message_id == message_id)
        return _standing(await self._database.read(lambda connection: connection.execute(query).first()))

    async def withdraw(self, message_id: str, *, unless_claimed: bool = False) -> Standing:
        """After this no node starts it. So if it has no holder, this sending had no effect."""
        change = _changing(message_id).where(*([_CLAIMS.holder.is_(None)] if unless_claimed else []))

        def work(connection: Connection) -> Standing:
            connection.execute(change.values(state=_WITHDRAWN))
            return _standing(connection.execute(select(claims).where(_CLAIMS.message_id == message_id)).first())

        return await self._database.write(work)

    async def mark_heard(self, message_id: str) -> None:
        """For a failure, which need not reach the write's intent, and would then pass for a late reply."""
        await self._database.write(lambda connection: connection.execute(_changing(message_id).values(state=_HEARD)))

    async def late(self) -> list[tuple[str, str, Reply]]:
        """The message id, key and reply of each write whose caller never had that reply. Each is given once."""
        is_unanswered = exists().where(_EFFECTS.key == _CLAIMS.key, _EFFECTS.reply.is_(None))
        is_news = is_unanswered & (_CLAIMS.state != _HEARD)

        def work(connection: Connection) -> list[tuple[str, str, Reply]]:
            lock(connection, "late claims")
            clearing = update(claims).where(_CLAIMS.is_due).values(is_due=False)
            connection.execute(clearing.where(~is_news))
            taking = clearing.where(is_news, ~_IS_WANTED).returning(_CLAIMS.message_id, _CLAIMS.key, _CLAIMS.reply)
            return [(id_, key, Reply.model_validate_json(text)) for id_, key, text in connection.execute(taking)]

        any_due = select(_CLAIMS.message_id).where(_CLAIMS.is_due).limit(1)
        is_due = await self._database.read(lambda connection: connection.scalar(any_due))
        return await self._database.write(work) if is_due else []

    async def put_back(self, message_id: str) -> None:
        await self._database.write(lambda connection: connection.execute(_changing(message_id).values(is_due=True)))

    async def prune(self, now: float) -> None:
        """A message whose claim is gone never starts."""
        is_over = _CLAIMS.reply.is_not(None) & ~_CLAIMS.is_due
        old = _CLAIMS.deadline < now - _REPLY_KEPT_S, is_over | (_CLAIMS.deadline < now - _REPLY_AWAITED_S)
        await self._database.write(lambda connection: connection.execute(delete(claims).where(*old)))


def _changing(message_id: str) -> Any:
    return update(claims).where(_CLAIMS.message_id == message_id)


def _text(reply: Reply) -> str:
    return reply.model_dump_json(exclude_defaults=True)


def _standing(row: Any) -> Standing:
    if row is None:
        return Standing()
    return Standing(row.holder, Reply.model_validate_json(row.reply) if row.reply and row.keeps else None)

"""One call, from its publication to its reply. No node starts it without claiming it."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from time import monotonic
from typing import Any

from starlette.types import Message

from agent_reach.amqp import names
from agent_reach.amqp.connection import Connection, Tasks
from agent_reach.amqp.notes import fingerprint, to_node
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import Call, Request, Traced
from agent_reach.contracts.skill import Skill
from agent_reach.dispatch.transport import CutOffError, Host, UnsentError
from agent_reach.errors import StoreError
from agent_reach.server.broker.roster import Roster
from agent_reach.server.nodes.link import Link
from agent_reach.store.claims import ClaimStore, Ruling, Standing
from agent_reach.wire.codec import encode

_GLANCE_S = 1
_MARGIN_S = 1
"""A call that nobody has claimed is taken back this long before its time-out, which would put it in doubt."""
_SETTLING_S = 2
"""For how long after a replica's departure the hash exchange may still have routed to its queue."""
_UNROUTED_S = 0.25


@dataclass(frozen=True)
class Post:
    """What the calls on one connection share."""

    server_id: str
    connection: Connection
    roster: Roster
    claims: ClaimStore
    withdrawals: Tasks
    frame_bytes: int


class Sending:
    """The claim on a read is kept here, since a read is of no use without its caller. Any other is in the store."""

    def __init__(self, post: Post, group: str, skill: Skill, call: Call) -> None:
        self._post, self._group, self._skill, self._call = post, group, skill, call
        self._id, self.agent_id = call.envelope.message_id, call.envelope.target_agent_id
        self._deadline = monotonic() + call.timeout_s
        self._last_call = self._deadline - min(_MARGIN_S, call.timeout_s / 10)
        self._is_stored = skill.effect != "read"
        self._shard = _shard(call.envelope.payload.get(skill.shard_by)) if skill.shard_by else None
        self._link = Link(self, post.frame_bytes, encode)
        self._following: asyncio.Task[None] | None = None
        self._holder: str | None = None
        self._ticket: str | None = None
        self._digest = ""
        self._asked: set[str] = set()
        self._stirred = asyncio.Event()
        self._unsteady_until = 0.0
        self._is_open, self._is_unsent = True, False

    async def exchange(self, host: Host) -> Reply:
        try:
            reply = await self._link.exchange(self._call, host)
        except CutOffError:
            if self._is_unsent:
                raise UnsentError from None
            raise
        except asyncio.CancelledError:
            self._post.withdrawals.start(self._withdraw_at_last())
            raise
        finally:
            self._is_open = False
            if self._following:
                self._following.cancel()
        if self._is_stored and self._following and reply.status != "ok":
            self._post.withdrawals.start(self._mark_heard())
        return reply

    async def send(self, message: Message) -> None:
        """The link's socket: first the call, then responses and a cancellation."""
        if self._following is None:
            self._following = asyncio.create_task(self._follow(message["bytes"]))
            return
        address = names.node(self._holder) if self._holder else names.agent(self.agent_id)
        with suppress(ConnectionError):
            await self._post.connection.publish(names.TO_NODES, address, to_node(message["bytes"]))

    def claim(self, node_id: str, ticket: str, digest: str) -> Ruling:
        if self._is_stored or not self._is_open or digest != self._digest or self._ticket not in (None, ticket):
            return Ruling()
        self._holder, self._ticket = node_id, ticket
        return Ruling(self._deadline - monotonic(), self._post.server_id)

    def settle(self, reply: Reply) -> None:
        self._link.settle(self._id, reply)

    async def serve(self, node_id: str, request: Request | Traced) -> None:
        """A request that the broker has repeated is served once."""
        self._holder = node_id
        if not isinstance(request, Traced):
            if request.request_id in self._asked:
                return
            self._asked.add(request.request_id)
        await self._link.serve(request)

    def stir(self) -> None:
        """A replica has gone, or the connection has."""
        self._unsteady_until = monotonic() + _SETTLING_S
        self._stirred.set()

    async def _follow(self, body: bytes) -> None:
        post, self._digest = self._post, fingerprint(body)
        try:
            if self._is_stored:
                left_s = self._deadline - monotonic()
                await post.claims.offer(self._call.envelope, self._skill, self._digest, post.server_id, left_s)
        except StoreError as error:
            return self.settle(Reply(status="failed", message=f"it was not sent: {error}", fault="unsent"))
        with suppress(ConnectionError):
            if await self._publish(body) and await self._watch(body):
                return None
        try:
            standing = await self._withdraw()
        except StoreError:
            post.withdrawals.start(self._withdraw_at_last())
            return self._link.cut()
        if standing.reply:
            return self.settle(standing.reply)
        if standing.holder is None:
            self._is_unsent = True
            await asyncio.sleep(_UNROUTED_S if post.roster.serves(self._group) else 0)  # or it is sent again at once
        return self._link.cut()

    async def _publish(self, body: bytes) -> bool:
        """False if no queue took it. While RabbitMQ stalls, only the claim can say what became of it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._last_call - monotonic()):
                return await self._post.connection.publish(
                    names.CALLS,
                    names.keyed(self._group) if self._shard else self._group,
                    body,
                    durable=True,
                    expires_s=self._deadline - monotonic(),
                    reply_to=self._post.server_id,
                    headers={names.SHARD_HEADER: self._shard} if self._shard else None,
                )
        return True

    async def _watch(self, body: bytes) -> bool:
        """True once the call is settled. False if its node, every node or the connection has gone."""
        post, is_late = self._post, False
        while not post.connection.lost.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(_GLANCE_S if is_late else min(_GLANCE_S, self._last_call - monotonic())):
                    await self._stirred.wait()
            self._stirred.clear()
            is_late = monotonic() >= self._last_call
            try:
                standing = await (self._withdraw(unless_claimed=True) if is_late else self._standing())
            except StoreError:
                continue
            if standing.reply or (is_late and not standing.holder):
                message = f"no node of {self.agent_id} took it in time, and it was not started"
                self.settle(standing.reply or Reply(status="failed", message=message, fault="unsent"))
                return True
            if standing.holder:
                if post.roster.is_dead((self.agent_id, standing.holder)):
                    break
            elif not post.roster.serves(self._group):
                break
            elif self._shard and monotonic() < self._unsteady_until:
                await self._publish(body)  # a replica's own queue goes with it; if that was another's, this is a repeat
        return False

    async def _standing(self) -> Standing:
        return await self._post.claims.standing(self._id) if self._is_stored else Standing(self._holder)

    async def _withdraw(self, *, unless_claimed: bool = False) -> Standing:
        if self._is_stored:
            return await self._post.claims.withdraw(self._id, unless_claimed=unless_claimed)
        self._is_open = unless_claimed and self._holder is not None
        return Standing(self._holder)

    async def _withdraw_at_last(self) -> None:
        while True:
            with suppress(StoreError):
                await self._withdraw()
                return
            if monotonic() > self._deadline:
                return
            await asyncio.sleep(_GLANCE_S)

    async def _mark_heard(self) -> None:
        with suppress(StoreError):
            await self._post.claims.mark_heard(self._id)


def _shard(value: Any) -> str | None:
    """A digest, so that a header holds no personal value. 7 and "7" are one key."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True).removesuffix(".0")
    return None if value is None else sha256(text.encode(errors="replace")).hexdigest()[:32]

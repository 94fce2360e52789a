"""An agent in another process, in the one agent shape, and what follows when its node dies during a call."""

from collections.abc import Callable
from time import monotonic

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.frames import Call, Invoke, Remember, Request, Traced
from agent_reach.contracts.scope import Scope
from agent_reach.dispatch.reach import Reach
from agent_reach.dispatch.transport import CutOffError, Transport, UnsentError
from agent_reach.errors import CallError, ReachError, StoreError
from agent_reach.policy.retries import verdict
from agent_reach.registry.registry import Registry

_MOST_SENDINGS = 3
"""A call that kills its node is not handed to every replica."""
_WORDING = {"description", "examples", "not_for", "answer", "effect"}


class Delivery:
    """One envelope, over all its attempts.

    A lost connection is mended inside an attempt. Counted as a failure of each call on it, one dead replica would
    open the breaker and use up the retry budget of all the others.
    """

    def __init__(self, transport: Transport, offer: Offer, registry: Callable[[], Registry]) -> None:
        self._transport, self._offer, self._registry = transport, offer, registry
        self._attempts = 0

    async def __call__(self, envelope: Envelope, scope: Scope, timeout_s: float) -> Reply:
        deadline, skill = monotonic() + timeout_s, self._offer.skill
        self._attempts += 1
        if self._attempts > 1:  # under the same id, the node would give its stored failure again
            envelope = envelope.model_copy(update={"message_id": f"{envelope.message_id}.{self._attempts}"})
        lost: list[Reply] = []
        while True:
            try:
                reply = await self._once(envelope, scope, deadline)
                return verdict([*lost, reply], writes=True) if self._offer.writes else reply
            except UnsentError:
                continue
            except CutOffError as error:
                lost.append(Reply.unknown(str(error)))
            if not (skill.effect == "read" or skill.idempotent) or len(lost) == _MOST_SENDINGS:
                return lost[0]
            scope.emit("retry", {"attempt": len(lost) + 1, "after_s": 0, "why": lost[-1].message})

    async def _once(self, envelope: Envelope, scope: Scope, deadline: float) -> Reply:
        agent_id = self._offer.agent_id
        try:
            view = await scope.conversation.view(agent_id)
        except StoreError as error:
            return Reply.refused(f"its context cannot be read: {error}")
        # The wait ends well before the time-out, which would put a write that was never sent in doubt.
        if not (self._transport.is_connected or await self._transport.connected((deadline - monotonic()) / 2)):
            return Reply.failed(f"no node of {agent_id} is connected")
        if not any(_is_as_planned(self._offer, now) for now in self._registry().named(self._offer.name)):
            message = f"{agent_id} has changed or withdrawn this skill since the plan was made"
            return Reply.refused(message)
        left_s = deadline - monotonic()
        reach = Reach(envelope, scope, view["slots"], left_s)
        try:
            return await self._transport.send(Call(envelope=envelope, timeout_s=left_s, **view), _Host(reach))
        finally:
            reach.end()


def _is_as_planned(planned: Offer, now: Offer) -> bool:
    """A node may come back with another manifest, and a write was approved under the old one."""
    if planned.agent_id != now.agent_id or (now.writes and not planned.writes):
        return False
    if planned is now or not planned.writes:
        return True
    return planned.skill.model_dump(exclude=_WORDING) == now.skill.model_dump(exclude=_WORDING)


class _Host:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach

    async def answer(self, request: Request) -> Reply:
        try:
            if isinstance(request, Invoke):
                return Reply.ok(await self._reach.call(request.skill, request.payload))
            if isinstance(request, Remember):
                await self._reach.remember(request.slots)
                return Reply.ok({})
            return Reply.ok({"turns": await self._reach.history()})
        except CallError as error:
            refused: Reply = error.reply
            return refused
        except (ReachError, ValueError) as error:
            return Reply.failed(str(error))

    def trace(self, event: Traced) -> None:
        self._reach.trace(event.kind, event.data)

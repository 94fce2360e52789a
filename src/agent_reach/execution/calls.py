"""One call of a skill: checked, sent through dispatch, and for a write, sent at most once."""

import asyncio
import time
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from agent_reach.answers.replies import say
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.envelope import Earlier, Envelope, Reply
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.schema import fields_of, with_defaults
from agent_reach.contracts.scope import Scope
from agent_reach.contracts.values import digest
from agent_reach.errors import PlanError
from agent_reach.execution.facilities import StepFacilities
from agent_reach.execution.nesting import Nesting, told
from agent_reach.execution.privacy import NOT_KEPT, is_needed
from agent_reach.execution.work import Work
from agent_reach.gateway.permissions import bound, denial
from agent_reach.language.templates import holds
from agent_reach.language.text import fold
from agent_reach.masking import Masker, marked
from agent_reach.store.effects import NESTED, EffectStore, Intent

CANCELLED = "the run was cancelled"


class WithheldError(Exception):
    """The run was cancelled before this write's intent was stored."""


def key_of(run_id: str, step_id: int) -> str:
    return f"{run_id}-{step_id}"


def taken_from(values: dict[str, Any], offer: Offer) -> dict[str, Any]:
    """Those of `values` that a precondition or an undo takes, by name."""
    schema = offer.skill.input_schema
    return with_defaults({n: v for n, v in values.items() if schema is None or n in fields_of(schema)}, schema)


@dataclass
class Call:
    work: Work
    step_id: int
    offer: Offer
    arguments: dict[str, Any]
    key: str
    parent: Envelope | None = None
    undoes: str | None = None
    """The key of the write that this call undoes."""
    ended_at: float = 0
    results: list[Earlier] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.arguments = bound(self.arguments, self.offer, self.work.run.user)

    @property
    def is_guarded(self) -> bool:
        """A skill that declares no effect may have one, so in a stored run it is not repeated after a crash either."""
        skill = self.offer.skill
        undeclared = skill.effect is None and not skill.durable and self.work.run.cleared and self.parent is None
        return self.offer.writes or self.undoes is not None or undeclared

    async def make(self) -> Reply:
        reply = await (self._once() if self.is_guarded else self._unguarded())
        self.ended_at = self.ended_at or time.time()
        return reply

    async def objection(self) -> Reply | None:
        """Why the call may not be made now, if there is a reason."""
        # An undo is the project's own doing, so it takes no role of the user.
        if refusal := self._denial(by_role=self.undoes is None):
            return refusal
        given = {name: value for name, value in self.arguments.items() if name not in self.offer.bound}
        if fault := next(self.offer.inputs.faults(given), None):
            return self._without_unkept(Reply.failed(f"invalid input: {fault}"))
        if absent := [name for name in self.offer.skill.unique_by if self.arguments.get(name) is None]:
            return Reply.failed(f"invalid input: {absent[0]} is needed, since the write is unique by it")
        if self._unique_key and (rival := await self.work.patiently(partial(self._effects.rival, self._unique_key))):
            return self._duplicate(rival)
        return await self._unmet_precondition() if self.offer.skill.precondition else None

    def _denial(self, *, by_role: bool) -> Reply | None:
        why = denial(self.offer, self.work.run.user, by_role=by_role)
        return Reply.decline(say(self.work.run.language, why[0], **why[1])) if why else None

    async def _unguarded(self) -> Reply:
        return await self.objection() or await self._send()

    async def _once(self) -> Reply:
        work = self.work
        # A precondition may no longer hold because this very write has happened, so an earlier intent comes first.
        intent = (
            await work.patiently(partial(self._effects.earlier, self.key)) if work.run.leg > 1 or self.parent else None
        )
        is_moot = intent is not None or (self._is_from_backup and not self.offer.skill.idempotent)
        if not is_moot and (objection := await self.objection()):
            return objection
        if work.closing and self.parent is None:
            # It would be cut off, so it is left for the next start. Closing cancels this wait.
            await asyncio.Future()
        work.writing += 1
        try:
            return await self._under(await self._intent())
        finally:
            work.writing -= 1

    async def _intent(self) -> Intent:
        """A process that was paused while it waited for this may have lost the run meanwhile, so it asks again."""
        work, sender = self.work, new_id()
        intend = partial(self._effects.intend, work.run, self.key, self._unique_key, sender, undo=bool(self.undoes))
        began, intent = time.monotonic(), await work.patiently(intend)
        was_slow = time.monotonic() - began > work.services.settings.cluster.takeover_s / 2
        return await work.patiently(intend) if was_slow else intent

    @property
    def _is_from_backup(self) -> bool:
        """It may have been sent since the backup was taken, under an intent that is lost."""
        return self.work.run.restored is not None and self.key.partition(NESTED)[0] not in self.work.run.restored

    async def _under(self, intent: Intent) -> Reply:
        if intent.reply:
            self.ended_at = intent.ended_at
            lacks_output = intent.reply.status == "ok" and not self.offer.skill.keep and self.undoes is None
            if lacks_output and (self.parent or is_needed(self.work.run, self.step_id)):
                return Reply.unknown(say(self.work.run.language, "output_not_kept"))
            return intent.reply
        if intent.state == "withheld":
            raise WithheldError
        if intent.state == "taken":
            return self._duplicate(intent.rival)
        interrupted = intent.state == "interrupted" or self._is_from_backup
        if interrupted and not self.offer.skill.idempotent:
            if self._is_from_backup:
                return Reply.unknown(say(self.work.run.language, "since_backup"))
            return Reply.unknown("the process stopped while it was being sent")
        reply = await self._send()
        if doubt := self._nesting.doubt(reply):
            return Reply.unknown(doubt)
        if reply.fault == "sign_in":
            return await self._put_off(reply, interrupted=interrupted)
        if reply.status == "unknown_outcome" or (interrupted and not reply.took_effect):
            # A resend that fails, or finds nothing left to do, says nothing of the first sending.
            return Reply.unknown(reply.message or reply.status)
        self.ended_at = time.time()
        frees = self.undoes if reply.took_effect else self.key
        kept = reply if self.offer.skill.keep else reply.without_output()
        await self.work.patiently(
            partial(self._effects.answer, self.work.run, self.key, kept, self.ended_at, frees=frees)
        )
        return reply

    async def _put_off(self, reply: Reply, *, interrupted: bool) -> Reply:
        """Nothing was sent this time, so it can be sent once the user has signed in."""
        if not interrupted:
            await self.work.patiently(partial(self._effects.withdraw, self.work.run, self.key))
        return Reply.unknown(reply.message) if interrupted and self.work.cancelled.is_set() else reply

    async def _send(self, *, falls_back: bool = True) -> Reply:
        work, offer, parent = self.work, self.offer, self.parent
        emit = partial(work.trace.emit, step_id=self.step_id)
        emit("step_started", {"skill": offer.name, "agent_id": offer.agent_id})
        own_deadline = work.services.settings.limits.run_deadline_s if self.undoes else work.budget.left_s
        envelope = Envelope(
            message_id=f"{work.id}-{next(work.calls)}",
            context_id=work.run.result.context_id,
            trace_id=work.run.result.trace_id,
            traceparent=work.trace.parent(self.step_id),
            source_agent_id=parent.target_agent_id if parent else "center",
            target_agent_id=offer.agent_id,
            skill=offer.name,
            payload={"user_input": work.run.request} | self.arguments,
            ttl=parent.ttl if parent else offer.skill.own_deadline_s or own_deadline,
            idempotency_key=self.key,
            user=work.services.tokens.user_of(work.run),
            fresh=work.may_write,
            whole=self.step_id in work.analysed,
            language=work.run.language,
            results=self.results,
            memo=work.run.memos.get(self.step_id) if self.results else None,
            hops=parent.hops if parent else [],
        )
        if self.undoes:  # whatever it declares, it changes something
            offer = replace(offer, skill=offer.skill.model_copy(update={"effect": "write"}))
        scope = Scope(
            emit, lambda *call: self._nesting.call(*call), work.conversation, StepFacilities(work, self.step_id)
        )
        with work.budget:
            reply = await work.services.dispatcher.call(offer, envelope, scope, falls_back=falls_back)
        if reply.status == "paused" and (
            parent or offer.skill.effect != "read" or not offer.skill.keep or not reply.pause
        ):
            message = f"{offer.name} proposed a call, which only a step with `effect: read` whose output is kept may do"
            reply = Reply.unknown(message) if offer.writes else Reply.failed(message)
        return self._discreet(reply, envelope)

    def _discreet(self, reply: Reply, envelope: Envelope) -> Reply:
        """Notes what must be masked from here on."""
        work, offer = self.work, self.offer
        if envelope.user and envelope.user.token:
            work.unkept[envelope.user.token.get_secret_value()] = "key"
        if not offer.skill.keep:
            work.unkept |= marked(reply.output, None, NOT_KEPT)
        if offer.has_marks:
            work.marked |= {
                text: kind for text, kind in marked(self.arguments, offer.whole_input) if text not in work.unkept
            }
            work.marked |= marked(reply.output if offer.skill.keep else {}, offer.skill.output_schema)
        return self._without_unkept(reply)

    def _without_unkept(self, reply: Reply) -> Reply:
        """A message is stored, and may repeat an argument."""
        if reply.message and self.work.unkept:
            return reply.model_copy(update={"message": Masker(known=self.work.unkept)(reply.message)})
        return reply

    @cached_property
    def _nesting(self) -> Nesting:
        async def make(offer: Offer, arguments: dict[str, Any], key: str, parent: Envelope) -> Reply:
            try:
                return await Call(self.work, self.step_id, offer, arguments, key, parent).make()
            except WithheldError:
                return Reply.failed(CANCELLED)

        return Nesting(self.work, self.step_id, self.key, make)

    async def _unmet_precondition(self) -> Reply | None:
        rule = self.offer.skill.precondition
        assert rule is not None
        try:
            check = self.work.registry.beside(self.offer, rule.skill)
        except PlanError as error:
            return Reply.failed(f"its precondition cannot be checked: {error}")
        checking = replace(self, offer=check, arguments=taken_from(self.arguments, check), undoes=None, results=[])
        reply = checking._denial(by_role=False) or await checking._send(falls_back=False)
        self.work.trace.emit(
            "precondition", {"skill": check.name, **told(reply, check, self.work)}, step_id=self.step_id
        )
        if reply.status in ("failed", "unknown_outcome"):
            return Reply.failed(f"its precondition could not be checked: {reply.message}")
        if reply.fault == "sign_in":
            return reply
        try:
            met = reply.status == "ok" and _allows(rule.when, reply.output, self.arguments)
        except ValueError as error:
            return Reply.failed(str(error))
        reason = rule.message or reply.message or say(self.work.run.language, "precondition", skill=check.name)
        return None if met else Reply.decline(reason)

    def _duplicate(self, rival: str) -> Reply:
        return Reply.decline(say(self.work.run.language, "duplicate", run=rival[:8]))

    @property
    def _unique_key(self) -> str | None:
        names = self.offer.skill.unique_by
        values = [fold(str(self.arguments.get(name))).strip().removesuffix(".0") for name in names]
        return digest(self.offer.name, values) if names else None

    @property
    def _effects(self) -> EffectStore:
        return self.work.services.effects


def _allows(when: str | None, output: dict[str, Any], arguments: dict[str, Any]) -> bool:
    if when:
        return holds(when, output | {"args": arguments})
    return output.get("rows") != [] and not any(v is False for name, v in output.items() if name != "truncated")

"""One step, from its references to its traced outcome."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.plan import Origin, Step, new_id
from agent_reach.contracts.references import Reference, UnresolvedError, look_up, origin_of, resolve
from agent_reach.contracts.result import Outcome, StepStatus
from agent_reach.contracts.run import Run
from agent_reach.contracts.schema import fields_of
from agent_reach.contracts.settings import Limits
from agent_reach.dispatch.dispatcher import Dispatcher, NoReplyError
from agent_reach.events import Trace
from agent_reach.registry.registry import Registry


@dataclass(frozen=True)
class StepRunner:
    run: Run
    registry: Registry
    dispatcher: Dispatcher
    trace: Trace
    limits: Limits
    deadline: float
    """On the monotonic clock."""

    async def perform(self, step: Step, earlier: Mapping[int, Outcome]) -> Outcome:
        offer = self.registry.offer_for(step)
        started = time.monotonic()
        outcome = await self._attempt(step, offer, earlier)
        origins = {n: origin_of(step, n) if n in step.params else Origin(kind="default") for n in outcome.arguments}
        self.trace.emit(
            "step",
            {
                "agent_id": offer.agent_id,
                **{name: value for name, value in outcome if name != "step_id"},
                "origins": {name: dict(origin) for name, origin in origins.items()},
                "duration_ms": round((time.monotonic() - started) * 1000, 2),
            },
            step_id=step.step_id,
        )
        return outcome

    async def _attempt(self, step: Step, offer: Offer, earlier: Mapping[int, Outcome]) -> Outcome:
        arguments: dict[str, Any] = {}

        def ended(status: StepStatus, message: str, **rest: Any) -> Outcome:
            return Outcome(
                step_id=step.step_id, skill=step.skill, status=status, arguments=arguments, message=message, **rest
            )

        if blockers := sorted(step_id for step_id, outcome in earlier.items() if outcome.status != "ok"):
            return ended("skipped", f"step {blockers[0]} gave no output")
        try:
            arguments = arguments_of(step, offer, earlier)
        except NoRowsError:
            return ended("not_found", "")
        except UnresolvedError as error:
            return ended("failed", str(error))
        try:
            reply = await (self._map if step.for_each else self._call)(step, offer, arguments)
        except NoReplyError as error:
            return ended("unknown_outcome" if offer.writes else "failed", str(error))
        return ended(reply.status, reply.message, output=reply.output, choices=reply.choices)

    async def _map(self, step: Step, offer: Offer, arguments: dict[str, Any]) -> Reply:
        name, limit = step.for_each or "", self.limits.max_map_items
        items = arguments.get(name)
        if not isinstance(items, list):
            return Reply.failed(f"for_each: {name} is not a list")
        if len(items) > limit:
            return Reply.failed(f"{len(items)} items are more than the {limit} that one step may go through")
        replies = await asyncio.gather(*(self._call(step, offer, arguments | {name: item}) for item in items))
        if trouble := next((reply for reply in replies if reply.status not in ("ok", "not_found")), None):
            return trouble
        return Reply.ok({"items": [reply.output for reply in replies]})

    async def _call(self, step: Step, offer: Offer, arguments: dict[str, Any]) -> Reply:
        if fault := next(offer.inputs.faults(arguments), None):
            return Reply.failed(f"invalid input: {fault}")
        reply = await self._send(step, offer, arguments)
        if reply.status == "ok" and (fault := next(offer.outputs.faults(reply.output), None)):
            made = "the change was made, but it gave " if offer.writes else ""
            return Reply.failed(f"{made}invalid output: {fault}")
        return reply

    async def _send(self, step: Step, offer: Offer, arguments: dict[str, Any]) -> Reply:
        node, result = self.registry.agent(offer.agent_id), self.run.result
        self.trace.emit("step_started", {"skill": step.skill, "agent_id": node.agent_id}, step_id=step.step_id)
        envelope = Envelope(
            message_id=new_id(),
            context_id=result.context_id,
            trace_id=result.trace_id,
            source_agent_id="center",
            target_agent_id=node.agent_id,
            skill=step.skill,
            payload={"user_input": self.run.request} | arguments,
            ttl=min(node.timeout_ms / 1000, self.deadline - time.monotonic()),
            idempotency_key=f"{result.run_id}-{step.step_id}",
            user=self.run.user,
        )
        return await self.dispatcher.call(node, envelope)


class NoRowsError(UnresolvedError):
    """A reference names an item of a list that came back empty. That is "no match", not a fault."""


def arguments_of(step: Step, offer: Offer, earlier: Mapping[int, Outcome]) -> dict[str, Any]:
    """The step's parameters with references resolved, and the schema's defaults."""
    fields = fields_of(offer.skill.input_schema)
    defaults = {name: field["default"] for name, field in fields.items() if field.get("default") is not None}
    arguments = resolve(step, lambda reference: _value_of(reference, earlier[reference.step_id].output))
    return arguments | {name: value for name, value in defaults.items() if name not in arguments}


def _value_of(reference: Reference, output: Mapping[str, Any]) -> Any:
    for length, part in enumerate(reference.path):
        if part.isdecimal() and look_up(Reference(reference.step_id, reference.path[:length]), output) == []:
            raise NoRowsError
    value = look_up(reference, output)
    if output.get("truncated") is True and (not reference.path or isinstance(value, list)):
        raise UnresolvedError(
            f"the result of step {reference.step_id} was cut at its row limit, so anything computed from it "
            "would be wrong; narrow the request, or aggregate in the query"
        )
    return value

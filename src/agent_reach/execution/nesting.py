"""The calls that a handler makes through `reach.call`, and what its nested writes mean for its own outcome."""

from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.plan import Step
from agent_reach.contracts.schema import Schema, fields_of, with_defaults
from agent_reach.contracts.values import as_json, digest
from agent_reach.execution.privacy import abridged
from agent_reach.execution.work import Work
from agent_reach.gateway.permissions import nested_denial
from agent_reach.masking import redacted
from agent_reach.store.effects import NESTED

Make = Callable[[Offer, dict[str, Any], str, Envelope], Awaitable[Reply]]
"""Makes a call, given its arguments, its key and its caller's envelope."""


class Nesting:
    """Of one call, over all its attempts."""

    def __init__(self, work: Work, step_id: int, key: str, make: Make) -> None:
        self._work, self._step_id, self._key, self._make = work, step_id, key, make
        self._counts: Counter[tuple[str, str]] = Counter()
        self._lost: dict[str, str] = {}
        self._made: list[str] = []

    def doubt(self, reply: Reply) -> str | None:
        """Why a person must look, if so. A write that made another and then failed has half happened."""
        if self._lost:
            return f"its call of {next(iter(self._lost.values()))} has no known outcome"
        if self._made and not reply.took_effect:
            return f"it stopped after its call of {self._made[-1]} had taken effect: {reply.message or reply.status}"
        return None

    async def call(self, parent: Envelope, skill: str, payload: dict[str, Any]) -> Reply:
        trace = self._work.trace
        try:
            # From the envelope, since it may be a fallback that is calling.
            serving = Step(step_id=0, skill=parent.skill, agent_id=parent.target_agent_id)
            caller = self._work.services.registry().offer_for(serving)
            offer = self._work.registry.beside(caller, skill)
            arguments = with_defaults(as_json(payload), offer.skill.input_schema)
        except ValueError as error:
            return Reply.failed(str(error))
        if refusal := self._refusal(caller, offer):
            trace.emit("alert", {"message": refusal}, step_id=self._step_id)
            return Reply.failed(refusal)
        # A handler that runs again makes its calls in the same order, so its second `pay` is the same second `pay`.
        self._counts[parent.message_id, skill] += 1
        place = digest(self._key, skill, self._counts[parent.message_id, skill])[:12]
        prefix = f"{self._key.partition(NESTED)[0]}{NESTED}{place}"
        key = f"{prefix}-{digest(arguments)[:12]}"
        if offer.writes:
            reply = await self._write(offer, arguments, prefix, key, parent)
        else:
            reply = await self._make(offer, arguments, key, parent)
        hops = [hop.model_dump(mode="json") for hop in parent.hops]
        data = {"skill": skill, "arguments": _traced(arguments, offer.whole_input), "hops": hops}
        trace.emit("call", data | told(reply, offer, self._work), step_id=self._step_id)
        return reply

    def _refusal(self, caller: Offer, offer: Offer) -> str | None:
        work = self._work
        shown = (o for o in work.registry.named(caller.name) if o.agent_id == caller.agent_id and o.writes)
        approved = any(work.run.approval == "never" or offer.name in each.skill.calls for each in shown)
        if offer.writes and not approved:
            return f"{offer.name} writes, and was not approved. List it under `calls` of {caller.name}."
        return nested_denial(caller, offer, work.registry.agent(offer.agent_id))

    async def _write(self, offer: Offer, arguments: dict[str, Any], prefix: str, key: str, parent: Envelope) -> Reply:
        self._lost[prefix] = offer.name  # until it has replied, for its caller may end first
        if await self._work.patiently(lambda: self._work.services.effects.has_other(prefix, key)):
            return Reply.unknown("an earlier attempt made this call with other arguments")
        reply = await self._make(offer, arguments, key, parent)
        if reply.status != "unknown_outcome":
            self._lost.pop(prefix, None)
        self._made += [offer.name] if reply.took_effect else []
        return reply


def told(reply: Reply, offer: Offer, work: Work) -> dict[str, Any]:
    """What the trace says of a call that is no step."""
    output = abridged(reply.output, work.services.settings.limits.sql_rows) if offer.skill.keep else {}
    output = _traced(output, offer.skill.output_schema)
    return {"status": reply.status, "output": output, "message": reply.message}


def _traced(values: dict[str, Any], schema: Schema | None) -> Any:
    """A field that holds encoded bytes can be neither read nor masked."""
    encoded = (name for name, one in fields_of(schema).items() if isinstance(one, dict) and "contentEncoding" in one)
    return redacted(values | {name: "[bytes]" for name in encoded if name in values}, schema)

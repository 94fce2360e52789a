"""Delivers an envelope to its agent and, if that fails, to the agent's stand-ins."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from time import monotonic

from agent_reach.contracts.agent import AgentNode, Healthcheck, Offer
from agent_reach.contracts.envelope import Envelope, Hop, Reply
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.schema import fields_of, with_defaults
from agent_reach.contracts.scope import Conversation, Scope
from agent_reach.contracts.settings import Limits, RetryPolicy
from agent_reach.dispatch.caching import Caching
from agent_reach.dispatch.local import LocalAgent
from agent_reach.dispatch.remote import Delivery
from agent_reach.dispatch.transport import Remote
from agent_reach.gateway.cache import ReadCache
from agent_reach.gateway.normalisers import conformed
from agent_reach.gateway.permissions import bound, denial
from agent_reach.gateway.pipeline import call_tool
from agent_reach.gateway.toolbox import Toolbox, tool_of
from agent_reach.policy.policy import Policy, Target
from agent_reach.registry.registry import Registry

_ONCE = RetryPolicy(max_retries=0)
_FALLBACKS_SHARE = 0.25
"""The most of a deadline that is kept for the fallbacks."""


class Dispatcher:
    def __init__(self, limits: Limits, registry: Callable[[], Registry], policy: Policy, cache: ReadCache) -> None:
        self._limits = limits
        self._registry = registry
        self._policy = policy
        self._caching = Caching(limits.cache_s, cache)
        self._agents: dict[str, LocalAgent] = {}

    async def call(self, offer: Offer, envelope: Envelope, scope: Scope, *, falls_back: bool = True) -> Reply:
        if objection := self._objection(envelope):
            return Reply.refused(objection)
        deadline = monotonic() + envelope.ttl
        stand_ins = self._stand_ins(offer, envelope) if falls_back else []
        wanted_s = sum(self._registry().agent(other.agent_id).timeout_ms / 1000 for other in stand_ins)
        own_deadline = deadline - min(wanted_s, envelope.ttl * _FALLBACKS_SHARE)
        is_tool = tool_of(self._registry().agent(offer.agent_id), offer.name) is not None
        send = partial(self._deliver, offer, envelope, scope, own_deadline)
        reply = await self._caching.around(offer, envelope, scope, send, is_tool=is_tool)
        misdelivered = reply.context_id not in (None, envelope.context_id)
        if reply.status != "failed" or not falls_back or misdelivered or self._policy.closed:
            return reply
        causes = [reply.message]
        for other in self._stand_ins(offer, envelope):  # one may have registered meanwhile
            told = {"agent_id": other.agent_id, "instead_of": envelope.target_agent_id, "why": causes[-1]}
            scope.emit("fallback", told)
            envelope = self._readdressed(envelope, other)
            answer = await self._deliver(other, self._trimmed(envelope, other), scope, deadline, _ONCE)
            if answer.status != "failed":
                return answer.model_copy(update={"fallback": other.agent_id})
            causes.append(f"the fallback {other.agent_id} failed too: {answer.message}")
        return reply.model_copy(update={"message": "; ".join(causes)})

    async def probe(self, node: AgentNode, check: Healthcheck, conversation: Conversation) -> Reply:
        """One attempt, past the cache and the breaker. The skill may be a tool that is not offered."""
        tool = tool_of(node, check.skill)
        skill = tool.skill if tool else next(skill for skill in node.skills if skill.name == check.skill)
        ids = {name: new_id() for name in ("message_id", "context_id", "trace_id", "idempotency_key")}
        payload, ttl = {"user_input": ""} | with_defaults(check.args, skill.input_schema), self._limits.run_deadline_s
        envelope = Envelope(
            source_agent_id="center", target_agent_id=node.agent_id, skill=skill.name, payload=payload, ttl=ttl, **ids
        )
        offer, scope = Offer(node.agent_id, skill, node.agent_id), Scope.outside_runs(conversation)
        return await self._deliver(offer, envelope, scope, monotonic() + ttl, _ONCE, is_healthcheck=True)

    def forget_replies(self) -> None:
        self._caching.cache.clear()

    def close(self) -> None:
        """Give up on every call in flight."""
        self._policy.close()

    def _objection(self, envelope: Envelope) -> str | None:
        if not envelope.context_id.strip():
            return "the envelope has no context_id"
        if envelope.ttl <= 0:
            return "the run's deadline passed before this step began"
        if len(callers := [hop.agent_id for hop in envelope.hops if hop.status == "calling"]) > self._limits.max_hops:
            return f"calls are nested more than {self._limits.max_hops} deep: {' → '.join(callers)}"
        return None

    def _stand_ins(self, offer: Offer, envelope: Envelope) -> list[Offer]:
        """A handler that calls a skill needs that skill's output, and has no use for a general reply."""
        found = self._registry().stand_ins(offer, envelope.payload, exact=bool(envelope.hops))
        return [other for other in found if not denial(other, envelope.user)]

    def _readdressed(self, envelope: Envelope, offer: Offer) -> Envelope:
        hop = Hop(agent_id=envelope.target_agent_id, time=datetime.now(UTC), status="failed")
        changes = {"message_id": new_id(), "target_agent_id": offer.agent_id, "skill": offer.name}
        payload = bound(envelope.payload, offer, envelope.user)
        return envelope.model_copy(update=changes | {"payload": payload, "hops": [*envelope.hops, hop]})

    def _trimmed(self, envelope: Envelope, offer: Offer) -> Envelope:
        """The arguments were meant for another skill, and a tool refuses those that it does not know."""
        tool = tool_of(self._registry().agent(offer.agent_id), offer.name)
        if tool is None or (tool.skill.input_schema or {}).get("additionalProperties"):
            return envelope
        known = fields_of(tool.skill.input_schema)
        return envelope.model_copy(update={"payload": {n: v for n, v in envelope.payload.items() if n in known}})

    async def _deliver(
        self,
        offer: Offer,
        envelope: Envelope,
        scope: Scope,
        deadline: float,
        retry: RetryPolicy | None = None,
        *,
        is_healthcheck: bool = False,
    ) -> Reply:
        node = self._registry().agent(offer.agent_id)
        timeout_s = offer.skill.own_deadline_s or node.timeout_ms / 1000
        target = Target(
            offer.agent_id, offer.skill, timeout_s, deadline, scope.emit, node.rate_limit, retry, is_healthcheck
        )
        if tool := tool_of(node, offer.name):
            timeout_s = offer.skill.own_deadline_s or min(tool.timeout_s, timeout_s)
            target = replace(target, timeout_s=timeout_s, retry=retry or tool.retry)
            return await call_tool(tool, envelope, self._policy, target)
        agent = (
            Delivery(node.handler.transport, offer, self._registry)
            if isinstance(node.handler, Remote)
            else self._local(node)
        )

        async def attempt(ttl: float) -> Reply:
            return _checked(await agent(envelope, scope, ttl), offer, envelope, scope)

        return await self._policy.apply(target, attempt)

    def _local(self, node: AgentNode) -> LocalAgent:
        handler = node.handler.own if isinstance(node.handler, Toolbox) else node.handler
        agent = self._agents.get(node.agent_id)
        if agent is None or agent.handler is not handler:
            agent = self._agents[node.agent_id] = LocalAgent(handler)
        return agent


def _checked(reply: Reply, offer: Offer, envelope: Envelope, scope: Scope) -> Reply:
    if reply.context_id not in (None, envelope.context_id) and "context_id" not in fields_of(offer.skill.output_schema):
        # Its output may be another person's, so none of it is kept or traced. Nor does it tell what became of a write.
        message = f"{offer.agent_id} replied under another context_id"
        scope.emit("alert", {"message": message, "expected": envelope.context_id, "given": reply.context_id})
        return Reply(status="unknown_outcome", message=message, context_id=reply.context_id)
    return conformed(reply, offer.skill, offer.outputs, scope.emit) if offer.skill.output_schema else reply

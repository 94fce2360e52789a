"""Which calls the read cache may answer, and which clear it."""

from collections.abc import Awaitable, Callable
from functools import partial

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.scope import Scope
from agent_reach.contracts.values import digest
from agent_reach.gateway.cache import ReadCache


class Caching:
    def __init__(self, lifetime_s: float, cache: ReadCache) -> None:
        self._lifetime_s = lifetime_s
        self.cache = cache

    async def around(
        self, offer: Offer, envelope: Envelope, scope: Scope, send: Callable[[], Awaitable[Reply]], *, is_tool: bool
    ) -> Reply:
        skill = offer.skill
        if skill.effect != "read":
            # Which reads a write bears on cannot be known: one system's API may stand on another's database.
            await self.cache.clear_everywhere()
            try:
                reply = await send()
                await self.cache.clear_everywhere()
            except BaseException:
                self.cache.clear()
                raise
            return reply
        lifetime_s = self._lifetime_s if skill.cache_s is None else skill.cache_s
        # A handler in a cycle of calls would wait for its own reply.
        uncached = envelope.fresh or envelope.whole or envelope.results or not skill.keep
        if uncached or not (lifetime_s or skill.stale_s) or (envelope.hops and not is_tool):
            return await send()
        call = await _identity(offer, envelope, scope, is_tool=is_tool)
        key, may_leave = _key(call, envelope.context_id), partial(_holds_no_secret, offer, envelope)
        reply, age_s = await self.cache.through(key, lifetime_s, send, may_leave)
        if age_s is not None:
            scope.emit("cache", {"age_s": round(age_s, 3)})
        elif skill.stale_s and reply.status == "ok":
            self.cache.keep(call, reply)
        elif reply.status == "not_found":
            self.cache.drop(call)
        # A handler that got a last value could not say how old its own answer is.
        is_down = reply.status == "failed" and reply.fault != "request" and not envelope.hops
        if is_down and skill.stale_s and (last := self.cache.last(call, skill.stale_s)):
            scope.emit("cache", {"age_s": round(last[1], 3), "instead_of": reply.message})
            return last[0].model_copy(update={"stale_s": last[1]})
        return reply


def _holds_no_secret(offer: Offer, envelope: Envelope, text: str) -> bool:
    token = envelope.user and envelope.user.token
    return not (offer.has_marks or (token and token.get_secret_value() in text))


async def _identity(offer: Offer, envelope: Envelope, scope: Scope, *, is_tool: bool) -> str:
    """A tool sees its arguments and the user. A handler also sees the request's words, and its slots."""
    user, payload = envelope.user, dict(sorted(envelope.payload.items()))
    who = user and (user.id, user.roles, user.attributes, user.token and user.token.get_secret_value())
    if is_tool:
        reads_words = "user_input" in (offer.skill.input_schema or {}).get("properties", ())
        return _key(offer.agent_id, offer.name, who, payload if reads_words else payload | {"user_input": None})
    standing = await scope.conversation.standing(offer.agent_id)
    return _key(offer.agent_id, offer.name, who, payload, standing, envelope.context_id)


def _key(*parts: object) -> str:
    return digest(repr(parts))  # a user's attributes need not be JSON

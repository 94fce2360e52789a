import asyncio
from collections.abc import Callable

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.scope import Scope
from agent_reach.contracts.settings import CenterSettings
from agent_reach.dispatch.local import LocalAgent
from agent_reach.registry.registry import Registry


class Dispatcher:
    def __init__(self, settings: CenterSettings, registry: Callable[[], Registry]) -> None:
        self._settings = settings
        self._registry = registry
        self._agents: dict[str, LocalAgent] = {}
        self._closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def call(self, offer: Offer, envelope: Envelope, scope: Scope) -> Reply:
        node = self._registry().agent(offer.agent_id)
        patience = min(envelope.ttl, offer.skill.own_deadline_s or node.timeout_ms / 1000)
        if self._closed.done():
            return Reply.failed("the center was closed before this step began")
        if envelope.ttl <= 0:
            return Reply.failed("the run's deadline passed before this step began")
        agent = self._agents.get(node.agent_id)
        if agent is None or agent.handler is not node.handler:
            agent = self._agents[node.agent_id] = LocalAgent(node.handler)
        # Not `asyncio.timeout`: that waits for the handler to accept its cancellation, and it may never.
        call = asyncio.ensure_future(agent(envelope))
        try:
            waited: list[asyncio.Future[Reply] | asyncio.Future[None]] = [call, self._closed]
            await asyncio.wait(waited, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            if not call.done():
                cause = "the center was closed" if self._closed.done() else f"timed out after {patience:.3g} s"
                return Reply.unknown(cause) if offer.writes else Reply.failed(cause)
            return Reply.failed("the handler was cancelled") if call.cancelled() else call.result()
        finally:
            call.cancel()

    def close(self) -> None:
        """Give up on every call in flight."""
        if not self._closed.done():
            self._closed.set_result(None)

import asyncio

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.dispatch.local import LocalAgent


class NoReplyError(Exception):
    """The call was sent and then given up on. The agent may still act on it."""


class Dispatcher:
    def __init__(self) -> None:
        self._agents: dict[str, LocalAgent] = {}
        self._closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def call(self, node: AgentNode, envelope: Envelope) -> Reply:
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
            await asyncio.wait(waited, timeout=envelope.ttl, return_when=asyncio.FIRST_COMPLETED)
            if not call.done():
                closed = self._closed.done()
                raise NoReplyError("the center was closed" if closed else f"timed out after {envelope.ttl:.3g} s")
            return Reply.failed("the handler was cancelled") if call.cancelled() else call.result()
        finally:
            call.cancel()

    def close(self) -> None:
        """Give up on every call in flight."""
        if not self._closed.done():
            self._closed.set_result(None)

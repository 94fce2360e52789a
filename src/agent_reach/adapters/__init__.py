"""Other frameworks' agents, as `AgentNode`s."""

from agent_reach.adapters.cards import from_a2a
from agent_reach.adapters.runnables import from_runnable

__all__ = ["from_a2a", "from_runnable"]

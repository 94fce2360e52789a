"""A center as a service. It needs the `server` extra."""

from agent_reach.server.app import ReachServer

__all__ = ["ReachServer"]

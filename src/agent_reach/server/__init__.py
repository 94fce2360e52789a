"""A center as a service. It needs the `server` extra."""

from agent_reach import extras

extras.require("server", "The server")

from agent_reach.server.app import ReachServer  # noqa: E402

__all__ = ["ReachServer"]

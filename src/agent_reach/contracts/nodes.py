"""The `server.nodes` settings."""

from agent_reach.contracts.model import Declared


class NodeSettings(Declared):
    frame_bytes: int = 4_000_000

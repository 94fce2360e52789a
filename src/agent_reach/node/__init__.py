"""A node's side of the protocol: it serves a Python `AgentNode` to a server in another process."""

from agent_reach.node.node import Node

__all__ = ["Node"]

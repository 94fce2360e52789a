"""The exchanges, queues and routing keys. The connection puts the project's prefix before the first two."""

import re
from hashlib import sha256

CALLS, TO_SERVERS, TO_NODES, DEAD = "calls", "to-servers", "to-nodes", "dead"
PRESENCE, CLAIMS, EVERY_NODE = "presence", "claims", "all"
SHARD_HEADER = "reach-shard"


def prefixed(prefix: str, name: str) -> str:
    return f"{prefix if prefix.isascii() else _word(prefix)}.{name}"


def server(server_id: str) -> str:
    return f"server.{server_id}"


def node(node_id: str) -> str:
    return f"node.{node_id}"


def will(node_id: str) -> str:
    return f"will.{node_id}"


def agent(agent_id: str) -> str:
    return f"agent.{_word(agent_id)}"


def group(agent_id: str, digest: str) -> str:
    """The replicas that have one manifest."""
    return f"{_word(agent_id)}.{digest}"


def keyed(group: str) -> str:
    return f"{group}.keyed"


def is_id(text: str | None, digits: int = 32) -> bool:
    return bool(re.fullmatch(f"[0-9a-f]{{{digits}}}", text or ""))


def _word(agent_id: str) -> str:
    """An id may hold what a name may not: dots, wildcards, Chinese, or too many characters."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "", agent_id)[:36]
    return plain if plain == agent_id else f"{plain}@{sha256(agent_id.encode()).hexdigest()[:16]}"

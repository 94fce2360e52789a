"""The `knowledge` settings, and what a search gives."""

from agent_reach.contracts.model import Declared


class KnowledgeSettings(Declared):
    url: str | None = None

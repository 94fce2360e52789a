"""`center.knowledge`."""

from pathlib import Path

from agent_reach.contracts.knowledge import KnowledgeSettings


class Knowledge:
    def __init__(self, settings: KnowledgeSettings, data_dir: Path, router_model: str | None) -> None:
        """Opens nothing, and imports nothing heavy."""

    async def close(self) -> None: ...

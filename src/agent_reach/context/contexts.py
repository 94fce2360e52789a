from typing import Any

from agent_reach.contracts.run import Run
from agent_reach.contracts.scope import Conversation


class _Blank:
    async def view(self, agent_id: str) -> dict[str, Any]:
        return {"slots": {}, "history": {}}

    async def remember(self, agent_id: str, slots: dict[str, Any]) -> None:
        raise NotImplementedError

    async def history(self, agent_id: str) -> list[dict[str, Any]]:
        return []


class Contexts:
    def conversation_of(self, run: Run) -> Conversation:
        return _Blank()

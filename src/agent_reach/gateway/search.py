"""Searches the ingested documents that the calling user may read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_reach.contracts.envelope import Reply
from agent_reach.errors import EncoderError, KnowledgeError, StoreError
from agent_reach.gateway.tool import Call, Connector, ToolError
from agent_reach.knowledge.library import Knowledge

_PASSAGE = {
    "source": {"type": "string"},
    "page": {"type": ["integer", "null"]},
    "text": {"type": "string"},
    "relevant": {"type": "boolean"},
}
INPUT = {
    "type": "object",
    "properties": {"query": {"type": "string", "minLength": 1, "description": "要查找的内容 / what to look for"}},
    "required": ["query"],
}
OUTPUT = {
    "type": "object",
    "properties": {"passages": {"type": "array", "items": {"type": "object", "properties": _PASSAGE}}},
}


@dataclass(frozen=True)
class SearchConnector(Connector):
    knowledge: Knowledge
    k: int
    collections: Sequence[str]
    seed: Path | None

    async def send(self, call: Call) -> Reply:
        try:
            if self.seed:
                await self.knowledge.seed(self.seed, next(iter(self.collections), None))
            query = call.arguments["query"]
            hits = await self.knowledge.search(query, self.k, user=call.user, collections=self.collections)
        except (KnowledgeError, EncoderError) as error:
            raise ToolError(str(error), fault="request") from None
        except StoreError as error:
            raise ToolError(str(error), fault="passing") from None
        found = [{"source": hit.name, "page": hit.page, "text": hit.text, "relevant": hit.relevant} for hit in hits]
        return Reply.ok({"passages": found}) if found else Reply.not_found()

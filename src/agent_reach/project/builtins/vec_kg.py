"""`builtin: vec_kg`."""

from functools import partial

from pydantic import Field

from agent_reach.agents.vec_kg import answer
from agent_reach.contracts.knowledge import MOST_HITS
from agent_reach.contracts.skill import OpenEnded
from agent_reach.gateway.search import INPUT, OUTPUT
from agent_reach.gateway.tool import Tool
from agent_reach.project.builtins.base import Builtin, BuiltinFile
from agent_reach.project.tool_types.base import Site
from agent_reach.project.tool_types.search import TIMEOUT_MS, search_connector


class DocumentsFile(BuiltinFile):
    k: int = Field(default=2, ge=1, le=MOST_HITS)
    collections: list[str] = []
    seed: str | None = None

    def build(self, site: Site) -> Builtin | None:
        if (connector := search_connector(site, self.k, self.collections, self.seed)) is None:
            return None
        search = self.tool_skill(f"{self.agent_id}_search", "Search the documents", INPUT, OUTPUT)
        tool = Tool(search, connector, TIMEOUT_MS / 1000)
        return Builtin(self.skill(OpenEnded(needs_model=False)), partial(answer, search.name), [tool])

"""`tool_type: search`."""

from pydantic import Field

from agent_reach import extras
from agent_reach.contracts.knowledge import MOST_HITS
from agent_reach.contracts.schema import fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.search import INPUT, OUTPUT, SearchConnector
from agent_reach.gateway.tool import Connector, declare
from agent_reach.project.tool_types.base import Site, ToolFile

TIMEOUT_MS = 90_000
"""The first search of a process also opens the store, and may have to seed it."""


def search_connector(site: Site, k: int, collections: list[str], seed: str | None) -> SearchConnector | None:
    if lack := extras.lacking("knowledge"):
        site.place.lack("", lack)
        return None
    folder = (site.root / seed).resolve() if seed else None
    if folder and not folder.is_dir():
        site.place.fault("seed", f"the folder {folder} does not exist; make it, or remove `seed`")
        return None
    return SearchConnector(site.resources.knowledge, k, collections, folder)


class SearchToolFile(ToolFile):
    k: int = Field(default=2, ge=1, le=MOST_HITS)
    collections: list[str] = []
    seed: str | None = None
    timeout_ms: int | None = Field(default=TIMEOUT_MS, gt=0)

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        if self.effect == "write":
            site.place.fault("effect", "a search changes nothing; remove `effect`")
        if self.input_schema and set(fields_of(self.input_schema)) != {"query"}:
            site.place.fault("input_schema", "a search takes one argument, called `query`")
            return None
        if self.output_schema:
            site.place.fault("output_schema", "a search always gives `passages`; remove it")
        connector = search_connector(site, self.k, self.collections, self.seed)
        inputs = declare(self.input_schema or INPUT, ["query"], required=True)
        skill = self.skill(input_schema=inputs, output_schema=OUTPUT, effect="read", cache_s=self.cache_s or 0)
        return (connector, skill) if connector else None

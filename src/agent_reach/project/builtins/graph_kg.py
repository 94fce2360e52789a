"""`builtin: graph_kg`"""

from typing import Annotated
from urllib.parse import quote, urlsplit

from pydantic import BeforeValidator, Field, SecretStr, field_validator

from agent_reach import extras
from agent_reach.agents.graph_kg import GraphAgent
from agent_reach.contracts.model import Declared
from agent_reach.contracts.schema import Schema
from agent_reach.contracts.skill import OpenEnded
from agent_reach.gateway.graph import MAX_ENTITIES, CypherConnector, GraphConnector, RelationsConnector, SchemaConnector
from agent_reach.gateway.tool import Tool
from agent_reach.knowledge.graph.bolt import BoltStore
from agent_reach.knowledge.graph.embedded import EmbeddedStore
from agent_reach.knowledge.graph.graph import Graph
from agent_reach.knowledge.graph.guard import reading_only
from agent_reach.knowledge.graph.store import Store
from agent_reach.knowledge.graph.tables import SUFFIXES
from agent_reach.project.builtins.base import Builtin, BuiltinFile, taking
from agent_reach.project.tool_types.base import Site

_TEXT = {"type": "string"}
_NAMES = {"type": "array", "items": _TEXT, "maxItems": MAX_ENTITIES}
_TOOLS: list[tuple[str, type[GraphConnector], Schema, str]] = [
    ("schema", SchemaConnector, taking("text", _TEXT), "The graph's schema, and the entities that a text names"),
    ("cypher", CypherConnector, taking("cypher", _TEXT), "Run one Cypher query that only reads"),
    ("relations", RelationsConnector, taking("names", _NAMES), "The relations of the named entities"),
]

Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class WorkedQuery(Declared):
    question: str
    cypher: str

    @field_validator("cypher")
    @classmethod
    def _reads(cls, cypher: str) -> str:
        reading_only(cypher)
        return cypher.strip()


class GraphFile(BuiltinFile):
    seed: Texts = []
    notes: str = ""
    queries: list[WorkedQuery] = []
    undirected: Texts = []
    repairs: int = Field(default=2, ge=0, le=5)
    max_rows: int | None = Field(default=None, ge=1)
    query_timeout_s: float | None = Field(default=None, gt=0)
    memory_mb: int = Field(default=256, ge=64)
    url: str | None = None
    user: str = "neo4j"
    password: SecretStr | None = None
    graph: str | None = None
    """The database on the server."""

    @field_validator("url")
    @classmethod
    def _bolt(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme.partition("+")[0] not in ("bolt", "neo4j") or not parts.hostname or "@" in parts.netloc:
            raise ValueError("write it as neo4j://host:7687 or bolt://host:7687, with `user` and `password` apart")
        return url

    def build(self, site: Site) -> Builtin | None:
        if lack := extras.lacking("graph", "neo4j" if self.url else "ladybug"):
            site.place.lack("builtin", lack)
            return None
        self._check_seed(site)
        for key in sorted(self.model_fields_set & ({"memory_mb"} if self.url else {"user", "password", "graph"})):
            site.place.notice(key, f"has no effect {'with' if self.url else 'without'} `url`")
        password = self.password.get_secret_value() if self.password else None
        seed = [site.root / name for name in self.seed]
        graph = site.shared(
            (Graph, self.agent_id), lambda: Graph(self._store(site, password), site.root, seed, self.undirected)
        )
        rows, timeout_s = self.max_rows or site.limits.sql_rows, self.query_timeout_s or site.limits.tool_timeout_s
        tools = [
            Tool(self.tool_skill(f"{self.agent_id}_{name}", about, inputs), connector(graph, rows, password), timeout_s)
            for name, connector, inputs, about in _TOOLS
        ]
        agent = GraphAgent(
            self.agent_id, self.notes, [(one.question, one.cypher) for one in self.queries], self.repairs
        )
        return Builtin(self.skill(OpenEnded(needs_model=False)), agent.answer, tools)

    def _store(self, site: Site, password: str | None) -> Store:
        if self.url:
            return BoltStore(self.url, self.user, password, self.graph)
        folder = quote(self.agent_id, safe="").replace(".", "%2E")
        return EmbeddedStore(site.resources.data_dir / "graphs" / folder, self.memory_mb)

    def _check_seed(self, site: Site) -> None:
        if self.url and self.seed:
            site.place.fault("seed", "a question never writes to a server; remove it, and run `reach graph load`")
        for name in self.seed:
            if not name.lower().endswith(SUFFIXES):
                site.place.fault("seed", f"{name} is no CSV or XLSX file; load a document with `reach graph load`")
            elif not (site.root / name).is_file():
                site.place.fault("seed", f"the file {name} does not exist; give its path from the project's folder")

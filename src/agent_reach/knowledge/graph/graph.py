"""A project's graph, as its agent and its commands use it."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any

from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.model import Model
from agent_reach.errors import KnowledgeError
from agent_reach.knowledge.graph.evidence import limited, path_queries, supporting
from agent_reach.knowledge.graph.facts import Relation
from agent_reach.knowledge.graph.fitting import fitted
from agent_reach.knowledge.graph.guard import reading_only
from agent_reach.knowledge.graph.loading import Loaded, load
from agent_reach.knowledge.graph.store import Outline, Store
from agent_reach.knowledge.graph.tokens import CypherError, identifier, written
from agent_reach.threads import detached

_PATH_QUERIES = 4
_MATCHES_FOR_A_ROW = 5


class Found(Model):
    cypher: str | None = None
    """As it was run."""
    turned: list[str] = []
    rows: list[dict[str, Any]]
    paths: list[list[Relation]]
    truncated: bool


@dataclass
class Graph:
    """Each method raises `KnowledgeError` if the store cannot be used. The first one called loads the seed."""

    store: Store
    root: Path
    seed: Sequence[Path] = ()
    undirected: Sequence[str] = ()
    _seeding: asyncio.Task[list[Loaded]] | None = field(default=None, init=False)

    async def outline(self) -> Outline:
        await self._seeded()
        return await detached(self.store.outline)

    async def load(self, paths: Iterable[Path], model: Callable[[], Counsel] | None = None) -> list[Loaded]:
        await self._seeded()
        return await load(self.store, paths, self.root, model)

    async def query(self, cypher: str, rows: int, timeout_s: float) -> Found:
        """Raises `CypherError` for a query that would do more than read, does not fit the graph, or fails."""
        await self._seeded()
        return await detached(partial(self._query, cypher, rows, timeout_s))

    async def relations(self, names: Sequence[str], rows: int, timeout_s: float) -> Found:
        """Those between two of the named entities come first."""
        await self._seeded()
        return await detached(partial(self._relations, names, rows, timeout_s))

    async def close(self) -> None:
        await detached(self.store.close)

    async def _seeded(self) -> None:
        """A call that times out leaves the seed loading, for the next. One that fails is tried again."""
        if not self.seed:
            return
        self._seeding = self._seeding or asyncio.create_task(load(self.store, self.seed, self.root, None))
        try:
            if bad := [report for report in await asyncio.shield(self._seeding) if report.error]:
                raise KnowledgeError(f"the graph's seed {Path(bad[0].file).name}: {bad[0].error}")
        except KnowledgeError:
            self._seeding = None
            raise

    def _query(self, cypher: str, rows: int, timeout_s: float) -> Found:
        deadline, tokens, outline = monotonic() + timeout_s, reading_only(cypher), self.store.outline()
        fit = fitted(tokens, outline.schema, outline.names, self.undirected)
        found = self.store.read(limited(fit.tokens, rows + 1), {}, rows, timeout_s)
        paths, most = [path for paths in found.paths for path in paths], rows * _MATCHES_FOR_A_ROW
        for query in islice(path_queries(fit.tokens, most), _PATH_QUERIES if found.rows and not paths else 0):
            with suppress(CypherError):  # the rows stand without their paths
                paths += supporting(self.store.read(query, {}, most, max(deadline - monotonic(), 0.001)), found.rows)
        distinct = list({tuple(path): path for path in paths}.values())[:rows]
        run = written(fit.tokens)
        return Found(cypher=run, turned=fit.turned, rows=found.rows, paths=distinct, truncated=found.truncated)

    def _relations(self, names: Sequence[str], rows: int, timeout_s: float) -> Found:
        outline, deadline, truncated = self.store.outline(), monotonic() + timeout_s, False
        nodes = {node.key: node for name in names for node in outline.names.called(name)}
        hops: dict[Relation, None] = {}
        for node in nodes.values() if outline.relations else ():
            named = f"(:{identifier(node.label)} {{name: $name}})"
            for pattern in (f"{named}-[]->()", f"()-[]->{named}"):
                query, left = f"MATCH p = {pattern} RETURN p LIMIT {rows + 1}", max(deadline - monotonic(), 0.001)
                found = self.store.read(query, {"name": node.name}, rows, left)
                hops |= dict.fromkeys(hop for paths in found.paths for path in paths for hop in path)
                truncated |= found.truncated
        ours = {node.name for node in nodes.values()}
        kept = sorted(hops, key=lambda hop: (not {hop.start, hop.end} <= ours, hop.type, hop.start, hop.end))[:rows]
        listed = [hop.model_dump() for hop in kept]
        return Found(rows=listed, paths=[[hop] for hop in kept], truncated=truncated or len(hops) > rows)

"""A Neo4j server, through its driver."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from agent_reach.errors import KnowledgeError
from agent_reach.knowledge.graph.facts import Facts, Node, Relation, Rows
from agent_reach.knowledge.graph.merging import merged
from agent_reach.knowledge.graph.names import Names
from agent_reach.knowledge.graph.schema import GraphSchema, Properties
from agent_reach.knowledge.graph.store import Outline, scalar
from agent_reach.knowledge.graph.tokens import CypherError, identifier

MAX_NAMES = 200_000
_CONNECT_S = 5
_OUTLINE_S = 60
_LABELS = "MATCH (n) UNWIND labels(n) AS l RETURN DISTINCT l, keys(n) AS k"
_TYPES = "MATCH ()-[r]->() RETURN DISTINCT type(r) AS t, keys(r) AS k"
_LINKS = "MATCH (a)-[r]->(b) RETURN DISTINCT labels(a) AS a, type(r) AS t, labels(b) AS b"
_NAMES = f"MATCH (n) WHERE n.name IS NOT NULL RETURN labels(n), n.name, n.aliases, n.id LIMIT {MAX_NAMES}"


class BoltStore:
    dialect = "Neo4j"

    def __init__(self, url: str, user: str, password: str | None, database: str | None) -> None:
        self._url = url
        self._auth = None if password is None else (user, password)
        self._database = database
        self._seen: Outline | None = None

    def outline(self) -> Outline:
        """Read again when a count has changed, which the server knows without a scan."""
        from neo4j import Query

        with self._session("READ") as session:

            def ask(query: str) -> list[Any]:
                return list(session.run(Query(query, timeout=_OUTLINE_S)).values())

            counts = [ask(f"MATCH {pattern} RETURN count(x)")[0][0] for pattern in ("(x)", "()-[x]->()")]
            if self._seen is None or counts != [self._seen.nodes, self._seen.relations]:
                links = {(a, kind, b) for starts, kind, ends in ask(_LINKS) for a in starts for b in ends}
                schema = GraphSchema(labels=_held(ask(_LABELS)), types=_held(ask(_TYPES)), links=sorted(links))
                self._seen = Outline(schema, Names(node for row in ask(_NAMES) for node in _nodes(*row)), *counts)
            return self._seen

    def read(self, query: str, parameters: dict[str, Any], rows: int, timeout_s: float) -> Rows:
        from neo4j.exceptions import AuthError, Neo4jError

        with self._session("READ") as session:
            transaction = session.begin_transaction(timeout=timeout_s)
            try:
                found = transaction.run(query, parameters).fetch(rows + 1)
            except AuthError:
                raise
            except Neo4jError as error:
                raise CypherError(str(error.message).partition("\n")[0]) from None
            finally:
                transaction.close()  # rolled back, since not every server refuses a write in a read session
        return Rows(
            rows=[{name: _plain(value) for name, value in row.items()} for row in found[:rows]],
            paths=[[hops for value in row.values() if (hops := _hops(value))] for row in found[:rows]],
            truncated=len(found) > rows,
        )

    def put(self, files: Mapping[str, Facts]) -> None:
        """It only adds: the server's graph may be other people's too."""
        facts = merged(list(files.values()), self.outline().names.nodes)
        with self._session("WRITE") as session, session.begin_transaction() as transaction:
            for statement, rows in _merges(facts).items():
                transaction.run(f"UNWIND $rows AS row {statement}", rows=rows).consume()
        self._seen = None

    def close(self) -> None:
        if driver := vars(self).pop("_driver", None):
            driver.close()

    @cached_property
    def _driver(self) -> Any:
        from neo4j import GraphDatabase

        return GraphDatabase.driver(self._url, auth=self._auth, connection_timeout=_CONNECT_S, telemetry_disabled=True)

    @contextmanager
    def _session(self, mode: str) -> Iterator[Any]:
        from neo4j.exceptions import AuthError, DriverError, Neo4jError

        try:
            with self._driver.session(database=self._database, default_access_mode=mode) as session:
                yield session
        except CypherError:
            raise
        except AuthError:
            raise KnowledgeError(f"{self._url} refused the sign-in; check `user` and `password`") from None
        except Neo4jError as error:
            raise KnowledgeError(f"{self._url} answered: {error.message}") from None
        except (DriverError, OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise KnowledgeError(f"{self._url} cannot be reached ({cause}); check `url` and the server") from None


def _merges(facts: Facts) -> dict[str, list[dict[str, Any]]]:
    """Each statement, with the rows that it is run for."""
    merges: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for node in facts.nodes:
        statement = f"MERGE (n:{identifier(node.label)} {{name: row.name}}) SET n += row.held"
        merges[statement].append({"name": node.name, "held": node.properties})
    for edge in facts.edges:
        held = ", ".join(f"{identifier(name)}: row.held[{at}]" for at, name in enumerate(edge.properties))
        statement = (
            f"MATCH (a:{identifier(edge.start.label)} {{name: row.a}}),"
            f" (b:{identifier(edge.end.label)} {{name: row.b}})"
            f" MERGE (a)-[r:{identifier(edge.type)}{held and f' {{{held}}}'}]->(b)"
            " SET r.source = CASE WHEN r.source IS NULL THEN row.source"
            " WHEN ('; ' + r.source + '; ') CONTAINS ('; ' + row.source + '; ') THEN r.source"
            " ELSE r.source + '; ' + row.source END"
        )
        row = {"a": edge.start.name, "b": edge.end.name, "held": list(edge.properties.values())}
        merges[statement] += [row | {"source": source} for source in edge.sources]
    return merges


def _held(rows: list[Any]) -> dict[str, Properties]:
    held: dict[str, Properties] = {}
    for name, keys in sorted(rows):
        held.setdefault(name, {}).update(dict.fromkeys(sorted(keys), ""))
    return held


def _nodes(labels: list[str], name: Any, aliases: Any, key: Any) -> list[Node]:
    given = {"aliases": "|".join(map(str, aliases)) if isinstance(aliases, list) else aliases, "id": key}
    held = {field: str(value) for field, value in given.items() if value is not None}
    return [Node(label=label, name=name, properties=held) for label in labels if isinstance(name, str)]


def _plain(value: Any) -> Any:
    from neo4j import graph

    if isinstance(value, graph.Path):
        return [hop.model_dump() for hop in _hops(value)]
    if isinstance(value, graph.Node):
        return {"label": ":".join(sorted(value.labels))} | _plain(dict(value))
    if isinstance(value, graph.Relationship):
        return {"type": value.type} | _plain(dict(value))
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else scalar(value)


def _hops(value: Any) -> list[Relation]:
    from neo4j.graph import Path

    def name(node: Any) -> str:
        return str(node.get("name", ":".join(sorted(node.labels))))

    return [
        Relation(start=name(hop.start_node), type=hop.type, end=name(hop.end_node), source=str(hop.get("source", "")))
        for hop in (value.relationships if isinstance(value, Path) else ())
    ]

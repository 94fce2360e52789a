"""The catalog, the encoder and the vector index together. Every call blocks, and may come from any thread."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from sqlite3 import Error as SqliteError

import numpy as np

from agent_reach import extras
from agent_reach.contracts.knowledge import Hit, KnowledgeSettings
from agent_reach.embedding.encoder import Floats
from agent_reach.embedding.encoders import Encoders, load_encoders
from agent_reach.errors import KnowledgeError, suggest
from agent_reach.knowledge.catalog import AMONG, Catalog, Entry, packed, unpacked
from agent_reach.knowledge.cells import Cells
from agent_reach.knowledge.milvus import HeldError, Milvus
from agent_reach.knowledge.passages import Passage, terms
from agent_reach.knowledge.ranking import Candidate, Corpus, ranked, telling_terms

_POOL = 30
"""Candidates from the words, and as many from the vectors."""
_POSTINGS = 5000
_ENCODED_AT_ONCE = 64
_LOCK_WAIT_S = 10


class Archive:
    def __init__(self, settings: KnowledgeSettings, folder: Path, router_model: str | None) -> None:
        self._settings, self._folder, self._router_model = settings, folder, router_model
        self._lock = threading.RLock()
        self._catalog: Catalog | None = None
        self._cells: Cells | None = None
        self._loaded: Encoders | None = None
        self._closed = False

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        file = self._folder / "documents.db"
        with self._lock:
            if self._closed:
                raise KnowledgeError("the document store has been closed with its center; start another")
            try:
                self._catalog = self._catalog or Catalog(file)
                yield self._catalog
            except ImportError as error:
                remedy = extras.remedy("knowledge")
                raise KnowledgeError(f"documents need {error.name}, which is not installed; {remedy}") from None
            except (SqliteError, OSError) as error:
                remedy = "check the disk and the folder's permissions; if the file is damaged, ingest into a new one"
                raise KnowledgeError(f"{file} cannot be used ({error}); {remedy}") from None

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._close_index()
            if self._catalog:
                self._catalog.close()

    def encode(self, passages: Sequence[Passage]) -> list[Floats]:
        vectors = self._encoders.encode_documents([part for passage in passages for part in passage.parts])
        return np.split(vectors, list(accumulate(len(passage.parts) for passage in passages)))[:-1]

    def put(self, entries: Sequence[Entry], collection: str | None) -> list[bool]:
        """All of them, or none. For each, whether it replaced a source."""
        identity = self._encoders.multilingual.identity
        with self.catalog() as catalog, catalog.transaction():
            _adopt(catalog, identity)
            return [catalog.put(entry, collection) for entry in entries]

    def index(self) -> None:
        """Bring the vectors up to date now, which the next search would otherwise do."""
        with self.catalog() as catalog, suppress(HeldError):
            if catalog.value("SELECT 1 FROM passages LIMIT 1") or catalog.noted("index"):
                self._index(catalog, self._encoders.views.meaning.stop, wait_s=0)

    def search(self, query: str, k: int, roles: Sequence[str], among: Sequence[str]) -> list[Hit]:
        with self.catalog() as catalog:
            collections = _readable(catalog.collections(), roles, among)
            if not catalog.value(f"SELECT sum(passages) FROM collections WHERE name {AMONG}", collections):
                return []
        vector, most = self._encoders.encode_multilingual(query), max(_POOL, 2 * k)
        with self.catalog() as catalog:
            try:
                ids = self._index(catalog, len(vector), _LOCK_WAIT_S).nearest(vector, collections, most)
            except KnowledgeError:
                self._close_index()  # The next search connects again, and checks what the index holds.
                raise
            with catalog.transaction(writes=False):
                corpus = _corpus(catalog, query, collections)
                rows = catalog.run(
                    "SELECT source, text, name, page, p.collection, terms, vectors, parts FROM passages p "
                    f"JOIN sources s ON s.id = source WHERE p.id {AMONG} AND p.collection {AMONG} AND vectors NOTNULL",
                    ids + _by_words(catalog, corpus, collections, most),
                    collections,
                )
        pool = [Candidate(row[5], unpacked(*row[6:])) for row in rows]
        hits: dict[str, Hit] = {}
        for rank in ranked(query, vector, corpus, pool) if pool else ():
            fields = dict(zip(("source_id", "text", "name", "page", "collection"), rows[rank.row], strict=False))
            hits.setdefault(fields["text"], Hit(**fields, score=round(rank.score, 3), relevant=rank.relevant))
            if len(hits) == k:
                break
        return list(hits.values())

    @property
    def _encoders(self) -> Encoders:
        self._loaded = self._loaded or load_encoders(self._router_model)
        return self._loaded

    def _index(self, catalog: Catalog, width: int, wait_s: float) -> Cells:
        if self._cells is None:
            milvus = Milvus(self._settings, self._folder / "milvus", f"reach_{catalog.noted('id')}", wait_s)
            self._cells = Cells(catalog, milvus, self._folder / "index.lock")
        if catalog.noted("encoder") != (identity := self._encoders.multilingual.identity):
            with catalog.transaction():
                _adopt(catalog, identity)
        stale = f"SELECT id, text, title FROM passages WHERE vectors ISNULL LIMIT {_ENCODED_AT_ONCE}"
        while (rows := catalog.run(stale)) and not self._closed:
            encoded = self.encode([Passage(text, title=title) for _, text, title in rows])
            with catalog.transaction():
                _adopt(catalog, identity)
                for (key, _, _), new in zip(rows, encoded, strict=True):
                    catalog.run("UPDATE passages SET vectors = ?, parts = ? WHERE id = ?", packed(new), len(new), key)
        self._cells.catch_up(width)
        return self._cells

    def _close_index(self) -> None:
        if cells := self._cells:
            self._cells = None
            cells.milvus.close()


def _adopt(catalog: Catalog, identity: str) -> None:
    """One encoder's vectors mean nothing to another."""
    if catalog.noted("encoder") != identity:
        catalog.run("UPDATE passages SET vectors = NULL")
        catalog.run("DELETE FROM notes WHERE name = 'index'")
        catalog.note("encoder", identity)


def _readable(known: dict[str, list[str]], roles: Sequence[str], among: Sequence[str]) -> list[str]:
    allowed = [name for name, needed in known.items() if not needed or set(needed) & set(roles)]
    if allowed and among and not known.keys() & set(among):
        raise KnowledgeError(
            f"nothing has been ingested into the collection {among[0]!r}: {suggest(among[0], allowed)}"
        )
    return [name for name in allowed if name in among or not among]


def _corpus(catalog: Catalog, query: str, collections: list[str]) -> Corpus:
    [sizes] = catalog.run(f"SELECT sum(passages), sum(terms) FROM collections WHERE name {AMONG}", collections)
    counted = f"SELECT term, sum(passages) FROM frequencies WHERE term {AMONG} AND collection {AMONG} GROUP BY term"
    return Corpus(sizes[0], sizes[1], dict(catalog.run(counted, terms(query), collections)))


def _by_words(catalog: Catalog, corpus: Corpus, collections: list[str], most: int) -> list[int]:
    """A term holds only letters and digits, so in quotes it is never an operator."""
    if not (telling := telling_terms(corpus, _POSTINGS)):
        return []
    rows = catalog.run(
        "SELECT id FROM words CROSS JOIN passages ON id = words.rowid "
        f"WHERE words MATCH ? AND collection {AMONG} ORDER BY bm25(words) LIMIT ?",
        " OR ".join(f'"{term}"' for term in telling),
        collections,
        most,
    )
    return [key for (key,) in rows]

"""`documents.db`: the sources, their passages, and the index of their words. All else can be made again from it."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from agent_reach.contracts.knowledge import DEFAULT_COLLECTION, Source
from agent_reach.embedding.encoder import Floats
from agent_reach.errors import KnowledgeError
from agent_reach.knowledge.passages import Passage, terms

VERSION = 1
_BUSY_S = 60
_SCHEMA = """
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE collections (name TEXT PRIMARY KEY, roles TEXT DEFAULT '[]', passages INT DEFAULT 0, terms INT DEFAULT 0);
CREATE TABLE sources (id TEXT PRIMARY KEY, collection TEXT, name TEXT, digest TEXT, is_file INT, passages INT);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, collection TEXT, cell INT, source TEXT, page INT, title TEXT, text TEXT,
    terms TEXT, parts INT, vectors BLOB
);
CREATE INDEX passages_by_source ON passages (source);
CREATE INDEX passages_by_cell ON passages (cell);
CREATE INDEX passages_to_encode ON passages (id) WHERE vectors IS NULL;
CREATE VIRTUAL TABLE words USING fts5(terms, content=passages, content_rowid=id, tokenize=ascii);
CREATE TABLE frequencies (term TEXT, collection TEXT, passages INT, PRIMARY KEY (term, collection)) WITHOUT ROWID;
CREATE TABLE cells (id INTEGER PRIMARY KEY AUTOINCREMENT, collection TEXT, size INT, centre BLOB);
CREATE TABLE dropped (id INTEGER PRIMARY KEY, cell INT)
"""
AMONG = "IN (SELECT value FROM json_each(?))"
"""Takes a list as one parameter."""


@dataclass(frozen=True)
class Entry:
    """A source, ready to be stored."""

    id: str
    name: str
    digest: str
    is_file: bool
    passages: Sequence[Passage]
    vectors: Sequence[Floats]
    """For each passage, a row for each of its parts."""


class Catalog:
    """Several processes may have it open. One thread at a time may use it."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
        self._db = sqlite3.connect(file, timeout=_BUSY_S, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(file)
        except BaseException:
            self._db.close()
            raise

    def _prepare(self, file: Path) -> None:
        if (version := self.value("PRAGMA user_version")) > VERSION:
            raise KnowledgeError(
                f"{file} is in format {version}, and this version reads {VERSION}; upgrade Agent-Reach"
            )
        if not version:
            self.run("PRAGMA journal_mode = WAL")
            with self.transaction():
                if not self.value("PRAGMA user_version"):
                    for statement in _SCHEMA.split(";"):
                        self.run(statement)
                    self.note("id", uuid4().hex)
                    self.run(f"PRAGMA user_version = {VERSION}")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        with self._db:
            self.run("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    def run(self, statement: str, *values: Any) -> list[Any]:
        bound = [json.dumps(value) if isinstance(value, list) else value for value in values]
        return self._db.execute(statement, bound).fetchall()

    def value(self, statement: str, *values: Any) -> Any:
        return next((row[0] for row in self.run(statement, *values)), None)

    def note(self, name: str, value: str) -> None:
        self.run("REPLACE INTO notes VALUES (?, ?)", name, value)

    def noted(self, name: str) -> str:
        return self.value("SELECT value FROM notes WHERE name = ?", name) or ""

    def collections(self) -> dict[str, list[str]]:
        """Each with its roles."""
        return {name: json.loads(roles) for name, roles in self.run("SELECT name, roles FROM collections")}

    def restrict(self, collection: str, roles: Sequence[str]) -> None:
        statement = "INSERT INTO collections (name, roles) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET roles = ?2"
        self.run(statement, collection, sorted(set(roles)))

    def sources(self, *, only_files: bool = False) -> list[Source]:
        rows = self.run(
            "SELECT id, collection, roles, s.passages FROM sources s JOIN collections c ON c.name = collection "
            "WHERE is_file >= ? ORDER BY collection, id",
            only_files,
        )
        return [Source(source_id=i, collection=c, roles=json.loads(roles), passages=n) for i, c, roles, n in rows]

    def holds(self, source_id: str, digest: str, collection: str | None) -> int:
        """How many passages it has of just this source, in that collection if one is named."""
        statement = "SELECT passages FROM sources WHERE id = ? AND digest = ? AND collection = coalesce(?, collection)"
        return self.value(statement, source_id, digest, collection) or 0

    def put(self, entry: Entry, collection: str | None) -> bool:
        """Whether it replaced a source. With no collection named, a source stays in the one that it is in."""
        before = self.drop(entry.id)
        collection = collection or before or DEFAULT_COLLECTION
        self.run("INSERT OR IGNORE INTO collections (name) VALUES (?)", collection)
        source = entry.id, collection, entry.name, entry.digest, entry.is_file, len(entry.passages)
        self.run("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?)", *source)
        indexed = []
        for passage, vectors in zip(entry.passages, entry.vectors, strict=True):
            indexed.append("\n".join(" ".join(terms(part)) for part in passage.parts))
            row = collection, entry.id, passage.page, passage.title, passage.text, indexed[-1], len(vectors)
            self.run("INSERT INTO passages VALUES (NULL, ?, NULL, ?, ?, ?, ?, ?, ?, ?)", *row, packed(vectors))
            self.run("INSERT INTO words (rowid, terms) VALUES (last_insert_rowid(), ?)", indexed[-1])
        self._count(collection, indexed, 1)
        return before is not None

    def drop(self, source_id: str) -> str | None:
        """The collection that it was in, if any."""
        collection: str | None = self.value("DELETE FROM sources WHERE id = ? RETURNING collection", source_id)
        if collection is not None:
            self.run("INSERT INTO dropped SELECT id, cell FROM passages WHERE source = ? AND cell NOTNULL", source_id)
            gone = self.run("DELETE FROM passages WHERE source = ? RETURNING id, terms", source_id)
            self._db.executemany("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", gone)
            self._count(collection, [indexed for _, indexed in gone], -1)
        return collection

    def _count(self, collection: str, indexed: list[str], sign: int) -> None:
        """Each collection is counted apart, so what a user may not read has no part in their scores."""
        split = [text.split() for text in indexed]
        counts = Counter(term for passage in split for term in set(passage))
        self._db.executemany(
            "INSERT INTO frequencies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET passages = passages + ?3",
            ((term, collection, sign * count) for term, count in counts.items()),
        )
        if sign < 0:
            self.run(f"DELETE FROM frequencies WHERE term {AMONG} AND passages = 0", list(counts))
        statement = "UPDATE collections SET passages = passages + ?, terms = terms + ? WHERE name = ?"
        self.run(statement, sign * len(split), sign * sum(map(len, split)), collection)


def packed(vectors: Floats) -> bytes:
    return vectors.astype("<f2").tobytes()


def unpacked(blob: bytes, rows: int) -> Floats:
    return np.frombuffer(blob, "<f2").reshape(rows, -1).astype(np.float32)


def direction(vectors: Floats) -> Floats:
    """The one unit vector that stands for several."""
    total: Floats = vectors.sum(axis=0)
    return total / np.float32(max(float(np.linalg.norm(total)), 1e-12))

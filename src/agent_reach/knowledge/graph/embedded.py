"""The graph in the data folder.

`graph.json` holds each file's facts and names the Ladybug file made from them. A load writes a new Ladybug file and
then replaces `graph.json`, so no reader is in its way, and none sees half of it.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import LifoQueue
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from agent_reach.contracts.model import Model
from agent_reach.errors import KnowledgeError
from agent_reach.knowledge.graph import ladybug
from agent_reach.knowledge.graph.facts import Facts, Rows
from agent_reach.knowledge.graph.merging import merged
from agent_reach.knowledge.graph.names import Names
from agent_reach.knowledge.graph.reader import Reader
from agent_reach.knowledge.graph.schema import GraphSchema, schema_of
from agent_reach.knowledge.graph.store import Outline

FORMAT = 1
_LOCK_WAIT_S = 120
_QUERIES_AT_ONCE = 4


class _Record(Model):
    format: int = FORMAT
    database: str = ""
    storage: int = 0
    files: dict[str, Facts] = {}


@dataclass(frozen=True)
class _Seen:
    stamp: object
    database: str
    storage: int
    outline: Outline


class EmbeddedStore:
    dialect = "Ladybug"

    def __init__(self, folder: Path, memory_mb: int) -> None:
        self._folder = folder
        self._file = folder / "graph.json"
        self._seen = _Seen(None, "", 0, Outline(GraphSchema(), Names([]), 0, 0))
        self._readers = [Reader(memory_mb) for _ in range(_QUERIES_AT_ONCE)]
        self._idle = LifoQueue[Reader]()
        for reader in self._readers:
            self._idle.put(reader)

    def outline(self) -> Outline:
        with self._explained("read"):
            return self._current().outline

    def read(self, query: str, parameters: dict[str, Any], rows: int, timeout_s: float) -> Rows:
        with self._explained("read"):
            if not self._usable(self._current()):
                self.put({})
            reader = self._idle.get()
            try:
                return reader.read(self._folder / self._current().database, query, parameters, rows, timeout_s)
            finally:
                self._idle.put(reader)

    def put(self, files: Mapping[str, Facts]) -> None:
        with self._explained("written"):
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / "lock", timeout=_LOCK_WAIT_S):
                old = self._record()
                if (every := old.files | dict(files)) != old.files or not self._usable(old):
                    self._replace(old, every)

    def close(self) -> None:
        for reader in self._readers:
            reader.close()

    def _usable(self, stored: _Record | _Seen) -> bool:
        return stored.storage == ladybug.storage_version() and (self._folder / stored.database).is_file()

    def _replace(self, old: _Record, files: dict[str, Facts]) -> None:
        new = _Record(database=f"{uuid4().hex}.lbug", storage=ladybug.storage_version(), files=files)
        facts, draft = _whole(new), self._file.with_suffix(".new")
        ladybug.write(self._folder / new.database, facts, schema_of(facts))
        with draft.open("w", encoding="utf-8") as out:
            out.write(json.dumps({"format": FORMAT} | new.model_dump(exclude_defaults=True), ensure_ascii=False))
            out.flush()
            os.fsync(out.fileno())
        draft.replace(self._file)
        for path in self._folder.glob("*.lbug*"):
            if path.name not in (new.database, old.database):  # a reader may be about to open the last one
                with suppress(OSError):
                    path.unlink()

    def _current(self) -> _Seen:
        status = self._file.stat() if self._file.exists() else None
        if (stamp := status and (status.st_ino, status.st_mtime_ns, status.st_size)) != self._seen.stamp:
            record = self._record()
            facts = _whole(record)
            outline = Outline(schema_of(facts), Names(facts.nodes), len(facts.nodes), len(facts.edges))
            self._seen = _Seen(stamp, record.database, record.storage, outline)
        return self._seen

    def _record(self) -> _Record:
        if not self._file.exists():
            return _Record()
        try:
            stored = json.loads(self._file.read_bytes())
            if stored["format"] == FORMAT:
                return _Record.model_validate(stored)
        except (ValueError, KeyError, TypeError):
            raise KnowledgeError(
                f"{self._file} is damaged; restore it, or remove it and load the files again"
            ) from None
        raise KnowledgeError(f"{self._file} has format {stored['format']}, and we read {FORMAT}; upgrade Agent-Reach")

    @contextmanager
    def _explained(self, done: str) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise KnowledgeError(f"another process is still loading the graph in {self._folder}; try later") from None
        except (OSError, RuntimeError) as error:
            remedy = "check the folder's rights and free space; a damaged .lbug file can be removed, and is made again"
            raise KnowledgeError(f"the graph in {self._folder} cannot be {done} ({error}); {remedy}") from None


def _whole(record: _Record) -> Facts:
    """Ladybug's labels and types share one set of names, so PARTNER beside Partner becomes PARTNER_REL."""
    facts = merged(list(record.files.values()))
    labels = {node.label.lower() for node in facts.nodes}
    edges = [e.model_copy(update={"type": f"{e.type}_REL"}) if e.type.lower() in labels else e for e in facts.edges]
    return facts.model_copy(update={"edges": edges})

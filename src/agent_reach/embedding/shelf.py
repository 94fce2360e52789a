"""Results that are costly to compute, kept on disk by key."""

import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shelf:
    """Shared by threads and processes. It only saves time, so a file that cannot be used counts as empty."""

    path: Path
    capacity: int
    """How many values it keeps; the oldest go first."""

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with self._tolerant(), self._open() as database:
            for key in keys:
                found.update(database.execute("SELECT key, value FROM shelf WHERE key = ?", (key,)))
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        with self._tolerant(), self._open() as database, database:
            database.executemany("INSERT OR IGNORE INTO shelf VALUES (?, ?)", values.items())
            database.execute("DELETE FROM shelf WHERE rowid <= (SELECT max(rowid) FROM shelf) - ?", (self.capacity,))

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS shelf (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
            yield database

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            _log.warning("The cache %s cannot be used (%s). Delete it, or set REACH_CACHE_DIR.", self.path, error)

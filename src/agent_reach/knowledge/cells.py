"""Keeps Milvus in step with the catalog, in cells of similar passages, and searches the nearest cells.

Milvus Lite walks every row in scope at each search, whatever the index. So a cell is a partition, and a search names
a few. A cell holds one collection's passages, so naming cells is also what keeps the other collections out.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from agent_reach.embedding.encoder import Floats
from agent_reach.knowledge.catalog import AMONG, Catalog, direction, packed, unpacked
from agent_reach.knowledge.milvus import Milvus

CELL_ROWS = 1000
SEARCHED_ROWS = 6000
_BATCH_ROWS = 100_000
_FLUSHED_ROWS = 500
_ROUNDS = 8


class Cells:
    def __init__(self, catalog: Catalog, milvus: Milvus, lock_file: Path) -> None:
        self._catalog, self.milvus = catalog, milvus
        self._lock = FileLock(lock_file)
        self._checked = False

    def nearest(self, vector: Floats, collections: list[str], most: int) -> list[int]:
        rows = self._catalog.run(f"SELECT id, size, centre FROM cells WHERE collection {AMONG} AND size", collections)
        if not rows:
            return []
        order = np.argsort(-_centres([centre for _, _, centre in rows]) @ vector)
        enough = int(np.searchsorted(np.cumsum([rows[row][1] for row in order]), SEARCHED_ROWS)) + 1
        return self.milvus.nearest(vector, [rows[row][0] for row in order[:enough]], most)

    def catch_up(self, width: int) -> None:
        """The two stores share no transaction. So a change is marked until it ends, and a cut one starts afresh."""
        catalog = self._catalog
        if self._checked and not self._behind():
            return
        with self._lock:
            sound = catalog.noted("index") == "sound"
            if sound and not self._checked:
                sound = self.milvus.load() == catalog.value("SELECT total(size) FROM cells")
            if not sound or self._behind():
                catalog.note("index", "changing")
                if not sound:
                    self._reset(width)
                self._remove_dropped()
                if sum(self._place(collection) for collection in catalog.collections()) >= _FLUSHED_ROWS:
                    self.milvus.flush()
                catalog.run("UPDATE notes SET value = 'sound' WHERE name = 'index' AND value = 'changing'")
            self._checked = True

    def _behind(self) -> bool:
        waiting = "SELECT 1 FROM dropped UNION ALL SELECT 1 FROM passages WHERE cell ISNULL LIMIT 1"
        return self._catalog.noted("index") != "sound" or bool(self._catalog.value(waiting))

    def _reset(self, width: int) -> None:
        self.milvus.reset(width)
        with self._catalog.transaction():
            self._catalog.run("UPDATE passages SET cell = NULL WHERE cell NOTNULL")
            self._catalog.run("DELETE FROM cells")
            self._catalog.run("DELETE FROM dropped")

    def _remove_dropped(self) -> None:
        by_cell = defaultdict(list)
        for key, cell in self._catalog.run("DELETE FROM dropped RETURNING id, cell"):
            by_cell[cell].append(key)
        for cell, ids in by_cell.items():
            self._remove(cell, ids)

    def _remove(self, cell: int, ids: list[int]) -> None:
        if ids and self._catalog.run("UPDATE cells SET size = size - ? WHERE id = ? RETURNING id", len(ids), cell):
            self.milvus.delete(cell, ids)

    def _place(self, collection: str) -> int:
        placed = 0
        while (waiting := self._members(collection, None))[0].size:
            ids, vectors = waiting
            cells = self._catalog.run("SELECT id, size, centre FROM cells WHERE collection = ?", collection)
            if not cells:
                self._divide(collection, ids, vectors)
            else:
                nearest = (vectors @ _centres([centre for _, _, centre in cells]).T).argmax(axis=1)
                for row in np.unique(nearest):
                    cell, size, _ = cells[row]
                    self._grow(collection, cell, size, ids[nearest == row], vectors[nearest == row])
            placed += len(ids)
        return placed

    def _grow(self, collection: str, cell: int, size: int, ids: NDArray[np.int64], vectors: Floats) -> None:
        if size + len(ids) <= CELL_ROWS:
            return self._fill(cell, ids, vectors)
        old_ids, old_vectors = self._members(collection, cell)
        self._remove(cell, old_ids.tolist())
        return self._divide(collection, np.concatenate([old_ids, ids]), np.array([*old_vectors, *vectors]), cell)

    def _divide(self, collection: str, ids: NDArray[np.int64], vectors: Floats, emptied: int | None = None) -> None:
        """An emptied cell is used again: a server drops a partition only once it is released, which Lite cannot do."""
        for rows in _divided(vectors, np.arange(len(ids))):
            centre = packed(direction(vectors[rows]))
            if emptied:
                cell, emptied = emptied, None
                self._catalog.run("UPDATE cells SET centre = ? WHERE id = ?", centre, cell)
            else:
                cell = self._catalog.value("INSERT INTO cells VALUES (NULL, ?, 0, ?) RETURNING id", collection, centre)
                self.milvus.add_cell(cell)
            self._fill(cell, ids[rows], vectors[rows])

    def _fill(self, cell: int, ids: NDArray[np.int64], vectors: Floats) -> None:
        self.milvus.insert(cell, ids.tolist(), vectors)
        with self._catalog.transaction():
            kept = self._catalog.run(f"UPDATE passages SET cell = ? WHERE id {AMONG} RETURNING id", cell, ids.tolist())
            for gone in set(ids.tolist()).difference(key for (key,) in kept):  # another process has just dropped it
                self._catalog.run("REPLACE INTO dropped VALUES (?, ?)", gone, cell)
            self._catalog.run("UPDATE cells SET size = size + ? WHERE id = ?", len(ids), cell)

    def _members(self, collection: str, cell: int | None) -> tuple[NDArray[np.int64], Floats]:
        statement = "SELECT id, vectors, parts FROM passages WHERE cell IS ? AND collection = ? AND vectors NOTNULL"
        rows = self._catalog.run(f"{statement} LIMIT {_BATCH_ROWS}", cell, collection)
        vectors = np.array([direction(unpacked(blob, parts)) for _, blob, parts in rows], np.float32)
        return np.array([key for key, _, _ in rows], np.int64), vectors


def _centres(blobs: list[bytes]) -> Floats:
    return unpacked(b"".join(blobs), len(blobs))


def _divided(vectors: Floats, rows: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """Groups of similar rows that each fit a cell, by 2-means. Neither half gets less than a third."""
    if len(rows) <= CELL_ROWS:
        yield rows
        return
    members = vectors[rows]
    axis = members[0] - members.mean(axis=0)
    for _ in range(_ROUNDS):
        along = members @ axis
        order = np.argsort(along, kind="stable")
        cut = int(np.clip((along < along.mean()).sum(), len(rows) // 3, len(rows) - len(rows) // 3 - 1))
        axis = direction(members[order[cut:]]) - direction(members[order[:cut]])
    yield from _divided(vectors, rows[order[:cut]])
    yield from _divided(vectors, rows[order[cut:]])

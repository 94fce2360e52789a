"""How close a request comes to any one text of a skill, which an average over the texts hides."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from agent_reach.embedding.encoder import Floats
from agent_reach.routing.features import Sparse, Table, spans

_LEVELS = 127 / 0.25
"""Vectors are kept in 8 bits. They have unit length and hundreds of parts, so hardly a part passes 0.25."""


@dataclass(frozen=True)
class Texts:
    """Every skill's texts, skill after skill."""

    dense: NDArray[np.int8]
    lexical: Sparse
    starts: NDArray[np.intp]

    @classmethod
    def of(cls, table: Table) -> Self:
        rows = np.flatnonzero(table.support)
        dense = np.clip(np.rint(table.dense * _LEVELS), -127, 127).astype(np.int8)
        return cls(dense[rows], table.lexical[rows], np.searchsorted(table.skill[rows], np.arange(table.skills + 1)))

    def nearest(self, skills: NDArray[np.intp], dense: Floats, columns: NDArray[np.intp], values: Floats) -> Floats:
        """For each of `skills`: the likeness of its closest text in meaning, and of its closest in wording."""
        rows, counts = spans(self.starts, skills)
        entries, lengths = spans(self.lexical.indptr, rows)
        wording = np.zeros(self.lexical.shape[1], np.float32)
        wording[columns] = values
        products = self.lexical.data[entries] * wording[self.lexical.indices[entries]]
        likeness = np.empty((len(rows), 2), np.float32)
        likeness[:, 0] = np.vecdot(self.dense[rows].astype(np.float32), dense) / _LEVELS
        likeness[:, 1] = np.bincount(np.arange(len(rows)).repeat(lengths), products, len(rows))
        return np.maximum.reduceat(likeness, counts.cumsum() - counts)

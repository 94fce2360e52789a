"""Texts as vectors: the encoders' views, and the lexical one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from agent_reach.embedding.encoder import Floats
from agent_reach.embedding.encoders import Encoders, Views
from agent_reach.language.text import language_of
from agent_reach.language.words import LANGUAGES
from agent_reach.routing.corpus import Row
from agent_reach.routing.lexicon import Lexicon, terms

Sparse = Any
"""A `scipy.sparse` array."""


def language_number(text: str) -> int:
    return LANGUAGES.index(language_of(text))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-9)
    return scaled


def spans(starts: NDArray[np.integer], chosen: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.integer]]:
    """The positions in the chosen spans, one span after another, and each span's length.

    A request reads sparse rows this way, because SciPy's indexing spends longer checking than reading.
    """
    firsts = starts[chosen]
    lengths = starts[chosen + 1] - firsts
    positions = (firsts + lengths - lengths.cumsum()).repeat(lengths)
    return positions + np.arange(len(positions)), lengths


def centred(vectors: Floats, origins: Floats, views: Views) -> Floats:
    """Unit vectors, measured from the average request in their language.

    That removes what all requests share, so unrelated texts score near 0 whatever the encoder and the language.
    """
    moved = vectors - origins
    scales = (2, 1, 2) if views.paired else (1, 1, 2**0.5)
    spans = (views.meaning, views.wording, views.english)
    parts = [scale * unit(moved[..., span]) for scale, span in zip(scales, spans, strict=True)]
    return unit(np.concatenate(parts, axis=-1))


@dataclass(frozen=True)
class Table:
    """The rows that a scorer is fitted on, and what it needs to put a request in the same space."""

    views: Views
    origins: Floats
    lexicon: Lexicon
    dense: Floats
    lexical: Sparse
    language: NDArray[np.intp]
    skill: NDArray[np.intp]
    role: NDArray[np.str_]
    taught: NDArray[np.bool_]

    @classmethod
    def of(cls, rows: Sequence[Row], encoders: Encoders) -> Self:
        vectors = encoders.encode_cached([row.text for row in rows])
        language = np.array([language_number(row.text) for row in rows])
        role = np.array([row.role for row in rows])
        usual = [vectors[(role == "background") & (language == number)] for number in range(len(LANGUAGES))]
        origins = np.array([requests.sum(axis=0) / max(len(requests), 1) for requests in usual])
        found = [terms(row.text) for row in rows]
        lexicon = Lexicon.fit(found)
        columns, values = zip(*map(lexicon.weigh, found), strict=True)
        starts = np.cumsum([0, *map(len, columns)])
        lexical = sparse.csr_array(
            (np.concatenate(values), np.concatenate(columns), starts), shape=(len(rows), len(lexicon.keys))
        )
        dense = centred(vectors, origins[language], encoders.views)
        skill = np.array([row.skill for row in rows])
        taught = np.array([row.taught for row in rows])
        return cls(encoders.views, origins, lexicon, dense, lexical, language, skill, role, taught)

    @property
    def skills(self) -> int:
        return int(self.skill.max()) + 1

    @property
    def support(self) -> Floats:
        """How much each row speaks for its skill. A name says less than a sentence does."""
        return np.select([self.role == "text", self.role == "name"], [1, 0.3], 0).astype(np.float32)

    def membership(self, weights: Floats) -> Sparse:
        """Skills by rows: multiplying by it sums each skill's rows, weighted."""
        rows = np.flatnonzero(weights)
        return sparse.csr_array((weights[rows], (self.skill[rows], rows)), shape=(self.skills, len(weights)))

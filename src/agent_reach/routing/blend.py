"""Turns the classifier's scores into honest log-odds, by blending in each skill's likeness to the request.

A classifier fitted on a handful of texts ranks well, but its scores do not say how often it is right. The blend does:
its constants were fitted by maximum likelihood over registries of many sizes, with requests that no skill fits.
All its terms are linear in the request, so they fold into one matrix.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from agent_reach.embedding.encoder import Floats
from agent_reach.language.words import LANGUAGES
from agent_reach.routing.features import Sparse, Table, unit


class Blend(NamedTuple):
    classifier: float
    meaning: float
    wording: float
    english: float
    lexical: float
    bias: float
    thinness: float
    coherence: float
    crowd: float


BLENDS = (
    Blend(0.84, 16.18, 1.46, 6.89, 4.96, -3.9, 6.05, -4.27, -0.83),
    Blend(1.07, 3.14, -0.23, 0.0, 5.14, -3.26, 7.98, -6.98, -0.43),
    Blend(0.9, 2.69, -4.25, 8.01, 2.75, -3.69, 8.7, -7.63, -0.29),
)
"""For a skill with no text in the request's language; with some; and with some that the English encoder reads too."""

_OTHER_LANGUAGE = 0.3


@dataclass(frozen=True)
class Likeness:
    """Each skill's average text, as it looks to a request in one language."""

    blend: NDArray[np.intp]
    dense: Floats
    lexical: Sparse
    thinness: Floats
    """1 for a lone description, falling as examples are added."""
    coherence: Floats
    """How alike the skill's texts are. Where they vary, so will its requests, and less likeness is asked of them."""

    @classmethod
    def of(cls, table: Table, language: int) -> Self:
        views, same = table.views, table.language == language
        native = np.isin(np.arange(table.skills), table.skill[same & (table.role == "text")])
        weights = table.support * np.where(same | ~native[table.skill], 1, _OTHER_LANGUAGE).astype(np.float32)
        membership = table.membership(weights)
        totals, dense, lexical = membership.sum(axis=1), membership @ table.dense, membership @ table.lexical
        english = LANGUAGES[language] == "en" and views.english.stop > views.english.start
        return cls(
            blend=native * (2 if english else 1),
            dense=np.hstack([unit(dense[:, view]) for view in (views.meaning, views.wording, views.english)]),
            lexical=_scaled(lexical, 1 / np.maximum(np.sqrt(lexical.power(2).sum(axis=1)), 1e-9)),
            thinness=totals**-0.5,
            coherence=np.linalg.norm(dense, axis=1) / totals,
        )


@dataclass(frozen=True)
class Head:
    """The log-odds of every skill for a request in one language, as a linear function."""

    dense: Floats
    """Skills by dimensions."""
    lexical: Sparse
    """Terms by skills."""
    bias: Floats

    @classmethod
    def of(cls, table: Table, language: int, weights: tuple[Floats, Sparse]) -> Self:
        likeness, views = Likeness.of(table, language), table.views
        share = dict(zip(Blend._fields, np.array(BLENDS, np.float32)[likeness.blend].T, strict=True))
        dense = share["classifier"][:, None] * weights[0]
        for name, view in (("meaning", views.meaning), ("wording", views.wording), ("english", views.english)):
            dense[:, view] += share[name][:, None] * likeness.dense[:, view]
        lexical = _scaled(weights[1], share["classifier"]) + _scaled(likeness.lexical, share["lexical"])
        bias = share["bias"] + share["thinness"] * likeness.thinness + share["coherence"] * likeness.coherence
        return cls(dense, lexical.T.tocsr(), bias + share["crowd"] * np.log(table.skills, dtype=np.float32))

    def log_odds(self, dense: Floats, columns: NDArray[np.intp], values: Floats) -> NDArray[np.float64]:
        # vecdot stays on this thread, where matmul would wake a pool for a product too small to share.
        scores = np.vecdot(self.dense, dense) + self.lexical[columns].T @ values + self.bias
        return np.asarray(scores, np.float64)


def _scaled(rows: Sparse, factors: Floats) -> Sparse:
    return sparse.diags_array(factors) @ rows

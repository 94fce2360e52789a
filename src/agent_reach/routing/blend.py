"""Turns the classifier's scores into honest log-odds, by blending in each skill's likeness to the request.

A classifier fitted on a handful of texts ranks well, but its scores do not say how often it is right. The blend does:
its constants were fitted by maximum likelihood over registries of many sizes, with requests that no skill fits.
`python -m benchmarks.blend` fits them. All terms but the nearest texts are linear, and fold into one matrix.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from agent_reach.embedding.encoder import Floats
from agent_reach.language.words import LANGUAGES
from agent_reach.routing.features import Sparse, Table, spans, unit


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
    nearest_wording: float


BLENDS = (
    Blend(1.36, 14.3, -4.09, -3.15, 2.3, -2.54, 2.42, -2.24, -0.97, 3.97),
    Blend(0.92, 4.93, -2.27, 0.0, 2.46, -4.28, 5.78, -3.98, -0.61, 4.36),
    Blend(0.94, -3.88, -4.71, 8.21, 0.06, -3.31, 7.71, -6.03, -0.81, 1.3),
    Blend(1.01, 5.31, -4.34, 0.09, -0.78, -3.48, 8.44, -6.65, -0.83, 0.4),
)
"""For a skill with no text in the request's language; with some; with some that an English encoder reads too; and with
some that the English pair reads."""

NEAREST = 5
"""The weight of a skill's nearest text within the classifier's score."""
_OTHER_LANGUAGE = 0.3


@dataclass(frozen=True)
class Likeness:
    """Each skill's average text, as it looks to a request in one language.

    It fades as examples are added, for then the classifier knows better.
    """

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
        averages = np.hstack([unit(dense[:, view]) for view in (views.meaning, views.wording, views.english)])
        return cls(
            blend=native * (1 + english + views.paired),
            dense=averages / totals[:, None],
            lexical=_scaled(lexical, 1 / (totals * np.maximum(np.sqrt(lexical.power(2).sum(axis=1)), 1e-9))),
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
    nearest: Floats
    """For each skill, the weights of its nearest texts."""

    @classmethod
    def of(cls, table: Table, language: int, weights: tuple[Floats, Sparse]) -> Self:
        likeness, views = Likeness.of(table, language), table.views
        share = dict(zip(Blend._fields, np.array(BLENDS, np.float32)[likeness.blend].T, strict=True))
        dense = share["classifier"][:, None] * weights[0]
        for name, view in (("meaning", views.meaning), ("wording", views.wording), ("english", views.english)):
            dense[:, view] += share[name][:, None] * likeness.dense[:, view]
        lexical = _scaled(weights[1], share["classifier"]) + _scaled(likeness.lexical, share["lexical"])
        bias = share["bias"] + share["thinness"] * likeness.thinness + share["coherence"] * likeness.coherence
        bias += share["crowd"] * np.log(table.skills, dtype=np.float32)
        nearest = np.stack([NEAREST * share["classifier"], share["nearest_wording"]], axis=1)
        return cls(dense, lexical.T.tocsr(), bias, nearest)

    def log_odds(self, dense: Floats, columns: NDArray[np.intp], values: Floats) -> NDArray[np.float64]:
        entries, lengths = spans(self.lexical.indptr, columns)
        products = self.lexical.data[entries] * values.repeat(lengths)
        wording = np.bincount(self.lexical.indices[entries], products, len(self.bias))
        # vecdot stays on this thread, where matmul would wake a pool for a product too small to share.
        scores = np.vecdot(self.dense, dense) + wording + self.bias
        return np.asarray(scores, np.float64)


def _scaled(rows: Sparse, factors: Floats) -> Sparse:
    return sparse.diags_array(factors) @ rows

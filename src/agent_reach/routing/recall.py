"""Remembers taught cases, so that one correction settles that very request whatever the other examples say."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from agent_reach.embedding.encoder import Floats
from agent_reach.routing.corpus import NOBODY
from agent_reach.routing.features import Sparse, Table

_UNLIKE, _COPY = 0.55, 0.9
"""Between these likenesses in wording, a skill's only case goes from having no say to having the last word."""
_SETTLED = 12.0
"""The lead, in log-odds, of a case that has the last word."""


@dataclass(frozen=True)
class Recall:
    wording: Sparse
    """Terms by texts. Declared texts are here too: a request that is closer to one of them is no copy of a case."""
    skill: NDArray[np.intp]
    taught: NDArray[np.bool_]
    reach: Floats
    """How far short of a copy a request may fall before the text has no say.

    It shrinks as a skill is taught more. Most requests then resemble some case, and the classifier judges them better.
    """

    @classmethod
    def of(cls, table: Table) -> Self:
        rows = np.flatnonzero(((table.role == "text") | table.taught) & table.taught.any())
        skill, taught = table.skill[rows], table.taught[rows]
        cases = np.bincount(skill - NOBODY, taught)[skill - NOBODY]
        reach = ((_COPY - _UNLIKE) / np.sqrt(np.maximum(cases, 1))).astype(np.float32)
        return cls(table.lexical[rows].T.tocsr(), skill, taught, reach)

    def __bool__(self) -> bool:
        return len(self.skill) > 0

    def corrected(
        self, log_odds: NDArray[np.float64], columns: NDArray[np.intp], values: Floats
    ) -> NDArray[np.float64]:
        likeness = self.wording[columns].T @ values
        closest = float(likeness.max())
        cases = self.taught & (likeness >= closest - 1e-6) & (self.reach > _COPY - closest)
        if not cases.any():
            return log_odds
        skills = np.unique(self.skill[cases])
        say = min(1 - (_COPY - closest) / float(self.reach[cases].max()), 1.0)
        if NOBODY in skills:
            return log_odds - say * max(float(log_odds.max()) + _SETTLED, 0)
        settled = np.delete(log_odds, skills).max(initial=0) + _SETTLED
        raised = log_odds.copy()
        raised[skills] += say * np.maximum(settled - log_odds[skills], 0)
        return raised

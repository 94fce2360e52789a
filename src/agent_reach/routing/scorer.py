"""How well each skill fits a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from agent_reach.contracts.skill import Skill
from agent_reach.embedding.encoder import Floats
from agent_reach.embedding.encoders import Encoders


@dataclass(frozen=True)
class Scorer:
    encoders: Encoders
    centres: Floats

    @classmethod
    def fit(cls, skills: Sequence[Skill], encoders: Encoders) -> Self:
        texts = [[skill.description or skill.name, *(example.text for example in skill.examples)] for skill in skills]
        centres = np.array([encoders.encode_cached(own)[:, encoders.views.meaning].mean(axis=0) for own in texts])
        return cls(encoders, centres / np.linalg.norm(centres, axis=1, keepdims=True))

    def log_odds(self, text: str) -> NDArray[np.float64]:
        return 20 * ((self.centres @ self.encoders.encode_multilingual(text)).astype(np.float64) - 0.35)

from dataclasses import dataclass
from uuid import uuid4
from zlib import crc32

import numpy as np

from agent_reach.embedding.encoders import Encoders


@dataclass
class Varied:
    """Encoders for the fit of made-up skills. "TEXT ~MARK" is the cached vector of TEXT, moved as MARK says."""

    encoders: Encoders

    def __getattr__(self, name):
        return getattr(self.encoders, name)

    @property
    def identity(self):
        """Never the same, so that no saved fit is found."""
        return uuid4().hex

    @property
    def english_pair(self):
        return self.encoders.english_pair and Varied(self.encoders.english_pair)

    def encode_cached(self, texts):
        parts = [text.partition(" ~") for text in texts]
        vectors = self.encoders.encode_cached([text for text, _, _ in parts])
        for vector, (_, _, mark) in zip(vectors, parts, strict=True):
            if mark:
                vector += np.random.default_rng(crc32(mark.encode())).normal(0, 0.01, len(vector))
        return vectors

"""How well each skill fits a request: fitted once for a registry, and kept on disk."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from agent_reach.embedding.cache import cache_dir
from agent_reach.embedding.encoder import Floats
from agent_reach.embedding.encoders import Encoders
from agent_reach.embedding.shelf import Shelf
from agent_reach.language.words import LANGUAGES
from agent_reach.masking import mask
from agent_reach.routing.blend import Head
from agent_reach.routing.classifier import fit_weights
from agent_reach.routing.corpus import Row, unmasked
from agent_reach.routing.features import Sparse, Table, centred, language_number
from agent_reach.routing.lexicon import Lexicon, terms
from agent_reach.routing.recall import Recall

_FITS_KEPT = 32
_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Scorer:
    encoders: Encoders
    origins: Floats
    lexicon: Lexicon
    heads: tuple[Head, ...]
    """One for each language that a request may be in."""
    recall: Recall

    @classmethod
    def fit(cls, rows: Sequence[Row], encoders: Encoders) -> Self:
        shelf = Shelf(cache_dir() / "routers.sqlite", _FITS_KEPT)
        key = hashlib.sha256(_method() + ascii((encoders.identity, rows)).encode()).digest()
        if saved := shelf.get([key]):
            return cls._load(saved[key], encoders)
        scorer = cls._learn(rows, encoders)
        shelf.put({key: scorer._dump()})
        return scorer

    def log_odds(self, text: str) -> NDArray[np.float64]:
        """Of each skill, against "no skill fits"."""
        language = language_number(text)
        dense = centred(self.encoders.encode(text), self.origins[language], self.encoders.views)
        wording = self.lexicon.weigh(terms(text))
        log_odds = self.heads[language].log_odds(dense, *wording)
        if not self.recall:
            return log_odds
        as_taught = unmasked(mask(text))
        return self.recall.corrected(
            log_odds, *(wording if as_taught == text else self.lexicon.weigh(terms(as_taught)))
        )

    @classmethod
    def _learn(cls, rows: Sequence[Row], encoders: Encoders) -> Self:
        table = Table.of(rows, encoders)
        weights = fit_weights(table)
        heads = tuple(Head.of(table, language, weights) for language in range(len(LANGUAGES)))
        return cls(encoders, table.origins, table.lexicon, heads, Recall.of(table))

    def _dump(self) -> bytes:
        arrays: dict[str, Any] = {"origins": self.origins, "keys": self.lexicon.keys, "rarity": self.lexicon.rarity}
        arrays |= {"skill": self.recall.skill, "taught": self.recall.taught} | _parts("recall", self.recall.wording)
        for language, head in zip(LANGUAGES, self.heads, strict=True):
            arrays |= {f"{language}.dense": head.dense, f"{language}.bias": head.bias}
            arrays |= _parts(language, head.lexical)
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def _load(cls, saved: bytes, encoders: Encoders) -> Self:
        arrays = dict(np.load(io.BytesIO(saved)))

        def joined(name: str, width: int) -> Sparse:
            parts = tuple(arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
            return sparse.csr_array(parts, shape=(len(arrays["keys"]), width))

        heads = []
        for language in LANGUAGES:
            bias = arrays[f"{language}.bias"]
            heads.append(Head(arrays[f"{language}.dense"], joined(language, len(bias)), bias))
        recall = Recall(joined("recall", len(arrays["skill"])), arrays["skill"], arrays["taught"])
        return cls(encoders, arrays["origins"], Lexicon(arrays["keys"], arrays["rarity"]), tuple(heads), recall)


def _parts(name: str, matrix: Sparse) -> dict[str, Any]:
    return {f"{name}.{part}": getattr(matrix, part) for part in _SPARSE_PARTS}


@cache
def _method() -> bytes:
    """A digest of the code that makes a fit, so that one saved by another version is never used."""
    modules = [*files("agent_reach.routing").iterdir(), files("agent_reach.language") / "text.py"]
    sources = sorted(module.read_bytes() for module in modules if module.name.endswith(".py"))
    return hashlib.sha256(b"".join(sources)).digest()

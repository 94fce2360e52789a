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
from agent_reach.routing.blend import Head
from agent_reach.routing.classifier import fit_weights
from agent_reach.routing.corpus import Profile, Row, rows_of
from agent_reach.routing.features import Table, centred, language_number
from agent_reach.routing.lexicon import Lexicon, terms

_FITS_KEPT = 32
_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Scorer:
    encoders: Encoders
    origins: Floats
    lexicon: Lexicon
    heads: tuple[Head, ...]
    """One for each language that a request may be in."""

    @classmethod
    def fit(cls, profiles: Sequence[Profile], encoders: Encoders) -> Self:
        rows = rows_of(profiles)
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
        return self.heads[language].log_odds(dense, *self.lexicon.weigh(terms(text)))

    @classmethod
    def _learn(cls, rows: Sequence[Row], encoders: Encoders) -> Self:
        table = Table.of(rows, encoders)
        weights = fit_weights(table)
        heads = tuple(Head.of(table, language, weights) for language in range(len(LANGUAGES)))
        return cls(encoders, table.origins, table.lexicon, heads)

    def _dump(self) -> bytes:
        arrays: dict[str, Any] = {"origins": self.origins, "keys": self.lexicon.keys, "rarity": self.lexicon.rarity}
        for language, head in zip(LANGUAGES, self.heads, strict=True):
            arrays |= {f"{language}.dense": head.dense, f"{language}.bias": head.bias}
            arrays |= {f"{language}.{part}": getattr(head.lexical, part) for part in _SPARSE_PARTS}
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def _load(cls, saved: bytes, encoders: Encoders) -> Self:
        arrays = dict(np.load(io.BytesIO(saved)))
        heads = []
        for language in LANGUAGES:
            bias = arrays[f"{language}.bias"]
            parts = tuple(arrays[f"{language}.{part}"] for part in _SPARSE_PARTS)
            lexical = sparse.csr_array(parts, shape=(len(arrays["keys"]), len(bias)))
            heads.append(Head(arrays[f"{language}.dense"], lexical, bias))
        return cls(encoders, arrays["origins"], Lexicon(arrays["keys"], arrays["rarity"]), tuple(heads))


@cache
def _method() -> bytes:
    """A digest of the code that makes a fit, so that one saved by another version is never used."""
    modules = [*files("agent_reach.routing").iterdir(), files("agent_reach.language") / "text.py"]
    sources = sorted(module.read_bytes() for module in modules if module.name.endswith(".py"))
    return hashlib.sha256(b"".join(sources)).digest()

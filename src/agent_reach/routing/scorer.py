"""How well each skill fits a request: fitted once for a registry, and kept on disk."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from typing import Any, Self, TypeVar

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
from agent_reach.routing.features import Table, centred, language_number
from agent_reach.routing.lexicon import Lexicon, terms
from agent_reach.routing.nearest import Texts
from agent_reach.routing.recall import Recall

Part = TypeVar("Part", Lexicon, Texts, Recall, Head)

_FITS_KEPT = 32
_SHORTLIST = 8
_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Scorer:
    encoders: Encoders
    origins: Floats
    lexicon: Lexicon
    texts: Texts
    recall: Recall
    heads: tuple[Head, ...]
    """One for each language that a request may be in."""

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
        head = self.heads[language]
        dense = centred(self.encoders.encode(text), self.origins[language], self.encoders.views)
        wording = self.lexicon.weigh(terms(text))
        log_odds = head.log_odds(dense, *wording)
        # Only the likely skills' texts are read, so a request costs little more with thousands of skills.
        likely = np.argpartition(-log_odds, min(_SHORTLIST, len(log_odds)) - 1)[:_SHORTLIST]
        gains = np.vecdot(head.nearest[likely], self.texts.nearest(likely, dense, *wording))
        log_odds += gains.min()
        log_odds[likely] += gains - gains.min()
        if not self.recall:
            return log_odds
        if (as_taught := unmasked(mask(text))) != text:
            wording = self.lexicon.weigh(terms(as_taught))
        return self.recall.corrected(log_odds, *wording)

    @classmethod
    def _learn(cls, rows: Sequence[Row], encoders: Encoders) -> Self:
        table = Table.of(rows, encoders)
        weights = fit_weights(table)
        heads = tuple(Head.of(table, language, weights) for language in range(len(LANGUAGES)))
        return cls(encoders, table.origins, table.lexicon, Texts.of(table), Recall.of(table), heads)

    def _dump(self) -> bytes:
        parts: dict[str, Any] = {"lexicon": self.lexicon, "texts": self.texts, "recall": self.recall}
        arrays: dict[str, Any] = {"origins": self.origins}
        for name, part in (*parts.items(), *zip(LANGUAGES, self.heads, strict=True)):
            for field, value in vars(part).items():
                if sparse.issparse(value):
                    arrays |= {f"{name}.{field}.{piece}": getattr(value, piece) for piece in (*_SPARSE_PARTS, "shape")}
                else:
                    arrays[f"{name}.{field}"] = value
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def _load(cls, saved: bytes, encoders: Encoders) -> Self:
        arrays = dict(np.load(io.BytesIO(saved)))

        def array(key: str) -> Any:
            if key in arrays:
                return arrays[key]
            pieces = tuple(arrays[f"{key}.{piece}"] for piece in _SPARSE_PARTS)
            return sparse.csr_array(pieces, shape=tuple(arrays[f"{key}.shape"]))

        def part(kind: type[Part], name: str) -> Part:
            return kind(*(array(f"{name}.{field.name}") for field in fields(kind)))

        heads = tuple(part(Head, language) for language in LANGUAGES)
        texts, recall = part(Texts, "texts"), part(Recall, "recall")
        return cls(encoders, arrays["origins"], part(Lexicon, "lexicon"), texts, recall, heads)


@cache
def _method() -> bytes:
    """A digest of the code that makes a fit, so that one saved by another version is never used."""
    modules = [*files("agent_reach.routing").iterdir(), files("agent_reach.language") / "text.py"]
    sources = sorted(module.read_bytes() for module in modules if module.name.endswith(".py"))
    return hashlib.sha256(b"".join(sources)).digest()

"""The lexical view of a text: TF-IDF over its character and word n-grams."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from agent_reach.embedding.encoder import Floats
from agent_reach.language.text import HAN, fold, has_han

_TOKEN = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+")
_NUMBER = re.compile(r"\d+")
_CHARACTERS_READ = 600
"""About as much as the encoders read."""

Terms = tuple[NDArray[np.int64], NDArray[np.int64]]


def terms(text: str) -> Terms:
    """The text's n-grams, hashed and sorted, and how often each occurs. Words get odd keys, and parts of words even."""
    words: list[str] = []
    parts: list[str] = []
    for token in _TOKEN.findall(_NUMBER.sub("0", fold(text[:_CHARACTERS_READ]))):
        if has_han(token):
            words += _grams(token, 2)
            parts += token
        else:
            words.append(token)
            parts += (gram for size in (3, 4) for gram in _grams(f" {token} ", size))
    words += [f"{first} {second}" for first, second in pairwise(words)]
    keys = [2 * crc32(word.encode()) + 1 for word in words] + [2 * crc32(part.encode()) for part in parts]
    return np.unique(np.array(keys, np.int64), return_counts=True)


def _grams(token: str, size: int) -> list[str]:
    return [token[start : start + size] for start in range(len(token) - size + 1)]


@dataclass(frozen=True)
class Lexicon:
    keys: NDArray[np.int64]
    rarity: Floats
    """Of each key, and last of any n-gram that was never seen."""

    @classmethod
    def fit(cls, texts: Sequence[Terms]) -> Self:
        keys, counts = np.unique(np.concatenate([keys for keys, _ in texts]), return_counts=True)
        return cls(keys, (1 + np.log((1 + len(texts)) / (1 + np.append(counts, 0)))).astype(np.float32))

    def weigh(self, text: Terms) -> tuple[NDArray[np.intp], Floats]:
        """The columns and values of a sparse vector. Unseen n-grams count towards its length, and are left out."""
        keys, counts = text
        columns = np.searchsorted(self.keys, keys)
        seen = self.keys.take(columns, mode="clip") == keys
        values = (1 + np.log(counts)) * self.rarity[np.where(seen, columns, -1)]
        kind = keys % 2
        values /= np.sqrt(2 * np.bincount(kind, values**2))[kind]
        return columns[seen], values[seen].astype(np.float32)

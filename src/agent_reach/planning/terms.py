"""Words as chains compare them: by stem, or by pairs of Chinese characters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from agent_reach.language.text import HAN, fold, has_han, split_name
from agent_reach.language.words import in_every_language, table, without_ending


@dataclass(frozen=True)
class Term:
    stem: str
    text: str
    start: int
    end: int

    @property
    def is_plural(self) -> bool:
        return self.text != self.stem and self.text.endswith(tuple(listed("plurals")))


@cache
def listed(key: str) -> frozenset[str]:
    return frozenset(in_every_language("chains", key))


@lru_cache(maxsize=16_384)
def stem(word: str) -> str:
    return without_ending(table("chains", "same").get(word, word), "chains")


def terms(folded: str, start: int = 0, end: int | None = None) -> Iterator[Term]:
    for found in _word().finditer(folded, start, len(folded) if end is None else end):
        text = found["listed"] or found["pair"] or found["word"]
        yield Term(stem(text), text, found.start(), found.start() + len(text))


def stems(declared: str) -> list[str]:
    """What an identifier or a description says, in order."""
    spelt = fold(declared) if has_han(declared) else " ".join(split_name(declared))
    return [term.stem for term in terms(spelt) if term.text not in listed("plain") and not term.text.isdigit()]


@cache
def _word() -> re.Pattern[str]:
    whole = sorted(
        filter(has_han, listed("each") | listed("first") | listed("newest") | listed("who")), key=len, reverse=True
    )
    return re.compile(rf"(?P<listed>{'|'.join(whole)})|(?=(?P<pair>[{HAN}]{{2}})).|(?P<word>[^\W_{HAN}]+)")

"""Cuts a folded text into words that know their part in a request and their meaning across languages.

Chinese needs no dictionary: what lies between listed words stays one token, compared by its pairs of characters.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from agent_reach.language.text import HAN, fold, has_han
from agent_reach.language.words import LANGUAGES, in_every_language, without_ending, words
from agent_reach.planning.arguments.finder import Finder, longest
from agent_reach.planning.spans import Cover, Span

_PIECE = re.compile(rf"[{HAN}]+|\d+(?:[.,:]\d+)*|[^\W\d_{HAN}]+|'s\b|[,.;!?。\n]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.]")
_NOT_PARTS = {"question", "endings", "plurals", "surname"}
_VALUE, _QUESTION = frozenset({"value"}), frozenset({"idiom", "whether"})
_HINTS = frozenset({"lacking", "causal"})
_NONE: frozenset[str] = frozenset()


class Token(NamedTuple):
    start: int
    end: int
    text: str
    parts: frozenset[str]
    """Its lists in `grammar.toml`, or "pause" for punctuation, or "value" inside a number, date or code."""
    keys: frozenset[str]
    """What it is compared by: its stem or pairs of characters, and "#" before each of its glossary keys."""

    @property
    def is_content(self) -> bool:
        return self.parts <= _HINTS

    @property
    def is_glossed(self) -> bool:
        return any(key[0] == "#" for key in self.keys)


def tokenize(folded: str, values: Iterable[Span] = (), cuts: Iterable[int] = ()) -> list[Token]:
    """Each of `values` becomes one token, and no unlisted word runs across one of `cuts`."""
    finder, entries = _lexicon()
    fixed, cover = [], Cover(len(folded))
    asked = (match.span() for match in _questions().finditer(folded))
    for parts, spans in ((_VALUE, values), (_QUESTION, asked)):
        for start, end in spans:
            if not cover.touches(start, end):
                cover.add(start, end)
                fixed.append(Token(start, end, folded[start:end], parts, _NONE))
    free = (hit for hit in finder.find(folded) if not cover.touches(hit.start, hit.end))
    for start, end, key in longest(free, len(folded)):
        parts, keys = entries[key]
        cover.add(start, end)
        fixed.append(Token(start, end, folded[start:end], parts, keys))
    edges = sorted({0, len(folded), *cuts, *(edge for token in fixed for edge in token[:2])})
    for start, end in pairwise(edges):
        if not cover.touches(start, end):
            fixed.extend(_unlisted(folded, start, end))
    return sorted(fixed)


def _unlisted(folded: str, start: int, end: int) -> Iterator[Token]:
    for match in _PIECE.finditer(folded, start, end):
        text = match[0]
        if text[0].isalnum():
            yield Token(*match.span(), text, _NONE, _keys(text))
        else:
            yield Token(*match.span(), text, frozenset({"filler" if text[0] == "'" else "pause"}), _NONE)


def tokens_of(declared: str) -> list[Token]:
    """The words of a description, or of a name such as `orderId`."""
    return tokenize(fold(_HUMP.sub(" ", declared)))


def keys_of(tokens: Iterable[Token]) -> frozenset[str]:
    """What a text is about: the keys of its words, without those that any request might hold."""
    return frozenset(key for token in tokens for key in token.keys if key[0] == "#" or "filler" not in token.parts)


def is_filler(folded: str) -> bool:
    entry = _lexicon()[1].get(folded)
    return entry is not None and bool(entry[0] & {"filler", "idiom", "negation", "only"})


@lru_cache(maxsize=4096)
def _keys(text: str) -> frozenset[str]:
    if has_han(text):
        return frozenset(text[at : at + 2] for at in range(max(1, len(text) - 1)))
    return frozenset({without_ending(text, "grammar")})


@cache
def _questions() -> re.Pattern[str]:
    return re.compile("|".join(in_every_language("grammar", "question")))


@cache
def _lexicon() -> tuple[Finder, dict[str, tuple[frozenset[str], frozenset[str]]]]:
    parts, meanings = defaultdict(set), defaultdict(set)
    for language in LANGUAGES:
        for part, listed in words(language, "grammar").items():
            for word in () if part in _NOT_PARTS else listed:
                parts[word].add(part)
        for meaning, listed in words(language, "glossary").items():
            for word in listed:
                meanings[word].add(f"#{meaning}")
    entries = {word: (frozenset(parts[word]), _keys(word) | meanings[word]) for word in sorted({*parts, *meanings})}
    return Finder(entries), entries

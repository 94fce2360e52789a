"""Finds many phrases at once, in time that does not depend on how many there are."""

from collections.abc import Iterable
from typing import NamedTuple

from agent_reach.language.words import in_every_language
from agent_reach.planning.spans import apart


class Hit(NamedTuple):
    start: int
    end: int
    key: str


class Finder:
    def __init__(self, phrases: Iterable[str]) -> None:
        from ahocorasick_rs import AhoCorasick, Implementation

        self._phrases = list(phrases)
        self._plurals = ("", *in_every_language("grammar", "plurals"))
        self._automaton = AhoCorasick(self._phrases, store_patterns=False, implementation=Implementation.ContiguousNFA)

    def find(self, folded: str) -> list[Hit]:
        """Every occurrence, overlaps included, that is not part of a longer word. A noun may be in the plural."""
        hits = []
        for index, start, end in self._automaton.find_matches_as_indexes(folded, overlapping=True):
            if is_joined(folded, start):
                continue
            key = self._phrases[index]
            for plural in self._plurals if len(key) > 2 and key[-1].isalpha() else ("",):
                if folded.startswith(plural, end) and not is_joined(folded, end + len(plural)):
                    hits.append(Hit(start, end + len(plural), key))
                    break
        return hits


def is_joined(text: str, at: int) -> bool:
    """Whether the characters on both sides of a position belong to one word of a script that uses spaces."""
    if not 0 < at < len(text):
        return False
    left, right = text[at - 1], text[at]
    return left < "\u2e80" and right < "\u2e80" and left.isalnum() and right.isalnum()


def longest(hits: Iterable[Hit], length: int) -> list[Hit]:
    """The hits that no longer one overlaps, in the order of the text."""
    return apart(sorted(hits, key=lambda hit: (hit.start - hit.end, hit.start, -len(hit.key))), length)

"""Matches the rules of each language's `dates.toml`, and fills their slots."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from agent_reach.contracts.model import Language
from agent_reach.language.numerals import worth
from agent_reach.language.text import has_han
from agent_reach.language.words import LANGUAGES, longest_of, words

if TYPE_CHECKING:
    from ahocorasick_rs import AhoCorasick

Slots = dict[str, Any]

_SLOT = re.compile(r"(?<!\(\?)<([a-z_]+)>")
_GROUP = re.compile(r"\([^()]*\)\??")
_YEAR = "(?:19|20)[0-9]{2}"


class _Rule:
    def __init__(self, language: Language, kind: str, source: str) -> None:
        self.kind, self._source, self._language = kind, source, language
        self._tables = {name: value for name, value in words(language, "dates").items() if isinstance(value, dict)}
        self.is_chinese = has_han("".join(_small_numerals(language)))
        outside = source
        while _GROUP.search(outside):
            outside = _GROUP.sub(" ", outside)
        needed = re.findall(r"<([a-z_]+)>(?!\?)", outside)
        self.needs = {(language, name if name in self._tables else "number") for name in needed}
        """The slots that every match fills. A text with no word for one of them need not be searched."""

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        body = _SLOT.sub(lambda slot: f"(?P<{slot[1]}{slot.start()}>{self._slot(slot[1])})", self._source)
        if self.is_chinese:
            return re.compile(f"(?<![0-9])(?:{body})")
        return re.compile(rf"(?<![a-z0-9])(?<![a-z0-9][-_])(?<![0-9][.:/])(?:{body})(?![a-z0-9]|[-_][0-9]{{3}})")

    def _slot(self, name: str) -> str:
        if name in self._tables:
            return "|".join(map(re.escape, sorted(self._tables[name], key=len, reverse=True)))
        digits = "".join(words(self._language, "numbers")["digits"])
        if name == "year":
            return f"{_YEAR}|[{digits}]{{4}}" if self.is_chinese else _YEAR
        spelt = longest_of(_small_numerals(self._language)) + ("{1,3}" if self.is_chinese else "")
        return f"[0-9]{{1,3}}(?![0-9])|{spelt}"

    def matches(self, folded: str) -> Iterator[tuple[str, re.Match[str], Slots]]:
        for match in self._pattern.finditer(folded):
            filled = {group.rstrip("0123456789"): text for group, text in match.groupdict().items() if text}
            slots = {
                name: self._tables[name][text] if name in self._tables else int(worth(text))
                for name, text in filled.items()
            }
            yield self.kind, match, slots


def match_rules(folded: str) -> Iterator[tuple[str, re.Match[str], Slots]]:
    """Each match with its kind, "dates" or "times". Matches may overlap."""
    rules, automaton, fills = _rules()
    found = automaton.find_matches_as_indexes(folded, overlapping=True)
    present = {slot for index, _, _ in found for slot in fills[index]}
    chinese = has_han(folded)
    for rule in rules:
        if rule.needs <= present and (chinese or not rule.is_chinese):
            yield from rule.matches(folded)


def _small_numerals(language: Language) -> list[str]:
    numbers = words(language, "numbers")
    return [*numbers["digits"], *(word for word, scale in numbers["scales"].items() if scale == 10)]


@cache
def _rules() -> tuple[list[_Rule], "AhoCorasick", list[set[tuple[str, str]]]]:
    from ahocorasick_rs import AhoCorasick

    rules: list[_Rule] = []
    fills: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for language in LANGUAGES:
        data = words(language, "dates")
        rules += [_Rule(language, kind, source) for kind in ("dates", "times") for source in data[kind]]
        tables = {name: list(value) for name, value in data.items() if isinstance(value, dict)}
        for name, listed in (tables | {"number": [*"0123456789", *_small_numerals(language)]}).items():
            for word in listed:
                fills[word].add((language, name))
    return rules, AhoCorasick(list(fills)), list(fills.values())

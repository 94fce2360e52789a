"""Loads a language's data files. What these functions give is shared, and must not be changed."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from agent_reach.contracts.model import Language

LANGUAGES: tuple[Language, ...] = ("zh", "en")


@cache
def words(language: Language, topic: str) -> dict[str, Any]:
    """The contents of `<language>/<topic>.toml`."""
    import tomllib

    return tomllib.loads((files("agent_reach.language") / language / f"{topic}.toml").read_text(encoding="utf-8"))


@cache
def in_every_language(topic: str, key: str) -> list[Any]:
    """One list from each language's file, joined: a request may mix languages."""
    return [entry for language in LANGUAGES for entry in words(language, topic).get(key, ())]


@cache
def table(topic: str, key: str) -> dict[str, Any]:
    """One table from each language's file, merged."""
    return {name: value for language in LANGUAGES for name, value in words(language, topic).get(key, {}).items()}


@cache
def by_word(topic: str, key: str) -> dict[str, str]:
    """A table of lists from each language's file, turned round: each word gives the name of its list."""
    tables = (words(language, topic)[key] for language in LANGUAGES)
    return {word: name for lists in tables for name, listed in lists.items() for word in listed}


@cache
def any_of(topic: str, key: str) -> re.Pattern[str]:
    """A list of regular expressions from each language's file, as one. A Chinese character ends an English word."""
    return re.compile("|".join(f"(?:{pattern})" for pattern in in_every_language(topic, key)), re.ASCII)


def longest_of(phrases: Iterable[str]) -> str:
    """A regular expression for the longest of some phrases, not inside a longer word."""
    options = [
        re.escape(phrase) + ("(?![a-z])" if phrase[-1].isascii() and phrase[-1].isalpha() else "")
        for phrase in sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    ]
    return f"(?:{'|'.join(options) or '(?!)'})"


def without_ending(word: str, topic: str) -> str:
    """The first of the topic's `endings` that leaves three letters is taken off."""
    for ending in in_every_language(topic, "endings"):
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            return word.removesuffix(ending)
    return word

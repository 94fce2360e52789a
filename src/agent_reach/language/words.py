"""Loads a language's data files."""

import re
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


def in_every_language(topic: str, key: str) -> list[Any]:
    """One list from each language's file, joined: a request may mix languages."""
    return [entry for language in LANGUAGES for entry in words(language, topic).get(key, ())]


@cache
def any_of(topic: str, key: str) -> re.Pattern[str]:
    """A list of regular expressions from each language's file, as one. A Chinese character ends an English word."""
    return re.compile("|".join(f"(?:{pattern})" for pattern in in_every_language(topic, key)), re.ASCII)

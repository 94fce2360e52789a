"""The patterns of language/*/regulations.toml, and the spelling that they see."""

import unicodedata
from collections.abc import Iterator
from functools import cache

import regex

from agent_reach.contracts.model import Language
from agent_reach.language.numerals import numeral
from agent_reach.language.text import Respelling, fold
from agent_reach.language.words import LANGUAGES, by_word, longest_of, words

SLOTS = {"QUOTE": 0xE000, "LIMIT": 0xE400, "PAGE": 0xE800, "RULE": 0xEC00}
"""Where the private characters start that stand for things of each kind in a sentence."""
UNITS = {spelling.lower(): unit for spelling, unit in by_word("regulations", "units").items()}
_KEY = regex.compile("«(\\w+)»")


def _plain(character: str) -> str:
    if unicodedata.category(character) in ("No", "Lm") or character in "⁻⁺":
        return character  # 10⁻⁶ is not 10-6
    if character.isspace() or unicodedata.category(character) in ("Co", "Cf"):
        return " "
    return fold(character).upper() if character.isupper() else fold(character)


_PLAIN = Respelling(_plain, "\n〜∼−﹣⩾⩽≧≦º", "\n~~--≥≤≥≤°")


def plain(text: str) -> str:
    """Half width and simplified characters. Case is kept, as `MPa` needs, and so is the length."""
    return text.translate(_PLAIN)


@cache
def pattern(key: str, language: Language | None = None) -> "regex.Pattern[str]":
    """With no language, either's."""
    return compiled(f"«{key}»", language)


def each_pattern(key: str, language: Language) -> Iterator["regex.Pattern[str]"]:
    """Each is compiled only once it is reached."""
    return (compiled(source, language) for source in words(language, "regulations")[key])


@cache
def compiled(source: str, language: Language | None = None) -> "regex.Pattern[str]":
    if "(?&NUMBER)" in (whole := _expanded(source, language)):
        # A limit has dozens of numbers and units. Spelling out each takes a second to compile.
        whole = f"(?:{whole})" + _expanded("(?(DEFINE)(?P<NUMBER>«NUMBER»)(?P<UNIT>«UNIT»))", None)
    return regex.compile(whole, regex.ASCII | regex.IGNORECASE)


def _expanded(source: str, language: Language | None) -> str:
    return str(_KEY.sub(lambda key: _source(key[1], language), source))


@cache
def _source(key: str, language: Language | None) -> str:
    if start := SLOTS.get(key.removesuffix("S")):
        span = f"{chr(start)}-{chr(start + 0x3FF)}"
        return span if key.endswith("S") else f"[{span}]"
    if key == "NUMBER":
        return numeral()
    if key == "UNIT":
        return f"(?:(?:{_source('unit', None)})(?![a-z])|{longest_of(UNITS)})"
    if key in ("LOW", "HIGH"):
        return rf"(?P<{key}>[-+]?(?&NUMBER))(?:\s?(?P<{key}_unit>(?&UNIT)))?"
    listed = [
        (one, own) for own in LANGUAGES if language in (own, None) for one in words(own, "regulations").get(key, ())
    ]
    return f"(?:{'|'.join(_expanded(one, own) for one, own in listed)})"

"""Which detectors a text needs. Most texts need none, and this one quick pass is all that they cost."""

import re
from collections.abc import Callable
from functools import cache

from agent_reach.masking import addresses, keys, numbers
from agent_reach.masking.labels import PERSONAL, spellings

_BETWEEN_DIGITS = r"[\s().（）．_·\u200b\u2010-\u2015\u202c\u202d\u2060\u2212－-]"


def hinted(text: str) -> set[str]:
    """Among "key", "address", "label", "spoken" and "number"."""
    find, meanings, number = _searches()
    found = {meanings[index] for index, _, _ in find(text.encode(errors="replace").lower(), True)}
    if number.search(text):
        found.add("number")
    return found


@cache
def _searches() -> tuple[Callable[[bytes, bool], list[tuple[int, int, int]]], list[str], re.Pattern[str]]:
    from ahocorasick_rs import BytesAhoCorasick

    groups = {
        "key": [*keys.HINTS, *spellings("password", "secret")],
        "address": addresses.HINTS,
        "label": spellings(*PERSONAL),
        "spoken": numbers.spoken_digits(),
    }
    automaton = BytesAhoCorasick([word.encode() for words in groups.values() for word in words])
    digit = f"[0-9０-９{numbers.spoken_digits()}]"
    number = re.compile(rf"{digit}(?:{_BETWEEN_DIGITS}{{0,4}}{digit}){{6}}")
    return automaton.find_matches_as_indexes, [name for name, words in groups.items() for _ in words], number

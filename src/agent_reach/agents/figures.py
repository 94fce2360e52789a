"""Which numbers in a model's answer come from none of the results that it was given."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from agent_reach.answers.replies import listed
from agent_reach.contracts.model import Language
from agent_reach.dispatch.reach import Reach
from agent_reach.language.text import fold
from agent_reach.language.words import LANGUAGES, words

_SCALES = {word: Decimal(str(scale)) for one in LANGUAGES for word, scale in words(one, "chat")["scales"].items()}
_NUMBER = re.compile(
    r"(?P<number>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)"
    f"(?: ?(?P<scale>{'|'.join(map(re.escape, sorted(_SCALES, key=len, reverse=True)))})(?![a-z]))?",
    re.ASCII,
)
_LIST_MARK = re.compile(r"(?m)^[\s#*>-]*\(?\d{1,2}[.)、](?!\d)")


def unsupported(summary: str, sources: Any) -> list[str]:
    """A number may be rounded, scaled ("1.2万", "15%") or the length of a list."""
    known = set(_numbers(sources))
    found = _NUMBER.finditer(_LIST_MARK.sub("", fold(summary)))
    return list(dict.fromkeys(one[0] for one in found if not _is_supported(one, known)))


def written(text: str) -> set[Decimal]:
    """Its numbers as they stand, neither scaled nor rounded."""
    return set(map(_value, _NUMBER.finditer(fold(text))))


def flagged(text: str, numbers: list[str], reach: Reach, language: Language) -> str:
    if not numbers:
        return text
    reach.trace("warning", {"message": "the answer has numbers that are in no result", "numbers": numbers})
    return f"{text}\n{words(language, 'chat')['unsupported'].format(numbers=listed(language, numbers))}"


def _value(found: re.Match[str]) -> Decimal:
    return Decimal(found["number"].replace(",", ""))


def _is_supported(found: re.Match[str], known: set[Decimal]) -> bool:
    value = _value(found)
    half_a_digit = Decimal(1).scaleb(int(value.as_tuple().exponent)) / 2
    scales = {Decimal(1), _SCALES.get(found["scale"], Decimal(1))}
    if found["scale"] and max(scales) > 1:
        scales.remove(Decimal(1))
    return any(abs(number / scale - value) <= half_a_digit for scale in scales for number in known)


def _numbers(value: Any) -> Iterator[Decimal]:
    if isinstance(value, Mapping):
        yield from (Decimal(len(item)) for item in value.values() if isinstance(item, list))
        yield from _numbers([*value.keys(), *value.values()])
    elif isinstance(value, list | tuple):
        yield from (number for item in value for number in _numbers(item))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield abs(Decimal(str(value)))
    elif isinstance(value, str):
        for found in _NUMBER.finditer(fold(value)):
            number = _value(found)
            yield from (number, number * _SCALES.get(found["scale"], Decimal(1)))

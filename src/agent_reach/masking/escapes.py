"""Numbers inside URLs, which HTTP clients quote in their errors. There `%20` or `%E8%AF%9D` runs into the digits."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from urllib.parse import unquote_plus

from agent_reach.masking.numbers import numbers
from agent_reach.masking.spans import Span, narrow

_WORD = re.compile(r"[!-~]{9,}")
_QUERY = re.compile(r"[?&][\w.-]{1,64}=")
_CHARACTER = (
    r"%[2-7][0-9A-F]|%[CD][0-9A-F]%[89AB][0-9A-F]|%E[0-9A-F](?:%[89AB][0-9A-F]){2}|%F[0-4](?:%[89AB][0-9A-F]){3}"
)
_ESCAPE = re.compile(rf"{_CHARACTER}|%0[9AD]", re.IGNORECASE)
_IN_A_QUERY = re.compile(rf"{_ESCAPE.pattern}|\+", re.IGNORECASE)


def escaped_numbers(text: str) -> Iterator[Span]:
    for word in _WORD.finditer(text):
        if escapes := list((_IN_A_QUERY if _QUERY.search(word[0]) else _ESCAPE).finditer(word[0])):
            yield from _within(word, escapes)


def _within(word: re.Match[str], escapes: list[re.Match[str]]) -> Iterator[Span]:
    """Each escape is read as one character. `places` are theirs in the decoded word, and `saved` what came before."""
    parts, places, saved, done = [], [], [0], 0
    for escape in escapes:
        parts += [word[0][done : escape.start()], unquote_plus(escape[0])[0]]
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - 1)
        done = escape.end()

    def in_text(place: int) -> int:
        return word.start() + place + saved[bisect_left(places, place)]

    for start, end, kind in numbers(narrow("".join([*parts, word[0][done:]])), labelled=True):
        yield in_text(start), in_text(end), kind

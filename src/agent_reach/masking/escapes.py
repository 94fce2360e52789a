r"""Numbers in a quoted URL, JSON text or bytes, where `%20`, `\u8bdd` or `\x9d` runs into the digits."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from urllib.parse import unquote_plus

from agent_reach.masking.numbers import numbers
from agent_reach.masking.spans import Span, joined, narrow

_WORD, _LINE = re.compile(r"[!-~]{9,}"), re.compile(r"[ -~]{9,}")
_QUERY = re.compile(r"[?&][\w.-]{1,64}=")
_ONWARD = "%[89AB][0-9A-F]"
_UTF8 = rf"%0[9AD]|%[2-7][0-9A-F]|%[CD][0-9A-F]{_ONWARD}|%E[0-9A-F](?:{_ONWARD}){{2}}|%F[0-4](?:{_ONWARD}){{3}}"
_IN_A_URL = re.compile(_UTF8, re.IGNORECASE)
_IN_A_QUERY = re.compile(rf"{_UTF8}|\+", re.IGNORECASE)
_IN_A_LITERAL = re.compile(_UTF8.replace("%", r"\\x") + r"|\\u[0-9A-F]{4}", re.IGNORECASE)


def may_be_escaped(text: str) -> bool:
    return "%" in text or "\\" in text or ("+" in text and "=" in text)


def escaped_numbers(text: str) -> Iterator[Span]:
    stretches = [(word, _IN_A_QUERY if _QUERY.search(word[0]) else _IN_A_URL) for word in _WORD.finditer(text)]
    stretches += [(line, _IN_A_LITERAL) for line in _LINE.finditer(text)]
    return joined(span for stretch, escapes in stretches for span in _within(stretch, escapes))


def _within(stretch: re.Match[str], escapes: re.Pattern[str]) -> Iterator[Span]:
    """Each escape is read as one character. `places` are theirs once decoded, and `saved` the length lost till each."""
    text = stretch[0]
    parts, places, saved, done = [], [], [0], 0
    for escape in escapes.finditer(text):
        parts += [text[done : escape.start()], _decoded(escape[0].lower())]
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - 1)
        done = escape.end()

    def in_text(place: int) -> int:
        return stretch.start() + place + saved[bisect_left(places, place)]

    for start, end, kind in numbers(narrow("".join([*parts, text[done:]])), labelled=True) if parts else ():
        yield in_text(start), in_text(end), kind


def _decoded(escape: str) -> str:
    return chr(int(escape[2:], 16)) if escape.startswith(r"\u") else unquote_plus(escape.replace(r"\x", "%"))[0]

"""The stretches of a text that a detector has found, and the spelling in which it looks."""

from collections.abc import Callable, Iterable, Iterator

Span = tuple[int, int, str]
"""Its start, its end and its kind."""

StandIn = Callable[[str, str], str]
"""Gives what stands for a value, from the value and its kind."""

# One character for one, so that a span found in the narrow spelling holds in the original.
_NARROW = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys((0xA0, 0x2009, 0x200B, 0x202C, 0x202D, 0x202F, 0x2060, 0x3000), ord(" "))
    | dict.fromkeys((*range(0x2010, 0x2016), 0x2212, 0xB7), ord("-"))
)


def narrow(text: str) -> str:
    return text if text.isascii() else text.translate(_NARROW)


def joined(spans: Iterable[Span]) -> Iterator[Span]:
    """In order. Those that overlap become one, of the first one's kind."""
    whole: list[Span] = []
    for start, end, kind in sorted(spans):
        if whole and start < whole[-1][1]:
            whole[-1] = whole[-1][0], max(end, whole[-1][1]), whole[-1][2]
        else:
            whole.append((start, end, kind))
    return iter(whole)


def by_kind(_value: str, kind: str) -> str:
    return f"[{kind}]"


def replaced(text: str, spans: Iterable[Span], stand_in: StandIn = by_kind) -> str:
    parts, done = [], 0
    for start, end, kind in spans:
        parts += [text[done:start], stand_in(text[start:end], kind)]
        done = end
    return "".join([*parts, text[done:]])

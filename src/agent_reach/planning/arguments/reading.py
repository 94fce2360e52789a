"""What reading a request gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Found:
    value: Any
    """JSON, in its declared spelling and type."""
    start: int
    end: int
    how: str
    """ "pattern", "known value", "identifier", "number", "date", "time", "flag", "name" or "text"."""


@dataclass(frozen=True, slots=True)
class Reading:
    values: dict[str, Found] = field(default_factory=dict)
    others: dict[str, tuple[Found, ...]] = field(default_factory=dict)
    """Further values for an argument that takes one, listed beside the first."""
    doubts: tuple[str, ...] = ()
    """The arguments whose value is a guess."""
    refused: dict[str, Found] = field(default_factory=dict)
    """Values that the request plainly gives and the schema refuses."""
    spans: tuple[Span, ...] = ()
    """All the text that was used: each item of an array, a value said twice, a value that is the default."""


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    start: int
    end: int


def joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap made one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


class Cover:
    """A set of positions in a text."""

    def __init__(self, length: int) -> None:
        self._marks = bytearray(length)

    def add(self, start: int, end: int) -> None:
        self._marks[start:end] = b"\1" * (end - start)

    def touches(self, start: int, end: int) -> bool:
        return self._marks.find(1, start, end) >= 0

    def holds(self, start: int, end: int) -> bool:
        return self._marks.find(0, start, end) < 0

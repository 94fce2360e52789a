"""Stretches of a text, by their positions."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Span = tuple[int, int]


class Placed(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


P = TypeVar("P", bound=Placed)


def overlaps(one: Placed, others: Iterable[Placed]) -> bool:
    return touches((one.start, one.end), ((other.start, other.end) for other in others))


def touches(span: Span, others: Iterable[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def blanked(text: str, spans: Iterable[Span], filler: str) -> str:
    """With `filler` for each character of the spans, so that the rest keeps its place."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = filler * (end - start)
    return "".join(characters)


def apart(ranked: Iterable[P], length: int) -> list[P]:
    """In the order of the text, without any that overlaps one kept before it."""
    cover, kept = Cover(length), []
    for one in ranked:
        if not cover.touches(one.start, one.end):
            cover.add(one.start, one.end)
            kept.append(one)
    return sorted(kept, key=lambda one: one.start)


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

    def __init__(self, length: int, spans: Iterable[Span] = ()) -> None:
        self._marks = bytearray(length)
        for span in spans:
            self.add(*span)

    def add(self, start: int, end: int) -> None:
        self._marks[start:end] = b"\1" * (end - start)

    def touches(self, start: int, end: int) -> bool:
        return self._marks.find(1, start, end) >= 0

    def holds(self, start: int, end: int) -> bool:
        return self._marks.find(0, start, end) < 0

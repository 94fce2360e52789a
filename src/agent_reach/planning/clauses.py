"""Where a request might divide. The planner decides, by routing the pieces, which of these cuts are real."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from agent_reach.language.text import fold
from agent_reach.language.words import any_of

_any_of = partial(any_of, "clauses")

Span = tuple[int, int]


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    announced: bool
    """A connective such as "顺便" or "and then" stands before it."""
    opens: bool
    """It begins as a request does."""

    @property
    def span(self) -> Span:
        return self.start, self.end


def pieces(text: str, protected: Sequence[Span]) -> list[Piece]:
    folded = fold(text)
    inside = bytearray(len(text))
    for start, end in protected:
        inside[start:end] = b"\1" * (end - start)
    cuts = [cut for cut in _cuts().finditer(folded) if not any(inside[cut.start() : cut.end()])]
    found: list[Piece] = []
    start, announced = 0, False
    for cut in [*cuts, None]:
        words = folded[start : cut.start() if cut else len(text)]
        if any(character.isalnum() for character in words):
            first = start + len(words) - len(words.lstrip())
            opens = _any_of("openers").match(words) is not None
            found.append(Piece(first, first + len(words.strip()), announced and bool(found), opens))
            announced = False
        if cut:
            start, announced = cut.end(), announced or cut["connective"] is not None
    return found


def points_back(text: str) -> bool:
    return _any_of("anaphors").search(fold(text)) is not None


@cache
def _cuts() -> re.Pattern[str]:
    return re.compile(f"(?P<connective>{_any_of('connectives').pattern})|{_any_of('pauses').pattern}", re.ASCII)

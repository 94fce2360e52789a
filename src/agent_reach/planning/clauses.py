"""Where a request might divide. The planner decides, by routing the pieces, which of these cuts are real."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import dropwhile

from agent_reach.language.text import fold
from agent_reach.language.words import any_of
from agent_reach.planning.moods import conditions, mood_of
from agent_reach.planning.spans import Cover, Span

_any_of = partial(any_of, "clauses")


_LINE = re.compile(r"\S(?:.*\S)?")
_LONGEST_SIGNATURE = 10


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    announced: bool
    """A connective such as "顺便" or "and then" stands before it."""
    opens: bool
    """It begins as a request does."""
    listed: bool = False
    """An "and" stands before it."""

    @property
    def is_marked(self) -> bool:
        return self.announced or self.opens

    @property
    def span(self) -> Span:
        return self.start, self.end


def pieces(text: str, protected: Sequence[Span], span: Span | None = None) -> list[Piece]:
    folded, (start, stop) = fold(text), span or (0, len(text))
    inside = Cover(len(text), protected)
    cuts = [cut for cut in _cuts().finditer(folded, start, stop) if not inside.touches(*cut.span())]
    found: list[Piece] = []
    announced = listed = False
    for cut in [*cuts, None]:
        words = folded[start : cut.start() if cut else stop]
        if any(character.isalnum() for character in words):
            first = start + len(words) - len(words.lstrip())
            opens = _any_of("openers").match(words) is not None
            found.append(Piece(first, first + len(words.strip()), announced and bool(found), opens, listed))
            announced = listed = False
        if cut:
            start, announced = cut.end(), announced or cut["connective"] is not None
            listed = listed or _any_of("coordinators").fullmatch(cut[0]) is not None
    return found


def message(text: str) -> Span:
    """The text without the headers, salutation and signature that a pasted e-mail has."""
    if "\n" not in text:
        return 0, len(text)
    lines = list(_LINE.finditer(fold(text)))
    around = (_any_of("headers"), _any_of("salutations"))
    lines = list(dropwhile(lambda line: any(kind.fullmatch(line[0]) for kind in around), lines))
    for index in range(max(1, len(lines) - _LONGEST_SIGNATURE), len(lines)):
        signature = (line[0] for line in lines[index + 1 :])
        if _any_of("sign_offs").fullmatch(lines[index][0]) and not any(map(_says_more, signature)):
            del lines[index:]
            break
    return (lines[0].start(), lines[-1].end()) if lines else (0, len(text))


def subject(text: str, body: Span) -> list[Span]:
    """The subject line among the headers before a message, if there is one."""
    return [line.span() for line in _LINE.finditer(fold(text[: body[0]])) if _any_of("subjects").match(line[0])][:1]


def _says_more(line: str) -> bool:
    return bool(_any_of("postscripts").match(line)) or mood_of(line) != "statement" or any(conditions(line))


def points_back(text: str) -> bool:
    return _any_of("anaphors").search(fold(text)) is not None


@cache
def _cuts() -> re.Pattern[str]:
    return re.compile(f"(?P<connective>{_any_of('connectives').pattern})|{_any_of('pauses').pattern}", re.ASCII)

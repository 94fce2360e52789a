"""The words by which a request leans on earlier ones."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from agent_reach.language.text import fold
from agent_reach.language.words import LANGUAGES, any_of, words
from agent_reach.planning.clauses import points_back
from agent_reach.planning.spans import blanked

_MARKS = re.compile(r"[\W_]+")


def has(cue: str, text: str) -> bool:
    return any_of("dialogue", cue).search(fold(text)) is not None


def is_only(cue: str, text: str) -> bool:
    return not _MARKS.sub("", any_of("dialogue", cue).sub("", fold(text)))


def without(cue: str, text: str) -> str:
    """Blanked out in place, so that the rest keeps its spelling."""
    return blanked(text, (found.span() for found in any_of("dialogue", cue).finditer(fold(text))), " ")


def leans_back(text: str) -> bool:
    return points_back(text) or has("follow_ups", text)


def place(text: str, count: int) -> int | None:
    """The index that "2" or "第二个" picks among `count` options."""
    rest = _MARKS.sub("", without("around_a_place", fold(text)))
    for language in LANGUAGES:
        for index, pattern in enumerate(words(language, "dialogue")["places"][:count]):
            if re.fullmatch(pattern, rest):
                return index
    return None


def chosen(text: str, rows: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """The row that a reply picks: by a value that no other row has, or by its place."""
    folded = fold(text)

    def is_said(value: Any) -> bool:
        cell = fold(str(value))
        return len(cell) > 1 and re.search(rf"(?<![a-z0-9]){re.escape(cell)}(?![a-z0-9])", folded) is not None

    named = [
        row
        for row in rows
        if any(is_said(value) and sum(other.get(name) == value for other in rows) == 1 for name, value in row.items())
    ]
    if len(named) == 1:
        return named[0]
    index = place(text, len(rows))
    return None if index is None else rows[index]

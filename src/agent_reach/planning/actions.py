"""The actions that a text names, in any wording and language: "sign off" and "同意" both approve."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from agent_reach.contracts.model import Language
from agent_reach.language.words import LANGUAGES, any_of, words
from agent_reach.planning.moods import GENERAL, conditions, mood_of, retracts

MAKE = "make"
OPPOSING = frozenset({"reject", "stop"})

_any_of = partial(any_of, "moods")
_SEGMENT = re.compile(r"(?:[^,;、]|(?<=\d),(?=\d))+")


@dataclass(frozen=True)
class Action:
    start: int
    end: int
    meanings: frozenset[str]
    inflected: bool


@lru_cache(maxsize=256)
def actions(text: str) -> tuple[Action, ...]:
    """In order, and the longest where they overlap. `text` is folded."""
    found: dict[tuple[int, int], Action] = {}
    for meaning, pattern in _patterns(latin=text.isascii()):
        for match in pattern.finditer(text):
            known = found[match.span()].meanings if match.span() in found else frozenset()
            found[match.span()] = Action(*match.span(), known | {meaning}, bool(match["ending"]))
    kept: list[Action] = []
    for action in sorted(found.values(), key=lambda each: (each.start, -each.end)):
        if not kept or action.end > kept[-1].end:
            kept.append(action)
    return tuple(kept)


def is_denied(text: str, start: int) -> bool:
    return _any_of("denying").search(text, max(0, start - 16), start) is not None


def is_recorded(text: str, end: int) -> bool:
    """Whether the word that ends here only names a fact about an action: "close date", "批准时间"."""
    return _any_of("attribute").match(text, end) is not None


def turn_in(text: str, *, is_reason: bool) -> int | None:
    """Where an unquoted free text stops being one, and takes back, limits or sets a condition on the request."""
    turns = [segment.start() for segment in list(_SEGMENT.finditer(text))[1:] if _turns(segment[0].strip())]
    if is_reason:
        inner = (match for key in ("turning", "retraction") for match in _any_of(key).finditer(text, 1))
        turns += [match.start() for match in inner if not _is_courtesy(text, match.start())]
    return min(turns, default=None)


def _is_courtesy(text: str, at: int) -> bool:
    return any(match.start() <= at < match.end() for match in _any_of("courtesy").finditer(text))


def _turns(segment: str) -> bool:
    if retracts(segment) or _any_of("sums").search(segment):
        return True
    contrasts = _any_of("contrast").fullmatch
    if any(at == 0 or not segment[at].isascii() or contrasts(segment[:at].split()[0]) for at in conditions(segment)):
        return True
    acts = any(not action.inflected and action.meanings != {MAKE} for action in actions(segment))
    return acts and (mood_of(segment) == "prohibition" or _any_of("limiting").search(segment) is not None)


@cache
def _patterns(*, latin: bool) -> list[tuple[str, re.Pattern[str]]]:
    return [each for language in LANGUAGES if language == "en" or not latin for each in _of_language(language)]


def _of_language(language: Language) -> Iterator[tuple[str, re.Pattern[str]]]:
    listed, ending = words(language, "moods"), _any_of("action_endings").pattern
    for meaning in sorted({*listed["changes"], *listed["actions"]} - {GENERAL}):
        verbs = "|".join([*listed["changes"].get(meaning, ()), *listed["actions"].get(meaning, ())])
        source = rf"\b(?:{verbs})(?P<ending>{ending})?\b" if verbs.isascii() else f"(?:{verbs})(?P<ending>)"
        yield meaning, re.compile(source, re.ASCII)

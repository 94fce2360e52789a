"""What a piece of a request does: it asks for something, asks about it, forbids it, or only tells."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Literal

from agent_reach.language.text import HAN, has_han
from agent_reach.language.words import LANGUAGES, any_of, words

Mood = Literal["request", "question", "prohibition", "statement"]

GENERAL = "do"
"""The meaning of verbs such as "submit" and "办理", which suit any write."""

_any_of = partial(any_of, "moods")


@dataclass(frozen=True)
class Change:
    """A verb of change, where it stands."""

    start: int
    end: int
    meanings: frozenset[str]


@lru_cache(maxsize=256)
def mood_of(piece: str) -> Mood:
    """`piece` is folded, as everywhere in this module."""
    lead_in, verb = _opening(piece)
    if _any_of("prohibition").match(piece, lead_in) or _any_of("prohibition").match(piece, verb):
        return "prohibition"
    if _any_of("favour").match(piece):
        return "request"
    if _any_of("question").match(piece, verb):
        return "question"
    return "request" if verb > lead_in or _any_of("requesting").search(piece) or orders(piece) else "statement"


@lru_cache(maxsize=256)
def orders(piece: str) -> tuple[Change, ...]:
    """The verbs of change that are used as verbs: not "已取消的订单" or "refund status"."""
    return tuple(
        change
        for change in changes(piece)
        if not _any_of("not_an_order").match(piece, change.start) and _is_placed(piece, change)
    )


def changes(text: str) -> Iterator[Change]:
    pattern, meanings = _verbs()
    for match in pattern.finditer(text):
        yield Change(match.start(), match.end(), meanings[match["latin"] or match[0]])


def meanings_of(text: str) -> frozenset[str]:
    return frozenset(meaning for change in changes(text) for meaning in change.meanings)


def conditions(piece: str) -> Iterator[int]:
    """Where each condition starts: "if it has not shipped", and not "if possible"."""
    if _any_of("condition").search(piece):
        plain = _any_of("courtesy").sub(lambda match: " " * len(match[0]), piece)
        yield from (match.start() for match in _any_of("condition").finditer(plain))


def is_story(piece: str) -> bool:
    return mood_of(piece) == "statement" and _any_of("story").search(piece) is not None


def is_wish(piece: str) -> bool:
    """ "I'd like to do something fun" may only lead up to a request."""
    return mood_of(piece) == "request" and _any_of("wish").match(piece, _opening(piece)[0]) is not None


def is_reported(piece: str) -> bool:
    """ "I already asked for a refund" asks for none."""
    return _any_of("reported").search(piece) is not None and not _any_of("requesting").search(piece)


def asks_how(piece: str) -> bool:
    """ "How do I cancel?" and "能退款吗", as opposed to "was it cancelled?"."""
    return mood_of(piece) == "question" and _any_of("procedure").search(piece) is not None and not lookups(piece)


def lookups(text: str) -> set[str]:
    """The words that ask to be shown or told something: "list", "history", "进度"."""
    return {match[0] for match in _any_of("looking").finditer(text)}


def seeks(piece: str) -> bool:
    """ "Find me a café" asks for a new search, where "tell me" may ask about the last."""
    return _any_of("seeking").search(piece) is not None


def names_an_action(piece: str) -> bool:
    """Whether it has a verb of change in any place. "Booking" and "shipped" are too common as other things."""
    return any(
        GENERAL not in verb.meanings
        or (piece[verb.start : verb.end] in _verbs()[1] and not _any_of("not_an_order").match(piece, verb.start))
        for verb in changes(piece)
    )


def explains(purpose: str) -> bool:
    return _any_of("explaining").search(purpose) is not None


def converses(purpose: str) -> bool:
    return _any_of("conversing").search(purpose) is not None


def retracts(piece: str) -> bool:
    return _any_of("retraction").search(piece) is not None


def verb_place(piece: str) -> int:
    """Where the verb of a request would stand: after "hi, could you please"."""
    return _opening(piece)[1]


def narrows(prohibition: str) -> bool:
    """ "不要已退款的" narrows a result, where "不要退款" calls off an action."""
    return _any_of("narrowing").search(prohibition) is not None


def _is_placed(piece: str, change: Change) -> bool:
    if has_han(piece[change.start]):
        return not _any_of("not_an_order_before").search(piece, max(0, change.start - 24), change.start)
    inflected = piece[change.start : change.end] not in _verbs()[1]
    in_chinese = has_han(piece[max(0, change.start - 2) : change.start])
    return not inflected and (in_chinese or change.start == _opening(piece)[1])


@lru_cache(maxsize=256)
def _opening(piece: str) -> tuple[int, int]:
    """Where the greetings end, and where the words of asking do: after "hi", and after "could you please"."""
    lead_in, asking = (pattern.match(piece) for pattern in _openings())
    return lead_in.end() if lead_in else 0, asking.end() if asking else 0


@cache
def _openings() -> tuple[re.Pattern[str], re.Pattern[str]]:
    lead_in, asking = _any_of("lead_in").pattern, _any_of("asking").pattern
    marks = rf"[^\w{HAN}]*"
    return (
        re.compile(rf"{marks}(?:(?:{lead_in})\s*)*", re.ASCII),
        re.compile(rf"{marks}(?:(?:{asking}|{lead_in})\s*)*", re.ASCII),
    )


@cache
def _verbs() -> tuple[re.Pattern[str], dict[str, frozenset[str]]]:
    meanings: dict[str, frozenset[str]] = defaultdict(frozenset)
    for language in LANGUAGES:
        for meaning, verbs in words(language, "moods")["changes"].items():
            for verb in verbs:
                meanings[verb] |= {meaning}
    verbs = sorted(meanings, key=len, reverse=True)
    latin, han = ("|".join(verb for verb in verbs if has_han(verb) == wanted) for wanted in (False, True))
    ending = _any_of("change_endings").pattern
    return re.compile(rf"\b(?P<latin>{latin})(?:{ending})?\b|{han}", re.ASCII), dict(meanings)

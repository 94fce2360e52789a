"""Whether a clause asks for a write's own action. The router is content with its topic, which a refusal shares."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent_reach.contracts.skill import Skill
from agent_reach.language.text import fold, has_han, split_name
from agent_reach.language.words import any_of
from agent_reach.planning.actions import MAKE, OPPOSING, Action, actions, is_denied, is_recorded
from agent_reach.planning.arguments import Found, Request
from agent_reach.planning.arguments.profile import THINGS
from agent_reach.planning.arguments.tokens import Token, keys_of, tokens_of
from agent_reach.planning.clauses import pieces
from agent_reach.planning.moods import mood_of, retracts, verb_place
from agent_reach.planning.spans import Span, touches

_OBJECT = 8
"""In "request a refund" the action stands at most this many characters after a verb that says nothing."""
_CODE = re.compile(r"[a-z-]*\d[a-z\d-]*")


@dataclass(frozen=True)
class Deed:
    """What a write does, by its own words."""

    meanings: frozenset[str]
    verbs: frozenset[str]
    """The keys of its own words for the action, where no list has them."""
    phrases: frozenset[str]
    """Its examples that ask in no listed words, without their ids."""
    words: frozenset[str]
    """The keys of all that it says."""
    scripts: frozenset[bool]
    """Whether its texts are Chinese."""

    @classmethod
    def of(cls, skill: Skill) -> "Deed":
        described = [part for part in fold(skill.description).split(" / ") if part]
        purpose, said = [" ".join(split_name(skill.name)), *described], list(_examples(skill))
        meanings = frozenset[str]().union(*map(_meant, purpose))
        makes = meanings <= {MAKE} or any(_meant(text) == {MAKE} for text in described if _opens_with_verb(text))
        meanings = meanings.union(*map(_meant, said)) - (frozenset() if makes else {MAKE})
        keys = {text: keys_of(t for t in tokens_of(text) if _may_be_verb(t)) for text in (*purpose, *said)}
        plain = [text for text in keys if not _meant(text) & meanings]
        # What stands beside a listed verb is its object, and names no action elsewhere.
        objects = frozenset[str]().union(*(keys[text] for text in keys if text not in plain))
        verbs = frozenset[str]().union(*(keys[text] for text in plain)) - objects
        # In "Flag a transfer" the listed word is the object.
        leads = (tokens_of(text)[:1] for text in described if text.isascii() and not _opens_with_verb(text))
        verbs |= keys_of(token for lead in leads for token in lead if _may_be_verb(token))
        phrases = frozenset(bare for text in said if text in plain and len(bare := _CODE.sub("", text).strip()) > 2)
        words = keys_of(token for text in keys for token in tokens_of(text))
        return cls(meanings, verbs, phrases, words, frozenset(map(has_han, (*described, *said))))


def _examples(skill: Skill) -> Iterator[str]:
    for example in skill.examples:
        text = fold(example.text)
        for given in (example.args or {}).values():
            text = text.replace(fold(given), "0") if isinstance(given, str) and given else text
        yield from (text[slice(*piece.span)] for piece in pieces(text, ()))


def _may_be_verb(token: Token) -> bool:
    return token.is_content and len(token.text) > 1 and not token.keys & THINGS and not token.text.isdigit()


def _opens_with_verb(text: str) -> bool:
    return any(action.start == 0 for action in actions(text)[:1])


def _meant(text: str) -> frozenset[str]:
    """Of its first verb and those listed with it: "cancel a booking" books nothing."""
    meanings, end = frozenset[str](), 0
    for action in actions(text):
        between = text[end : action.start]
        if not meanings or any_of("clauses", "alternatives").fullmatch(between.strip()):
            meanings |= action.meanings
        elif meanings == {MAKE} and len(between) <= _OBJECT:
            meanings = action.meanings
        else:
            break
        end = action.end
    return meanings


class Warrant:
    """One write before one clause. `said` are the clause's pieces, without their quotations and free text."""

    def __init__(self, request: Request, deed: Deed, said: Sequence[tuple[int, str]], values: Sequence[Found]) -> None:
        self._request, self._deed, self._said, self._values = request, deed, said, values

    def objections(self) -> list[Span]:
        """The words that oppose the action or take it back; or, where nothing asks for it, what is said instead."""
        against = [
            (start + action.start, start + action.end)
            for start, piece in self._said
            for action in actions(piece)
            if action.meanings & OPPOSING and not action.meanings & self._deed.meanings
            if not self._is_value(start + action.start, start + action.end)
            if not keys_of(self._request.within(start + action.start, start + action.end)) & self._deed.words
            or is_denied(piece, action.start + 1)
        ]
        against += [(start, start + len(piece)) for start, piece in self._said[1:] if retracts(piece)]
        if against or not self._said or self._is_asked:
            return against
        start, piece = self._said[0]
        return [word[:2] for word in self._strange()[:1]] or [(start, start + len(piece))]

    def only_names(self) -> bool:
        """Whether it only names a thing, or a fact about the action: "请假单L1", "L1 approval date"."""
        if self._is_asked:
            return False
        own = (
            is_recorded(piece, action.end)
            for _, piece in self._said
            for action in actions(piece)
            if action.meanings & self._deed.meanings
        )
        bare = all(mood_of(piece) == "statement" for _, piece in self._said) and not self._strange()
        return any(own) or (bare and bool(self._values) and MAKE not in self._deed.meanings)

    @cached_property
    def _is_asked(self) -> bool:
        deed = self._deed
        for start, piece in self._said:
            if any(self._orders(action, start, piece) for action in actions(piece)):
                return True
            if any(phrase in piece for phrase in deed.phrases) or self._says_own_verb(start, piece):
                return True
            if deed.meanings <= {MAKE} or MAKE in deed.meanings:
                needs = any_of("moods", "needing").finditer(piece)
                if any(self._is_for_the_thing(start + need.end(), start + len(piece)) for need in needs):
                    return True
        # An unlisted verb cannot be compared across languages. The router's view of it stands.
        foreign = not any(has_han(piece) in deed.scripts for _, piece in self._said)
        return foreign and not deed.meanings and bool(self._strange())

    def _orders(self, action: Action, start: int, piece: str) -> bool:
        chosen = self._is_value(start + action.start, start + action.end, "known value") and not action.inflected
        if not (action.meanings & self._deed.meanings or chosen) or is_denied(piece, action.start):
            return False
        place = verb_place(piece)
        if is_recorded(piece, action.end) and not (
            action.meanings & {"change", MAKE} and (action.start == place or not piece.isascii())
        ):
            return False
        if has_han(piece) or any_of("moods", "before_verb").search(piece, max(0, action.start - 8), action.start):
            return True
        if action.inflected and mood_of(piece) == "statement" and action.meanings != {MAKE}:
            return False
        # In "audit the refund" another verb governs it.
        lead = self._request.following(start + place)
        is_light = any(each.start == place and MAKE in each.meanings for each in actions(piece))
        return action.start <= place or lead is None or is_light or lead not in self._strange()

    def _says_own_verb(self, start: int, piece: str) -> bool:
        return any(
            word.keys & self._deed.verbs
            and not is_denied(piece, word.start - start)
            and not is_recorded(piece, word.end - start)
            for word in self._words(start, piece)
        )

    def _is_for_the_thing(self, start: int, end: int) -> bool:
        """ "I need a table" is, and "我想打印请假单" is not."""
        word = next((each for each in self._request.within(start, end) if each.is_content), None)
        if word is None or not has_han(word.text) or self._is_value(word.start, word.end):
            return True
        return word.text[:2] in self._deed.words or word.is_glossed or True not in self._deed.scripts

    def _words(self, start: int, piece: str) -> Iterator[Token]:
        for token in self._request.within(start, start + len(piece)):
            if token.is_content and piece[token.start - start] != "0" and not self._is_value(token.start, token.end):
                yield token

    def _strange(self) -> list[Token]:
        words = (word for start, piece in self._said for word in self._words(start, piece))
        return [
            word
            for word in words
            if not word.keys & THINGS and 2 * len(word.keys & self._deed.words) < len(word.keys) - word.is_glossed
        ]

    def _is_value(self, start: int, end: int, how: str | None = None) -> bool:
        return touches((start, end), ((each.start, each.end) for each in self._values if how in (None, each.how)))

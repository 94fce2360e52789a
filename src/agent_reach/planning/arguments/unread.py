"""Finds the words that set a condition which no skill of a plan has taken."""

from collections.abc import Iterator, Sequence

from agent_reach.language.text import has_han
from agent_reach.planning.arguments.context import DENIALS
from agent_reach.planning.arguments.finder import longest
from agent_reach.planning.arguments.profile import Profile
from agent_reach.planning.arguments.reading import Cover, Phrase, Reading, Span
from agent_reach.planning.arguments.request import Request
from agent_reach.planning.arguments.tokens import Token, is_filler

_EXTREMES = frozenset({"highest", "lowest", "newest", "oldest"})


def find_unread(request: Request, readings: Sequence[tuple[Profile, Reading]], span: Span) -> tuple[Phrase, ...]:
    if any(profile.takes_whole for profile, _ in readings):
        return ()
    audit = _Audit(request, readings, span)
    merged: list[Span] = []
    for start, end in sorted((*audit.values(), *audit.conditions(), *audit.modifiers())):
        start, end = max(start, span[0]), min(end, span[1])
        if merged and not request.text[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(Phrase(request.text[start:end], start, end) for start, end in merged)


class _Audit:
    def __init__(self, request: Request, readings: Sequence[tuple[Profile, Reading]], span: Span) -> None:
        self._request, self._span = request, span
        self._profiles = [profile for profile, _ in readings]
        self._tokens = request.within(*span)
        self._read = Cover(len(request.text))
        self._fields = [f for profile, reading in readings for f in profile.fields if f.name in reading.values]
        for _, reading in readings:
            found = (*reading.values.values(), *(each for listed in reading.others.values() for each in listed))
            for start, end in reading.spans or [(each.start, each.end) for each in found]:
                self._read.add(start, end)

    def _is_open(self, start: int, end: int) -> bool:
        return self._span[0] <= start < self._span[1] and not self._read.touches(start, end)

    def _is_own(self, token: Token) -> bool:
        """Whether one of the skills uses the word itself."""
        return any(token.keys & profile.keys for profile in self._profiles)

    def _is_purpose(self, start: int, end: int) -> bool:
        """Whether the words are in a skill's name or description, as they stand or in the other language."""
        tokens = self._request.within(start, end)
        return bool(tokens) and any(
            all(_said(token, profile.purpose.keys) for token in tokens)
            or self._request.folded[start:end] in profile.purpose.text
            for profile in self._profiles
        )

    def _is_worded(self, start: int, end: int) -> bool:
        return any(self._request.folded[start:end] in profile.wording.text for profile in self._profiles)

    def values(self) -> Iterator[Span]:
        request = self._request
        for mention in request.mentions:
            start, end = mention.start, mention.end
            if mention.kind == "name":
                yield from self._name(start, end, weak=mention.weak)
            elif mention.kind != "reason" and (not mention.weak or mention.kind == "date"):
                described = not request.folded[start:end].isdigit() and self._is_purpose(start, end)
                if self._is_open(start, end) and not described:
                    yield start, end
        for start, end, key in longest(request.hits, len(request.text)):
            if self._span[0] <= start < self._span[1] and len(key) > 1 and not is_filler(key):
                rest = [token for token in request.within(start, end) if self._is_open(token.start, token.end)]
                if not all(
                    "filler" in token.parts or self._is_purpose(token.start, token.end) or self._labels(token)
                    for token in rest
                ):
                    yield start, end

    def _labels(self, token: Token) -> bool:
        return any(_said(token, field.keys) for field in self._fields)

    def _name(self, start: int, end: int, *, weak: bool) -> Iterator[Span]:
        if weak:
            following = next(self._request.after(end, 1), None)
            label = next(self._request.before(start, 1), None)
            placed = (following and "attributive" in following.parts) or (
                label and any(k[0] == "#" for k in label.keys)
            )
            if placed and self._is_open(start, end) and not self._is_purpose(start, end):
                if not any(self._is_own(token) for token in self._request.within(start, end)):
                    yield start, end
            return
        for token in self._request.within(start, end):
            named = any(token.keys & field.keys for profile in self._profiles for field in profile.fields)
            meant = any(key[0] == "#" for key in token.keys) and self._is_own(token)
            if self._is_open(token.start, token.end) and not (named or meant or self._is_purpose(*token[:2])):
                yield token.start, token.end

    def conditions(self) -> Iterator[Span]:
        for token in self._tokens:
            if not token.parts or "idiom" in token.parts or not self._is_open(token.start, token.end):
                continue
            if token.parts & (DENIALS | {"only", "state", "condition"}):
                yield from self._governed(token)
            elif "excepted" in token.parts:
                yield token.start, token.end
            elif extremes := token.parts & _EXTREMES:
                if not any(extremes & p.wording.parts for p in self._profiles) and not self._labels(token):
                    yield token.start, token.end
            elif "qualifier" in token.parts and not any(_said(token, p.wording.keys) for p in self._profiles):
                yield token.start, token.end

    def _governed(self, token: Token) -> Iterator[Span]:
        """A word such as "not" or "only", with the words that it governs."""
        following = list(self._request.after(token.end, 6))
        head = next((each for each in following if "filler" not in each.parts), None)
        if head and self._is_worded(token.start, head.end) and not self._read.touches(head.start, head.end):
            return
        if not token.parts & DENIALS:
            if "condition" in token.parts and "filler" not in token.parts and self._is_worded(token.start, token.end):
                return
            if head is None and "only" in token.parts:
                head = next((each for each in self._request.before(token.start, 3) if "filler" not in each.parts), None)
            if (
                head
                and any(self._read.touches(*each[:2]) for each in (head, *following[:3]))
                and "filler" not in token.parts
            ):
                return
            if (
                head
                and token.parts & {"only", "condition"}
                and "filler" not in token.parts
                and self._is_purpose(*head[:2])
            ):
                if "only" in token.parts:
                    return
            if "state" in token.parts and not any(
                "attributive" in each.parts or self._is_own(each) for each in following[1:3]
            ):
                return
        end = token.end
        for each in following:
            if end > token.end and (each.parts & {"opener", "only"} or "value" in each.parts and head is not each):
                break
            end = each.end
            if "attributive" in each.parts:
                break
        yield token.start, end

    def modifiers(self) -> Iterator[Span]:
        """An unknown word that narrows one of the skills' nouns: "urgent tickets", "线下的订单"."""
        tokens = self._tokens
        for index, token in enumerate(tokens[:-1]):
            if not token.is_content or self._is_own(token) or not self._is_open(token.start, token.end):
                continue
            noun = tokens[index + 1]
            if has_han(token.text):
                linked = "attributive" in noun.parts
                noun = tokens[index + 2] if linked and index + 2 < len(tokens) else noun
                if len(token.text) < 2 or not (linked or any(key[0] == "#" for key in noun.keys)):
                    continue
            elif not index or "pause" in tokens[index - 1].parts or tokens[index - 1].text == "to":
                continue  # a verb
            if noun.is_content and any(noun.keys & profile.purpose.keys for profile in self._profiles):
                yield token.start, token.end


def _said(token: Token, keys: frozenset[str]) -> bool:
    shared = token.keys & keys
    return any(key[0] == "#" for key in shared) or (bool(shared) and 2 * len(shared) >= len(token.keys))

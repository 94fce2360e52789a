"""The work on a request that is the same for every skill."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from operator import itemgetter

from agent_reach.language.text import fold
from agent_reach.planning.arguments.dates import find_moments
from agent_reach.planning.arguments.finder import Finder, Hit, longest
from agent_reach.planning.arguments.mentions import Kind, Mention
from agent_reach.planning.arguments.names import find_names, name_ends
from agent_reach.planning.arguments.quantities import find_quantities
from agent_reach.planning.arguments.tokens import Token, tokenize
from agent_reach.planning.spans import Cover, Span, blanked, joined

_QUOTE = re.compile(
    r'"[^"\n]{1,500}"|“[^“”]{1,500}”|「[^「」]{1,500}」|『[^『』]{1,500}』|《[^《》]{1,500}》'
    r"|(?<![a-z0-9])['‘](?:[^'‘\n]|(?<=[a-z])'(?=[a-z])){1,500}'(?![a-z0-9])"
)
_ADDRESSES: dict[Kind, re.Pattern[str]] = {
    "url": re.compile(r"https?://[!#-+\--~]*[a-z0-9/]"),
    "email": re.compile(r"(?<![a-z0-9._+-])[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+"),
}
_START, _END = itemgetter(0), itemgetter(1)
_SERIAL = re.compile(r"(?<![a-z0-9_-])[a-z]+[0-9]{3}[a-z0-9]*(?:[-_][a-z0-9]+)*")
_CODE = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")


@dataclass(frozen=True, slots=True)
class Request:
    text: str
    protected: tuple[Span, ...]
    """Spans that must not be cut into clauses."""
    today: date
    folded: str
    tokens: tuple[Token, ...]
    mentions: tuple[Mention, ...]
    hits: tuple[Hit, ...]
    """Every skill's known values, overlaps included."""
    known_ends: frozenset[int]

    def previous(self, position: int) -> Token | None:
        return next(iter(self.before(position, 1)), None)

    def following(self, position: int) -> Token | None:
        return next(iter(self.after(position, 1)), None)

    def before(self, position: int, count: int) -> tuple[Token, ...]:
        """The tokens that end by a position, nearest first, back to the last punctuation."""
        index = bisect_right(self.tokens, position, key=_END)
        return _until_pause(self.tokens[max(0, index - count) : index][::-1])

    def after(self, position: int, count: int) -> tuple[Token, ...]:
        index = bisect_left(self.tokens, position, key=_START)
        return _until_pause(self.tokens[index : index + count])

    def within(self, start: int, end: int) -> tuple[Token, ...]:
        first = bisect_left(self.tokens, start, key=_START)
        return self.tokens[first : bisect_right(self.tokens, end, key=_END)]


def _until_pause(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
    for index, token in enumerate(tokens):
        if "pause" in token.parts:
            return tokens[:index]
    return tokens


def scan(text: str, now: datetime, known: Finder) -> Request:
    # A lone surrogate, as broken JSON can hold, cannot be handed to the automaton.
    folded = fold(text).encode(errors="replace").decode()
    literals = _literals(text, folded, now)
    owners = {at: (each.start, each.end) for each in literals if not each.weak for at in range(each.start, each.end)}
    hits = [hit for hit in known.find(folded) if _stands_alone(hit, owners)]
    named = longest(hits, len(text))
    values = [(each.start, each.end) for each in literals if not each.weak or each.kind == "date"]
    tokens = tokenize(folded, values, [*(edge for hit in named for edge in hit[:2]), *name_ends(folded)])
    quotes = [_mention("quote", text, *match.span(), trim=1) for match in _QUOTE.finditer(folded)]
    mentions = [*literals, *quotes, *find_names(text, folded, tokens)]
    mentions.extend(_reasons(text, tokens))
    protected = {(each.start, each.end) for each in mentions if not each.weak} | {hit[:2] for hit in named}
    return Request(
        text,
        tuple(joined(protected)),
        now.date(),
        folded,
        tuple(tokens),
        tuple(mentions),
        tuple(hits),
        frozenset(hit.end for hit in named),
    )


def _stands_alone(hit: Hit, owners: dict[int, Span]) -> bool:
    """Whether a known value is more than a piece of one number, date or code."""
    owner = owners.get(hit.start)
    return owner is None or hit.end > owner[1] or owner == hit[:2]


def _mention(kind: Kind, text: str, start: int, end: int, trim: int = 0) -> Mention:
    value = text[start + trim : end - trim]
    if kind in ("code", "email", "url"):
        value = unicodedata.normalize("NFKC", value)
    return Mention(kind, start, end, value, value)


def _literals(text: str, folded: str, now: datetime) -> list[Mention]:
    """Addresses, codes, dates and numbers. Each kind is looked for in what the kinds before it left."""
    found = [_mention(kind, text, *m.span()) for kind, pattern in _ADDRESSES.items() for m in pattern.finditer(folded)]
    rest = _blanked(folded, found)
    serials = [_mention("code", text, *match.span()) for match in _SERIAL.finditer(rest)]
    rest = _blanked(rest, serials)
    moments = find_moments(rest, now.date())
    # "The last 30 days" is a period to one skill and a number of days to another.
    rest = _blanked(rest, [moment for moment in moments if moment.unit != "stretch"])
    quantities, counted = list(find_quantities(rest)), Cover(len(text))
    for quantity in quantities:
        if quantity.unit or not quantity.guess:
            counted.add(quantity.start, quantity.end)
    # What mixes digits with letters or hyphens is a code, unless it reads as a quantity, like "5k" or "10-20".
    mixed = (match for match in _CODE.finditer(rest) if any(map(str.isdigit, match[0])))
    if codes := [_mention("code", text, *match.span()) for match in mixed if not counted.holds(*match.span())]:
        quantities = list(find_quantities(_blanked(rest, codes)))
    return sorted(found + serials + moments + codes + quantities, key=lambda mention: mention.start)


def _blanked(folded: str, mentions: list[Mention]) -> str:
    return blanked(folded, ((mention.start, mention.end) for mention in mentions), "\0")


def text_end(tokens: tuple[Token, ...] | list[Token], first: int) -> int:
    """The index after a free text: it runs over commas, to the end of the sentence or the next request."""
    for index in range(first, len(tokens)):
        if "pause" not in tokens[index].parts:
            continue
        if tokens[index].text != ",":
            return index
        for place, token in enumerate(_until_pause(tuple(tokens[index + 1 : index + 9]))):
            is_code = (
                "value" in token.parts and token.text[0].isalpha() and token.text.isascii() and not token.text.isalpha()
            )
            if (place < 2 and "opener" in token.parts) or is_code:
                return index
    return len(tokens)


def _reasons(text: str, tokens: list[Token]) -> Iterator[Mention]:
    stop = 0
    for index, token in enumerate(tokens):
        causal = "causal" in token.parts and any("subject" in each.parts for each in tokens[index + 1 : index + 2])
        if (causal or "because" in token.parts) and index >= stop:
            stop = text_end(tokens, index + 1)
            end = tokens[stop].start if stop < len(tokens) else len(text)
            if reason := text[token.end : end].strip(" :：,，"):
                yield Mention("reason", token.start, text.index(reason, token.end) + len(reason), reason, reason)

"""Every way in which a field could take a part of a request, each with its evidence."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agent_reach.planning.arguments.context import DENIALS, evidence, label_before, weight
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.profile import Field, Profile
from agent_reach.planning.arguments.quantities import units
from agent_reach.planning.arguments.reading import Found, Span
from agent_reach.planning.arguments.request import Request

DECLARED, MARKED, LITERAL, GUESSED = 1, 0, 2, 3
_THINGS = frozenset(
    f"#{name}"
    for name in "order invoice ticket tracking customer user employee account product contract project task device "
    "coupon refund payment booking flight room phone".split()
)


@dataclass(frozen=True, slots=True)
class Offer:
    field: Field
    found: Found
    rank: int
    """Which offers go first: text that is marked as such, declared values, literals, and last what is guessed."""
    score: float
    guess: bool = False
    side: str | None = None
    """The end of a range that it takes. The other end is still free."""
    refused: bool = False


@dataclass(frozen=True, slots=True)
class Scene:
    """One skill before one clause of a request."""

    request: Request
    profile: Profile
    span: Span
    mentions: list[Mention]

    def holds(self, start: int, end: int) -> bool:
        return self.span[0] <= start and end <= self.span[1]

    def of_kind(self, *kinds: str) -> Iterator[Mention]:
        return (mention for mention in self.mentions if mention.kind in kinds)

    def evidence(self, field: Field, start: int, end: int) -> float:
        return evidence(self.request, field, start, end)


def known_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    numbers = {(mention.start, mention.end) for mention in scene.of_kind("number")}
    for start, end, key in scene.request.hits:
        if key in field.known and scene.holds(start, end):
            score = scene.evidence(field, start, end)
            if len(key) == 1 and not key.isascii() and score < 0.5 and not field.closed:
                continue
            rank = LITERAL if (start, end) in numbers else DECLARED
            yield Offer(field, Found(field.known[key], start, end, "known value"), rank, score)


def pattern_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    assert field.pattern
    request = scene.request
    for start, end in field.pattern.find(request.folded, *scene.span):
        written = request.text[start:end]
        if (value := field.pattern.spell(written)) is None:
            continue
        score, tokens = scene.evidence(field, start, end), request.within(start, end)
        if not tokens and any(token.end > end for token in request.after(start, 1)):
            continue  # a piece of a date or an amount
        if written.isalpha() and written.isascii() and value != written:
            # Any word of three letters fits [A-Z]{3} once case is ignored.
            if score < 0.8 or not all(token.is_content and not token.keys & scene.profile.keys for token in tokens):
                continue
        if not written.isdigit():
            yield Offer(field, Found(value, start, end, "pattern"), DECLARED, score)
        elif tokens and not _names_another(scene, field, start):
            yield Offer(field, Found(value, start, end, "pattern"), LITERAL, score + 0.5)


def _names_another(scene: Scene, field: Field, start: int) -> bool:
    """Whether the value is introduced as something else, as "user U7" is to an order's id."""
    label = label_before(scene.request, start)
    if label is None or weight(field, label) or not label.keys & _THINGS:
        return False
    if any(weight(other, label) >= 0.7 for other in scene.profile.fields if other.shape in ("id", "pattern")):
        return True
    return bool(field.keys & _THINGS) and not label.keys & scene.profile.purpose.keys


def id_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    subject = any(field.cues[key] > 0.5 for key in field.keys & scene.profile.purpose.keys)
    for mention in scene.of_kind("code", "number", "quote"):
        start, end = mention.start, mention.end
        written = mention.value if mention.kind == "quote" else scene.request.text[start:end]
        written = unicodedata.normalize("NFKC", written)
        score = scene.evidence(field, start, end)
        if mention.kind == "number" and not (written.isdigit() and (score >= 0.5 or len(written) >= 4)):
            continue
        if (mention.kind == "quote" and score < 0.5) or _names_another(scene, field, start):
            continue
        value: Any = written
        if field.types and "string" not in field.types:
            if not written.isdecimal() or len(written) > 30:
                continue
            value = int(written)
        elif field.pattern:
            value = field.pattern.spell(written)
        if value is not None and field.accepts(value):
            guess = score < 0.25 and (scene.profile.writes or (mention.kind == "number" and not subject))
            score += 0.25 * subject + 0.05 * field.required
            yield Offer(field, Found(value, start, end, "identifier"), LITERAL, score, guess)


def address_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    for mention in scene.of_kind(field.shape):
        found = Found(mention.value, mention.start, mention.end, "pattern")
        yield Offer(field, found, DECLARED, scene.evidence(field, mention.start, mention.end))


def number_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    measures = field.keys & set(units().values())
    alone = sum(other.shape == "number" for other in scene.profile.fields) == 1
    for mention in scene.of_kind("number"):
        score = scene.evidence(field, mention.start, mention.end)
        counted = max((weight(field, token) for token in scene.request.after(mention.end, 1)), default=0.0)
        if mention.unit in measures:
            score += 0.6 if mention.unit == "#count" else 1.2
        elif mention.unit not in (None, "#count") and (measures - {"#count"} or score < 0.5):
            continue
        elif mention.unit == "#count" and measures and counted < 0.7 and score < 0.5:
            continue
        if not mention.unit or mention.unit == "#count":
            score += 0.5 * counted
        if (
            mention.weak
            and counted < 0.7
            and not (mention.unit in measures and mention.unit != "#count")
            and score < 0.9
        ):
            continue
        if _names_another(scene, field, mention.start) and not mention.unit and score < 0.5:
            continue
        guess = score < 0.3 and (scene.profile.writes or not alone or not field.required)
        yield from _ends(scene, field, mention, score, guess)
    for mention in scene.of_kind("date"):
        if mention.unit in ("year", "month") and f"#{mention.unit}" in field.name_keys and mention.low and mention.high:
            yield Offer(
                field, Found(getattr(mention.low, mention.unit), mention.start, mention.end, "date"), LITERAL, 1
            )
        if mention.unit == "month" and "#year" in field.name_keys and mention.low and mention.high:
            if any("#month" in other.name_keys for other in scene.profile.fields):
                yield Offer(field, Found(mention.low.year, mention.start, mention.end, "date"), LITERAL, 1, side="year")


def moment_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    for mention in scene.of_kind(field.shape):
        if mention.value is None:
            continue
        score = scene.evidence(field, mention.start, mention.end) + 0.05 * field.required
        unit = mention.unit
        if unit in ("month", "year") and f"#{unit}" in field.name_keys and mention.low and mention.high:
            value = mention.low.isoformat()[: 7 if unit == "month" else 4]
            if field.accepts(value):
                yield Offer(field, Found(value, mention.start, mention.end, "date"), LITERAL, score + 1)
                continue
        if field.schema.get("format") == "date-time":
            yield from _instants(scene, field, mention, score)
        elif "format" in field.schema or not field.name_keys & {"#month", "#year"}:
            yield from _ends(scene, field, mention, score, guess=False)


def _instants(scene: Scene, field: Field, day: Mention, score: float) -> Iterator[Offer]:
    for clock in scene.of_kind("time"):
        if day.is_single and clock.is_single and max(clock.start - day.end, day.start - clock.end) <= 5:
            found = Found(f"{day.low}T{clock.low}:00", min(day.start, clock.start), max(day.end, clock.end), "date")
            yield Offer(field, found, LITERAL, score, day.guess or clock.guess)
            return
    yield from _ends(scene, field, day, score, guess=field.role is None)


def _ends(scene: Scene, field: Field, mention: Mention, score: float, guess: bool) -> Iterator[Offer]:
    """A range gives each end to the field for that end. A single value may go to any field, or to both ends."""
    side = field.role
    if side is None:
        if not mention.is_single and None not in (mention.low, mention.high):
            return
        value, guess = mention.value, guess or not mention.is_single
    elif (value := getattr(mention, side)) is None:
        return
    elif mention.is_single:
        same = sum(mention.kind == other.kind and other.is_single for other in scene.mentions[:50]) == 1
        pair = [
            other for other in scene.profile.fields if other.shape == field.shape and other.role not in (None, side)
        ]
        # One day is a whole period, unless the period is something to be booked.
        if not (mention.kind == "date" and same and pair and not field.required and not scene.profile.writes):
            side = None
        score -= 0.1
    else:
        score += 0.2
    if mention.kind == "date":
        clock = "T23:59:59" if field.role == "high" else "T00:00:00"
        value = value.isoformat() + (clock if field.schema.get("format") == "date-time" else "")
    found = Found(value, mention.start, mention.end, mention.kind)
    if field.accepts(value):
        yield Offer(field, found, LITERAL, score, guess or mention.guess, side)
    elif mention.kind == "number" and score >= 0.8 and (mention.is_single or field.role):
        yield Offer(field, found, LITERAL, score - 0.3, side=side, refused=True)


def flag_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    """A flag is set by a word that only its own name or description uses, and cleared by a negation before that."""
    others = scene.profile.purpose.keys.union(
        *(other.name_keys for other in scene.profile.fields if other is not field)
    )
    tokens = scene.request.within(*scene.span)
    for token in tokens:
        own = token.keys & field.keys - others
        named = bool(own & field.name_keys)
        if not own or "filler" in token.parts or (not named and token.text.isascii()) or len(token.text) < 2:
            continue
        denied = next((each for each in scene.request.before(token.start, 3) if each.parts & DENIALS), None)
        following = next((each for each in scene.request.after(token.end, 2) if each.parts & DENIALS), None)
        start, end = denied.start if denied else token.start, token.end
        found = Found(denied is None, start, end, "flag")
        yield Offer(field, found, GUESSED, 2.0 + named, guess=following is not None)

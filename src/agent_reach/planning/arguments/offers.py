"""Every way in which a field could take a part of a request, each with its evidence."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent_reach.language.text import has_han
from agent_reach.language.words import in_every_language
from agent_reach.planning.arguments.context import DENIALS, evidence, label_before, weight
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.profile import Field, Profile
from agent_reach.planning.arguments.reading import Found, Span
from agent_reach.planning.arguments.request import Request
from agent_reach.planning.arguments.tokens import Token, is_filler

MARKED, DECLARED, LITERAL, GUESSED, LEFT_OVER = range(5)
_THINGS = frozenset(
    f"#{name}"
    for name in [
        "order",
        "invoice",
        "ticket",
        "tracking",
        "customer",
        "user",
        "employee",
        "account",
        "product",
        "contract",
        "project",
        "task",
        "device",
        "coupon",
        "refund",
        "payment",
        "booking",
        "flight",
        "room",
        "phone",
    ]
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


@dataclass(frozen=True)
class Scene:
    """One skill before one clause of a request."""

    request: Request
    profile: Profile
    span: Span
    mentions: list[Mention]

    @cached_property
    def dates(self) -> int:
        return sum(mention.kind == "date" for mention in self.mentions)

    def holds(self, start: int, end: int) -> bool:
        return self.span[0] <= start and end <= self.span[1]

    def of_kind(self, *kinds: str) -> Iterator[Mention]:
        return (mention for mention in self.mentions if mention.kind in kinds)

    def evidence(self, field: Field, start: int, end: int) -> float:
        return evidence(self.request, field, start, end)


def known_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    numbers = {(mention.start, mention.end): mention for mention in scene.of_kind("number")}
    for start, end, key in scene.request.hits:
        if key in field.known and scene.holds(start, end):
            score = scene.evidence(field, start, end)
            if score >= 0.7 or not _is_everyday(scene, field, start, end, key):
                rank = LITERAL if (start, end) in numbers else DECLARED
                yield Offer(field, Found(field.known[key], start, end, "known value"), rank, score + (rank == LITERAL))
    for (start, end), mention in numbers.items():
        if (value := field.measured.get((mention.low, mention.high, mention.unit))) is not None:
            yield Offer(field, Found(value, start, end, "known value"), LITERAL, scene.evidence(field, start, end) + 1)


def _is_everyday(scene: Scene, field: Field, start: int, end: int, key: str) -> bool:
    """Whether a known value is here only an ordinary word, like the "in" that also spells Indiana."""
    if len(key) > 1 and not is_filler(key):
        return False
    written, request = scene.request.text[start:end], scene.request
    if has_han(key):
        inside = not any(token[:2] == (start, end) for token in request.within(start, end))
        return not field.closed or inside or (len(key) == 1 and is_filler(key))
    if written != written.lower() and key != "i" and any(request.before(start, 1)):
        return False
    return not (
        field.closed and len(key) > 2 and any(noun.keys & scene.profile.purpose.keys for noun in request.after(end, 1))
    )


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
    alone = sum(other.shape == "number" for other in scene.profile.fields) == 1
    for mention in scene.of_kind("number"):
        if (score := _fit(scene, field, mention)) is not None:
            guess = score < 0.3 and (scene.profile.writes or not alone or not field.required)
            yield from _ends(scene, field, mention, score, guess)
    split = any("#month" in other.name_keys for other in scene.profile.fields)
    for mention in scene.of_kind("date"):
        if mention.unit in ("year", "month") and mention.low and mention.high:
            for unit in ("year", "month"):
                if f"#{unit}" in field.name_keys and (unit == mention.unit or (unit == "year" and split)):
                    found = Found(getattr(mention.low, unit), mention.start, mention.end, "date")
                    yield Offer(field, found, LITERAL, 1, side=unit)


def _fit(scene: Scene, field: Field, mention: Mention) -> float | None:
    """The evidence that a number is a field's, or `None` where its unit or its label says that it is not."""
    unit, measures = mention.unit, field.measures
    specific = measures - {"#count"}
    if unit not in (None, "#count", *measures) and specific:
        return None
    request, score = scene.request, scene.evidence(field, mention.start, mention.end)
    if unit in specific:
        return score + 1.2
    counted = max((_counts(field, token) for token in request.after(mention.end, 2 - mention.weak)), default=0.0)
    lead = next(request.before(mention.start, 1), None)
    party = (
        not unit and "#people" in measures and lead is not None and lead.text in in_every_language("numbers", "party")
    )
    if mention.weak:
        party = party and not any(token.is_content for token in request.after(mention.end, 1))
        countable = counted >= 0.7 and specific <= {"#people", "#days"}
        return score + 0.5 if countable or party else None
    if unit in measures or party:
        return score + 0.6 + 0.5 * counted
    if (
        score < 0.5
        and counted < 0.7
        and ((unit and (measures or unit != "#count")) or _names_another(scene, field, mention.start))
    ):
        return None
    return score + 0.5 * counted


def _counts(field: Field, token: Token) -> float:
    """How surely a word names what a field counts. "Bedrooms" does for `number_of_beds`."""
    compound = any(len(key) > 2 and token.text.startswith(key) for key in field.name_keys)
    return max(weight(field, token), 1.0 if compound else 0.0)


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
    side = field.role if mention.is_single else field.role or scene.profile.implied_role(field)
    if side is None:
        if not mention.is_single and None not in (mention.low, mention.high):
            return
        value, guess = mention.value, guess or not mention.is_single
    elif (value := getattr(mention, side)) is None:
        return
    elif mention.is_single:
        # One day is a whole period, unless the period is something to be booked.
        whole = mention.kind == "date" and scene.dates == 1 and not field.required and not scene.profile.writes
        side = side if whole and "#origin" not in field.name_keys else None
    else:
        score += 0.2
    if mention.kind == "date":
        clock = "T23:59:59" if field.role == "high" else "T00:00:00"
        value = value.isoformat() + (clock if field.schema.get("format") == "date-time" else "")
    elif mention.kind == "number" and field.types == {"string"}:
        value = str(value)
    found = Found(value, mention.start, mention.end, mention.kind)
    if field.accepts(value):
        yield Offer(field, found, LITERAL, score, guess or mention.guess, side)
    elif mention.kind == "number" and score >= 0.6 and not mention.weak and (mention.is_single or field.role):
        yield Offer(field, found, LITERAL, score - 0.3, side=side, refused=True)


def flag_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    """A flag is set by a word that only its own name or description uses, and cleared by a negation before that."""
    request, profile = scene.request, scene.profile
    own = field.keys.difference(profile.purpose.keys, *(each.name_keys for each in profile.fields if each is not field))
    for token in request.within(*scene.span):
        named = bool(token.keys & own & field.name_keys)
        if (
            not token.keys & own
            or "filler" in token.parts
            or len(token.text) < 2
            or (token.text.isascii() and not named)
        ):
            continue
        denied = next((each for each in request.before(token.start, 4) if each.parts & DENIALS), None)
        value, guess = denied is None, any(each.parts & DENIALS for each in request.after(token.end, 2))
        if field.is_absence and "lacking" not in token.parts:
            if not denied:
                continue
            value = True  # "no entry fee" for `free_entry`
        found = Found(value, denied.start if denied else token.start, token.end, "flag")
        yield Offer(field, found, GUESSED, 2.0 + named, guess)

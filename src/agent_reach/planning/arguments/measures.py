"""Offers for numbers, dates and times, and for the two ends of their ranges."""

from collections.abc import Iterator
from typing import Any

from agent_reach.language.words import in_every_language
from agent_reach.planning.arguments.context import weight
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.offers import LITERAL, Offer, Scene
from agent_reach.planning.arguments.profile import Field
from agent_reach.planning.arguments.reading import Found
from agent_reach.planning.arguments.tokens import Token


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
    if "#page" in field.name_keys and score < 0.5:
        return None  # "the top 5" is no page
    if unit in specific:
        return score + 1.2
    counted = max((_counts(field, token) for token in request.after(mention.end, 2 - mention.weak)), default=0.0)
    lead = request.previous(mention.start)
    party = (
        not unit and "#people" in measures and lead is not None and lead.text in in_every_language("numbers", "party")
    )
    if mention.weak:
        # In "for one way" the numeral opens a phrase of the skill's own.
        party = party and not any(
            token.is_content
            or scene.profile.purpose.says(f"{request.folded[mention.start : mention.end]} {token.text}")
            for token in request.after(mention.end, 1)
        )
        countable = counted >= 0.7 and specific <= {"#people", "#days"}
        return score + 0.5 if countable or party else None
    if unit in measures or party:
        return score + 0.6 + 0.5 * counted
    if (
        score < 0.5
        and counted < 0.7
        and ((unit and (measures or unit != "#count")) or scene.names_another(field, mention.start))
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


def _end(scene: Scene, field: Field, mention: Mention, side: str) -> Any:
    """ "Since March" runs to today, for a skill that cannot do without an end."""
    value, today = getattr(mention, side), scene.request.today
    if value is None and mention.kind == "date" and side == "high" and field.required and not scene.profile.writes:
        return today if mention.low < today else None
    return value


def _ends(scene: Scene, field: Field, mention: Mention, score: float, guess: bool) -> Iterator[Offer]:
    """A range gives each end to the field for that end. A single value may go to any field, or to both ends."""
    paired = not mention.is_single and None not in (mention.low, mention.high)
    side = field.role if mention.is_single else field.role or scene.profile.implied_role(field)
    if side is None:
        if paired:
            return
        value, guess = mention.value, guess or not mention.is_single
    elif (value := _end(scene, field, mention, side)) is None:
        return
    elif mention.is_single:
        # One day is a whole period, unless the period is something to be booked.
        whole = mention.kind == "date" and scene.dates == 1 and not field.required and not scene.profile.writes
        side = side if whole and "#origin" not in field.name_keys else None
    else:
        score, guess = score + 0.2, False
    if mention.kind == "date":
        clock = "T23:59:59" if field.role == "high" else "T00:00:00"
        value = value.isoformat() + (clock if field.schema.get("format") == "date-time" else "")
    elif mention.kind == "number" and field.types == {"string"}:
        value = str(value)
    found = Found(value, mention.start, mention.end, mention.kind)
    if field.accepts(value):
        yield Offer(field, found, LITERAL, score, guess or mention.guess, side, paired)
    elif mention.kind == "number" and score >= 0.6 and not mention.weak and (mention.is_single or field.role):
        yield Offer(field, found, LITERAL, score - 0.3, side=side, refused=True)

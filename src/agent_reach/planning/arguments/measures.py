"""Bids for numbers, dates and times, and for the two ends of their ranges."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agent_reach.language.text import split_name
from agent_reach.language.words import any_of, in_every_language
from agent_reach.planning.arguments.bids import LITERAL, Bid, Scene
from agent_reach.planning.arguments.context import weight
from agent_reach.planning.arguments.frames import declared
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.profile import Field
from agent_reach.planning.arguments.reading import Found
from agent_reach.planning.arguments.tokens import Token

_MOST_RESULTS = 1000
"""A larger number before a noun is more likely a year or a model."""


def number_bids(scene: Scene, field: Field) -> Iterator[Bid]:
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
                    yield Bid(field, found, LITERAL, 1, side=unit)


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
    if score < 0.5 and not unit and (results := _counts_results(scene, mention)):
        if _is_limit(field):
            return score + results
        if counted < 0.7 and (field.role or specific - {"#people", "#days"}):
            return None
    if unit in measures or party:
        return score + 0.6 + 0.5 * counted
    if (
        score < 0.5
        and counted < 0.7
        and ((unit and (measures or unit != "#count")) or scene.names_another(field, mention.start))
    ):
        return None
    return score + 0.5 * counted


def _is_limit(field: Field) -> bool:
    return " ".join(split_name(field.name)) in in_every_language("numbers", "limits")


def _counts_results(scene: Scene, mention: Mention) -> float:
    """The evidence that a bare number says how many to list: much in "5 devices", little in "list 27 inch ones"."""
    request, lead = scene.request, scene.request.previous(mention.start)
    countable = mention.is_single and isinstance(mention.value, int) and 0 < mention.value <= _MOST_RESULTS
    if scene.profile.writes or not countable or (lead and lead.is_content):
        return 0
    following = request.after(mention.end, 3)
    for token in following:
        if token.is_content and token.keys & scene.profile.purpose.keys:
            return 0.8
        if not (token.keys & scene.profile.keys or token.end in request.known_ends) or "filler" in token.parts:
            break
    listing = any_of("numbers", "listing").search(request.folded, max(0, mention.start - 20), mention.start)
    return 0.25 if listing and following and following[0].is_content else 0


def _counts(field: Field, token: Token) -> float:
    """How surely a word names what a field counts. "Bedrooms" does for `number_of_beds`."""
    compound = any(len(key) > 2 and token.text.startswith(key) for key in field.name_keys)
    return max(weight(field, token), 1.0 if compound else 0.0)


def moment_bids(scene: Scene, field: Field) -> Iterator[Bid]:
    for mention in scene.of_kind(field.shape):
        if mention.value is None:
            continue
        score = scene.evidence(field, mention.start, mention.end) + 0.05 * field.required
        unit = mention.unit
        if scene.profile.writes and mention.yearless and (scene.request.today - mention.value).days > 183:
            mention = replace(mention, guess=True)  # "January 5", said in December
        if mention.leans and field.role and _is_a_filter(scene, field):
            mention = replace(mention, low=None) if mention.leans == "high" else replace(mention, high=None)
        if unit in ("month", "year") and f"#{unit}" in field.name_keys and mention.low and mention.high:
            value = mention.low.isoformat()[: 7 if unit == "month" else 4]
            if field.accepts(value):
                yield Bid(field, Found(value, mention.start, mention.end, "date"), LITERAL, score + 1)
                continue
        if field.schema.get("format") == "date-time":
            yield from _instants(scene, field, mention, score)
        elif "format" in field.schema or not field.name_keys & {"#month", "#year"}:
            yield from _ends(scene, field, mention, score, guess=False)


def _instants(scene: Scene, field: Field, day: Mention, score: float) -> Iterator[Bid]:
    for clock in scene.of_kind("time"):
        if day.is_single and clock.is_single and max(clock.start - day.end, day.start - clock.end) <= 5:
            found = Found(f"{day.low}T{clock.low}:00", min(day.start, clock.start), max(day.end, clock.end), "date")
            yield Bid(field, found, LITERAL, score, day.guess or clock.guess)
            return
    yield from _ends(scene, field, day, score, guess=field.role is None)


def _end(scene: Scene, field: Field, mention: Mention, side: str) -> Any:
    """ "Since March" runs to today, for a skill that cannot do without an end."""
    value, today = getattr(mention, side), scene.request.today
    if value is None and mention.kind == "date" and side == "high" and field.required and not scene.profile.writes:
        return today if mention.low < today else None
    return value


def _period(scene: Scene) -> list[Field]:
    return [field for field in scene.profile.fields if field.shape == "date" and field.role]


def _is_a_filter(scene: Scene, field: Field) -> bool:
    return not scene.profile.writes and "#origin" not in field.name_keys and not _is_a_stay(scene)


def _is_a_stay(scene: Scene) -> bool:
    """Whether the skill's period ends on a later day than it starts, as a night in a hotel does."""
    ends = _period(scene)
    if any(any_of("dates", "leaving").search(declared(field)) for field in ends):
        return True
    booked = scene.profile.writes or all(field.required for field in ends)
    return booked and any_of("dates", "stay").search(scene.profile.purpose.text) is not None


def _is_whole(scene: Scene, field: Field, day: Mention) -> bool:
    """Whether one day is the whole period: not that of a stay, nor where the request speaks of one end or a length."""
    if day.kind != "date" or scene.dates != 1 or "#origin" in field.name_keys or _is_a_stay(scene):
        return False
    if not field.required and not scene.profile.writes:
        return True
    whole_days = all(each.required and each.schema.get("format") != "date-time" for each in _period(scene))
    lead = scene.request.previous(day.start)
    if (scene.profile.writes and not whole_days) or (lead and lead.parts & {"origin", "target"}):
        return False
    lengths = (each for each in scene.of_kind("number") if each.unit in ("#days", "#weeks", "#month", "#year"))
    if any((each.value, each.unit) != (1, "#days") for each in lengths):
        return False
    rest = scene.request.folded[scene.span[0] : day.start], scene.request.folded[day.end : scene.span[1]]
    return not any(map(any_of("dates", "one_end").search, rest))


def _ends(scene: Scene, field: Field, mention: Mention, score: float, guess: bool) -> Iterator[Bid]:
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
        side = side if _is_whole(scene, field, mention) else None
        guess = guess or (side is not None and mention.rough and len(_period(scene)) > 1)
    else:
        score, guess = score + 0.2, False
    if mention.kind == "date":
        clock = "T23:59:59" if field.role == "high" else "T00:00:00"
        value = value.isoformat() + (clock if field.schema.get("format") == "date-time" else "")
    elif mention.kind == "number" and field.types == {"string"}:
        value = str(value)
    found = Found(value, mention.start, mention.end, mention.kind)
    if field.accepts(value):
        yield Bid(field, found, LITERAL, score, guess or mention.guess, side, paired)
    elif mention.kind == "number" and score >= 0.6 and not mention.weak and (mention.is_single or field.role):
        yield Bid(field, found, LITERAL, score - 0.3, side=side, refused=True)

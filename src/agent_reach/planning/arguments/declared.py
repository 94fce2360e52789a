"""Offers for known values, patterns, identifiers and flags."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from agent_reach.language.text import has_han
from agent_reach.planning.arguments.context import DENIALS
from agent_reach.planning.arguments.offers import DECLARED, GUESSED, LITERAL, Offer, Scene
from agent_reach.planning.arguments.profile import Field
from agent_reach.planning.arguments.reading import Found
from agent_reach.planning.arguments.tokens import is_filler


def known_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    numbers = {(mention.start, mention.end): mention for mention in scene.of_kind("number")}
    for start, end, key in scene.request.hits:
        if key in field.known and scene.holds(start, end):
            score = scene.evidence(field, start, end)
            if score >= 0.7 or not _is_everyday(scene, field, start, end, key):
                rank = LITERAL if (start, end) in numbers else DECLARED
                found = Found(field.known[key], start, end, "known value")
                yield Offer(field, found, rank, score + (rank == LITERAL), _is_of_another(scene, field, end, score))
    for (start, end), mention in numbers.items():
        if (value := field.measured.get((mention.low, mention.high, mention.unit))) is not None:
            yield Offer(field, Found(value, start, end, "known value"), LITERAL, scene.evidence(field, start, end) + 1)


def _is_of_another(scene: Scene, field: Field, end: int, score: float) -> bool:
    """Whether a choice describes something that the skill does not know, as "standard" does in "standard rules"."""
    noun = scene.request.following(end)
    if not field.closed or field.required or score >= 0.7 or noun is None or has_han(noun.text):
        return False
    is_value = any(hit.start == noun.start for hit in scene.request.hits)
    return noun.is_content and not is_value and not noun.keys & scene.profile.keys and scene.holds(*noun[:2])


def _is_everyday(scene: Scene, field: Field, start: int, end: int, key: str) -> bool:
    """Whether a known value is here only an ordinary word, like the "in" that also spells Indiana."""
    if len(key) > 1 and not is_filler(key):
        return False
    written, request = scene.request.text[start:end], scene.request
    if has_han(key):
        inside = not any(token[:2] == (start, end) for token in request.within(start, end))
        return not field.closed or inside or (len(key) == 1 and is_filler(key))
    if written != written.lower() and key != "i" and request.previous(start):
        return False
    return not (
        field.closed and len(key) > 2 and any(noun.keys & scene.profile.purpose.keys for noun in request.after(end, 1))
    )


def pattern_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    request = scene.request
    for start, end in field.pattern.find(request.folded, *scene.span) if field.pattern else ():
        written = request.text[start:end]
        if field.pattern is None or (value := field.pattern.spell(written)) is None:
            continue
        score, tokens = scene.evidence(field, start, end), request.within(start, end)
        if written.isalpha() and written.isascii() and value != written:
            # Any word of three letters fits [A-Z]{3} once case is ignored.
            plain = all(token.is_content and not token.keys & scene.profile.keys for token in tokens)
            if score < 0.8 or not plain:
                continue
        if not written.isdigit():
            yield Offer(field, Found(value, start, end, "pattern"), DECLARED, score)
        elif tokens and not scene.names_another(field, start):  # with no token, it is a piece of a date or amount
            yield Offer(field, Found(value, start, end, "pattern"), LITERAL, score + 0.5)


def id_offers(scene: Scene, field: Field) -> Iterator[Offer]:
    subject = any(field.cues[key] > 0.5 for key in field.keys & scene.profile.purpose.keys)
    for mention in scene.of_kind("code", "number", "quote"):
        start, end = mention.start, mention.end
        written = mention.value if mention.kind == "quote" else scene.request.text[start:end]
        written = unicodedata.normalize("NFKC", written)
        score = scene.evidence(field, start, end)
        digits = written.isdigit() and (score >= 0.5 or len(written) >= 4)
        hyphenated = score >= 0.9 and all(part.isdigit() for part in written.split("-"))
        if mention.kind == "number" and not (digits or hyphenated):
            continue
        if (mention.kind == "quote" and score < 0.5) or scene.names_another(field, start):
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

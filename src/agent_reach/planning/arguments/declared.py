"""Bids for known values, patterns, identifiers and flags."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from string import ascii_lowercase
from typing import Any

from agent_reach.language.text import has_han
from agent_reach.planning.arguments.bids import DECLARED, GUESSED, LITERAL, Bid, Scene
from agent_reach.planning.arguments.context import DENIALS, is_left, label_before, weight
from agent_reach.planning.arguments.profile import THINGS, Field
from agent_reach.planning.arguments.reading import Found
from agent_reach.planning.arguments.tokens import is_filler
from agent_reach.planning.moods import verb_place

_MODEL = re.compile(r"[a-z]{2,}\d{1,2}[a-z]*")
"""How products are named, as in "PS5" and "iPhone15". Ids have more digits, or one letter, or a hyphen."""


def known_bids(scene: Scene, field: Field) -> Iterator[Bid]:
    numbers = {(mention.start, mention.end): mention for mention in scene.of_kind("number")}
    for start, end, key in scene.request.hits:
        if key in field.known and scene.holds(start, end):
            if is_left(scene.request, scene.profile, field, start) or _is_a_verb(scene, start, end):
                continue
            score = scene.evidence(field, start, end)
            if score >= 0.7 or not _is_everyday(scene, field, start, end, key):
                rank = LITERAL if (start, end) in numbers else DECLARED
                found = Found(field.known[key], start, end, "known value")
                yield Bid(field, found, rank, score + (rank == LITERAL), _is_of_another(scene, field, end, score))
    for (start, end), mention in numbers.items():
        if (value := field.measured.get((mention.low, mention.high, mention.unit))) is not None:
            yield Bid(field, Found(value, start, end, "known value"), LITERAL, scene.evidence(field, start, end) + 1)


def _is_a_verb(scene: Scene, start: int, end: int) -> bool:
    """ "Open a ticket" names no state to look for. A write's choices may well be verbs."""
    following = scene.request.following(end)
    if scene.profile.writes or following is None or "article" not in following.parts:
        return False
    first = start - len(" ".join(token.text for token in scene.request.before(start, 8))) - 1
    lead = scene.request.folded[max(first, 0) : end]
    return verb_place(lead) == len(lead) - (end - start)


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


def pattern_bids(scene: Scene, field: Field) -> Iterator[Bid]:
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
            yield Bid(field, Found(value, start, end, "pattern"), DECLARED, score)
        elif tokens and not scene.names_another(field, start):  # with no token, it is a piece of a date or amount
            yield Bid(field, Found(value, start, end, "pattern"), LITERAL, score + 0.5)


def id_bids(scene: Scene, field: Field) -> Iterator[Bid]:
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
        if is_left(scene.request, scene.profile, field, start):
            continue
        unsure = mention.kind == "code" and _may_be_a_word(scene, field, start, end)
        if unsure and (
            (score < 0.25 and not subject) or (_MODEL.fullmatch(written.lower()) and _describes_a_noun(scene, end))
        ):
            continue
        value: Any = written
        if field.types and "string" not in field.types:
            if not written.isdecimal() or len(written) > 30:
                continue
            value = int(written)
        elif field.pattern:
            value = field.pattern.spell(written)
        if value is not None and field.accepts(value):
            guess = unsure or (score < 0.25 and (scene.profile.writes or (mention.kind == "number" and not subject)))
            score += 0.25 * subject + 0.05 * field.required
            yield Bid(field, Found(value, start, end, "identifier"), LITERAL, score, guess)


def _may_be_a_word(scene: Scene, field: Field, start: int, end: int) -> bool:
    """Whether a code is as likely to be a product's name, with nothing to introduce it as this id."""
    request = scene.request
    code, label = request.folded[start:end], label_before(request, start)
    letters = code[: len(code) - len(code.lstrip(ascii_lowercase))]
    if (
        len(letters) < 2
        or (label and weight(field, label))
        or any(key.startswith(letters) for key in islice(field.known, 20))
    ):
        return False
    if _MODEL.fullmatch(code):
        return True
    written = request.text[start : start + len(letters)]
    is_cased = written not in (written.lower(), written.upper())
    return code.isalnum() and (is_cased or _describes_a_noun(scene, end) or _is_spare(scene, field, start, end))


def _describes_a_noun(scene: Scene, end: int) -> bool:
    noun = scene.request.following(end)
    return noun is not None and any(weight(each, noun) >= 0.7 for each in scene.profile.fields)


def _is_spare(scene: Scene, field: Field, start: int, end: int) -> bool:
    """Whether the field would take the code only because the id that the skill is about has another."""
    about = field.name_keys & THINGS & scene.profile.purpose.keys
    return not about and scene.evidence(field, start, end) < 0.25 and sum(1 for _ in scene.of_kind("code")) > 1


def address_bids(scene: Scene, field: Field) -> Iterator[Bid]:
    for mention in scene.of_kind(field.shape):
        found = Found(mention.value, mention.start, mention.end, "pattern")
        yield Bid(field, found, DECLARED, scene.evidence(field, mention.start, mention.end))


def flag_bids(scene: Scene, field: Field) -> Iterator[Bid]:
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
        yield Bid(field, found, GUESSED, 2.0 + named, guess)

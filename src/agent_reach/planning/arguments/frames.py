"""The words around a value that change what it is given for: "via Rome", "direct or not", "from IT to Sales"."""

from dataclasses import replace

from agent_reach.language.text import split_name
from agent_reach.language.words import any_of, in_every_language
from agent_reach.planning.arguments.offers import MARKED, Offer, Scene
from agent_reach.planning.arguments.profile import PEOPLE, Field
from agent_reach.planning.arguments.reading import Found

_REACH = 40


def _framed(scene: Scene, found: Found, frame: str) -> bool:
    folded, before, after = scene.request.folded, f"{frame}_before", f"{frame}_after"
    if in_every_language("frames", after) and any_of("frames", after).match(folded, found.end):
        return True
    start = max(0, found.start - _REACH)
    return bool(in_every_language("frames", before) and any_of("frames", before).search(folded, start, found.start))


def in_frame(scene: Scene, offer: Offer) -> Offer | None:
    """The offer as its frame leaves it, or `None` where the value is not for this field, and stays unread."""
    field, found = offer.field, offer.found
    if found.how == "flag":
        return replace(offer, guess=True) if _framed(scene, found, "perhaps_either") else offer
    # "Eat outside tomorrow" excludes no day.
    if (offer.paired or found.how in ("known value", "name")) and _framed(scene, found, "outside"):
        return None
    if found.how in ("date", "time", "number"):
        return offer
    if _framed(scene, found, "stopover"):
        if not field.role and any_of("frames", "stopover_field").search(declared(field)):
            return replace(offer, score=offer.score + 1)
        if field.role and not _is_taught(scene, field, found):
            return None
    if field.role and found.how == "name" and any_of("frames", "stopover_within").search(str(found.value)):
        return replace(offer, guess=True)
    return _whole_name(scene, offer) if found.how == "known value" and field.keys & PEOPLE else offer


def declared(field: Field) -> str:
    return f"{' '.join(split_name(field.name))} {field.description.lower()}"


def _is_taught(scene: Scene, field: Field, found: Found) -> bool:
    lead = scene.request.previous(found.start)
    return lead is not None and (-1, lead.text) in field.contexts


def _whole_name(scene: Scene, offer: Offer) -> Offer:
    """A known name may be only the start of the one that is meant: "把张三丰调到研发部"."""
    for name in scene.of_kind("name"):
        if name.weak and name.start == offer.found.start and name.end > offer.found.end and not offer.field.closed:
            found = Found(name.value, name.start, name.end, "name")
            if offer.field.accepts(name.value) and scene.request.folded[name.start : name.end] not in offer.field.known:
                return replace(offer, found=found, guess=True)
    return offer


def is_either_way(scene: Scene, offer: Offer) -> bool:
    return offer.found.how == "flag" and _framed(scene, offer.found, "either")


def after_change(scene: Scene, field: Field, offers: list[Offer]) -> tuple[list[Offer], list[Offer]]:
    """A write with one field for a thing takes its new value. Gives the offers that stand, then the spent ones."""
    profile = scene.profile
    if not profile.writes or field.role or field.is_array or profile.purpose.parts & {"origin", "target"} == {"origin"}:
        return offers, []
    named = [offer for offer in offers if offer.found.how not in ("flag", "date", "time") and offer.rank != MARKED]
    old = [offer for offer in named if _framed(scene, offer.found, "old")]
    new = [offer for offer in named if offer not in old and _framed(scene, offer.found, "new")]
    moves = "target" in profile.wording.parts
    if new and (old or field.known):
        first = min(offer.found.start for offer in new)
        kept = [offer for offer in offers if offer not in old and offer.found.start >= first]
        # The old department says nothing new, but the account that money comes from does.
        return kept, old if field.closed or (moves and field.known and not field.keys & PEOPLE) else []
    doubted = [offer for offer in old if moves and field.closed and not _is_taught(scene, field, offer.found)]
    return [replace(offer, guess=True) if offer in doubted else offer for offer in offers], []

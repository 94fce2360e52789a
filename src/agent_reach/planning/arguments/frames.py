"""The words around a value that change what it is given for: "via Rome", "direct or not", "from IT to Sales"."""

from dataclasses import replace

from agent_reach.language.text import split_name
from agent_reach.language.words import any_of, in_every_language
from agent_reach.planning.arguments.bids import MARKED, Bid, Scene
from agent_reach.planning.arguments.profile import PEOPLE, Field
from agent_reach.planning.arguments.reading import Found

_REACH = 40


def _framed(scene: Scene, found: Found, frame: str) -> bool:
    folded, before, after = scene.request.folded, f"{frame}_before", f"{frame}_after"
    if in_every_language("frames", after) and any_of("frames", after).match(folded, found.end):
        return True
    start = max(0, found.start - _REACH)
    return bool(in_every_language("frames", before) and any_of("frames", before).search(folded, start, found.start))


def in_frame(scene: Scene, bid: Bid) -> Bid | None:
    """The bid as its frame leaves it, or `None` where the value is not for this field, and stays unread."""
    field, found = bid.field, bid.found
    if found.how == "flag":
        return replace(bid, guess=True) if _framed(scene, found, "perhaps_either") else bid
    # "Eat outside tomorrow" excludes no day.
    if (bid.paired or found.how in ("known value", "name")) and _framed(scene, found, "outside"):
        return None
    if found.how in ("date", "time", "number"):
        return bid
    if _framed(scene, found, "stopover"):
        if not field.role and any_of("frames", "stopover_field").search(declared(field)):
            return replace(bid, score=bid.score + 1)
        if field.role and not _is_taught(scene, field, found):
            return None
    if field.role and found.how == "name" and any_of("frames", "stopover_within").search(str(found.value)):
        return replace(bid, guess=True)
    return _whole_name(scene, bid) if found.how == "known value" and field.keys & PEOPLE else bid


def declared(field: Field) -> str:
    return f"{' '.join(split_name(field.name))} {field.description.lower()}"


def _is_taught(scene: Scene, field: Field, found: Found) -> bool:
    lead = scene.request.previous(found.start)
    return lead is not None and (-1, lead.text) in field.contexts


def _whole_name(scene: Scene, bid: Bid) -> Bid:
    """A known name may be only the start of the one that is meant: "把张三丰调到研发部"."""
    for name in scene.of_kind("name"):
        if name.weak and name.start == bid.found.start and name.end > bid.found.end and not bid.field.closed:
            found = Found(name.value, name.start, name.end, "name")
            if bid.field.accepts(name.value) and scene.request.folded[name.start : name.end] not in bid.field.known:
                return replace(bid, found=found, guess=True)
    return bid


def is_either_way(scene: Scene, bid: Bid) -> bool:
    return bid.found.how == "flag" and _framed(scene, bid.found, "either")


def after_change(scene: Scene, field: Field, bids: list[Bid]) -> tuple[list[Bid], list[Bid]]:
    """A write with one field for a thing takes its new value. Gives the bids that stand, then the spent ones."""
    profile = scene.profile
    if not profile.writes or field.role or field.is_array or profile.purpose.parts & {"origin", "target"} == {"origin"}:
        return bids, []
    named = [bid for bid in bids if bid.found.how not in ("flag", "date", "time") and bid.rank != MARKED]
    old = [bid for bid in named if _framed(scene, bid.found, "old")]
    new = [bid for bid in named if bid not in old and _framed(scene, bid.found, "new")]
    moves = "target" in profile.wording.parts
    if new and (old or field.known):
        first = min(bid.found.start for bid in new)
        kept = [bid for bid in bids if bid not in old and bid.found.start >= first]
        # The old department says nothing new, but the account that money comes from does.
        return kept, old if field.closed or (moves and field.known and not field.keys & PEOPLE) else []
    doubted = [bid for bid in old if moves and field.closed and not _is_taught(scene, field, bid.found)]
    return [replace(bid, guess=True) if bid in doubted else bid for bid in bids], []

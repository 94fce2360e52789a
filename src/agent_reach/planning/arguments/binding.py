"""Chooses among the offers, so that each part of a request goes to one argument."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from agent_reach.planning.arguments import declared, measures
from agent_reach.planning.arguments.context import are_listed, denial
from agent_reach.planning.arguments.frames import after_change, in_frame, is_either_way
from agent_reach.planning.arguments.offers import DECLARED, LITERAL, MARKED, Offer, Scene
from agent_reach.planning.arguments.profile import Field
from agent_reach.planning.arguments.reading import Cover, Found, Reading, Span
from agent_reach.planning.arguments.texts import text_offers

_LEAD = 0.2
"""How much more evidence than its rival an offer needs, to be no guess."""

_SOURCES: dict[str, Callable[[Scene, Field], Iterator[Offer]]] = {
    "pattern": declared.pattern_offers,
    "id": declared.id_offers,
    "number": measures.number_offers,
    "date": measures.moment_offers,
    "time": measures.moment_offers,
    "flag": declared.flag_offers,
    "email": declared.address_offers,
    "url": declared.address_offers,
    "text": text_offers,
}


def bind(scene: Scene) -> Reading:
    rivals: dict[Span, list[Offer]] = defaultdict(list)
    for field in scene.profile.fields:
        for offer in filter(None, (in_frame(scene, offer) for offer in _offers(scene, field))):
            rivals[offer.found.start, offer.found.end].append(offer)
    taken = _Taken(scene)
    for group in rivals.values():
        group.sort(key=lambda offer: (offer.rank, -offer.score))
    for group in sorted(rivals.values(), key=_turn):
        taken.choose(group)
    return taken.reading()


def _offers(scene: Scene, field: Field) -> Iterator[Offer]:
    if field.known:
        yield from declared.known_offers(scene, field)
    if field.shape in _SOURCES:
        yield from _SOURCES[field.shape](scene, field)


def _turn(group: list[Offer]) -> tuple[float, ...]:
    """Declared values go longest first. Then the clearest case goes first, and leaves the rest fewer options."""
    best = group[0]
    length = best.found.end - best.found.start if best.rank <= DECLARED else 0
    return best.rank, -length, -best.score, best.found.start


class _Taken:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._cover = Cover(len(scene.request.text))
        self._offers: dict[Field, list[Offer]] = defaultdict(list)
        self._doubts: set[str] = set()

    def choose(self, group: list[Offer]) -> None:
        start, end = group[0].found.start, group[0].found.end
        if self._cover.touches(start, end):
            return
        standing = {id(offer): self._standing(offer) for offer in group}
        best, *rest = sorted(group, key=lambda offer: (offer.rank, -standing[id(offer)]))
        if best.rank > LITERAL and self._offers[best.field] and not best.field.is_array and best.found.how == "text":
            return
        self._cover.add(start, end)
        chosen = [best]
        if best.side:
            partners = (each for each in rest if each.side not in (None, best.side) and each.field is not best.field)
            chosen += list(partners)[:1]
        if best.paired and (len(chosen) == 1 or (best.found.how == "number" and best.score - chosen[1].score > 1)):
            self._doubts.add(best.field.name)
        for rival in rest:
            free = not self._offers[rival.field] and all(rival.field is not offer.field for offer in chosen)
            close = rival.rank == best.rank and standing[id(best)] - standing[id(rival)] < _LEAD
            is_also_a_flag = rival.found.how == "flag" and best.found.how == "known value"
            if free and (close or is_also_a_flag) and not rival.refused:
                self._doubts.add(best.field.name)
        for offer in chosen:
            self._offers[offer.field].append(offer)

    def _standing(self, offer: Offer) -> float:
        """A field that has its value yields to one that has none, unless the new value goes on its list."""
        if not (earlier := self._offers[offer.field]):
            return offer.score
        request, last, found = self._scene.request, earlier[-1].found, offer.found
        gap = min(last.end, found.end), max(last.start, found.start)
        if request.folded[gap[0] : gap[1]].strip() and are_listed(request, offer.field, *gap):
            return offer.score + 0.5
        return offer.score - 0.5 * (not offer.field.is_array)

    def reading(self) -> Reading:
        values, others, refused = {}, {}, {}
        spans: list[Span] = []
        for field in (field for field in self._scene.profile.fields if self._offers.get(field)):
            offers, spent = after_change(self._scene, field, self._affirmed(field))
            if any(is_either_way(self._scene, offer) for offer in offers):
                offers, spent = [], offers
            spans += [(offer.found.start, offer.found.end) for offer in spent]
            if not (accepted := [offer for offer in offers if not offer.refused]):
                if offers:
                    refused[field.name] = offers[0].found
                continue
            used = accepted if field.is_array else self._one_list(field, accepted)
            distinct = list({repr(offer.found.value): offer.found for offer in reversed(used)}.values())
            distinct.sort(key=lambda found: found.start)
            spans += [(offer.found.start, offer.found.end) for offer in used]
            if any(offer.guess for offer in used):
                self._doubts.add(field.name)
            values[field.name] = _array(distinct) if field.is_array else distinct[0]
            if not field.is_array and len(distinct) > 1:
                others[field.name] = tuple(distinct[1:])
        self._doubts.update(_reversed(self._scene, values))
        return Reading(values, others, tuple(name for name in values if name in self._doubts), refused, tuple(spans))

    def _affirmed(self, field: Field) -> list[Offer]:
        """Its offers in the order of the text, without those that are negated: "not A or B" negates both."""
        request, kept = self._scene.request, []
        denied_until = None
        for offer in sorted(self._offers[field], key=lambda offer: offer.found.start):
            start, end = offer.found.start, offer.found.end
            carried = denied_until is not None and are_listed(request, field, denied_until, start)
            carried = carried and "," not in request.folded[denied_until:start]
            exempt = offer.found.how == "flag" or (
                offer.rank == MARKED and offer.found.value == request.text[start:end]
            )
            if not exempt and (carried or denial(request, field, start, end)):
                denied_until = end
            else:
                kept.append(offer)
        return kept

    def _one_list(self, field: Field, offers: list[Offer]) -> list[Offer]:
        """The best value, with those listed beside it and its repetitions. Any other stays unread."""
        lists = [[offers[0]]]
        for offer in offers[1:]:
            if are_listed(self._scene.request, field, lists[-1][-1].found.end, offer.found.start):
                lists[-1].append(offer)
            else:
                lists.append([offer])
        best = min(lists, key=lambda listed: min((offer.rank, -round(offer.score, 1)) for offer in listed))
        said = {repr(offer.found.value) for offer in best}
        return [offer for offer in offers if repr(offer.found.value) in said]


def _reversed(scene: Scene, values: dict[str, Found]) -> list[str]:
    """The two ends of a period that would end before it starts: "check in Dec 30, check out Jan 2"."""
    dates = [field for field in scene.profile.fields if field.shape == "date" and field.name in values]
    ends = {field.role: field.name for field in dates if not (field.is_array or "#origin" in field.name_keys)}
    if len(dates) != 2 or ends.keys() != {"low", "high"}:
        return []
    return list(ends.values()) if str(values[ends["high"]].value)[:10] < str(values[ends["low"]].value)[:10] else []


def _array(items: list[Found]) -> Found:
    return replace(items[0], value=[item.value for item in items], end=items[-1].end)

"""Chooses among the bids, so that each part of a request goes to one argument."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from agent_reach.planning.arguments import declared, measures
from agent_reach.planning.arguments.bids import DECLARED, LITERAL, MARKED, Bid, Scene
from agent_reach.planning.arguments.context import are_listed, denial
from agent_reach.planning.arguments.frames import after_change, in_frame, is_either_way
from agent_reach.planning.arguments.profile import Field
from agent_reach.planning.arguments.reading import Found, Reading
from agent_reach.planning.arguments.texts import text_bids
from agent_reach.planning.spans import Cover, Span

_LEAD = 0.2
"""How much more evidence than its rival a bid needs, to be no guess."""

_SOURCES: dict[str, Callable[[Scene, Field], Iterator[Bid]]] = {
    "pattern": declared.pattern_bids,
    "id": declared.id_bids,
    "number": measures.number_bids,
    "date": measures.moment_bids,
    "time": measures.moment_bids,
    "flag": declared.flag_bids,
    "email": declared.address_bids,
    "url": declared.address_bids,
    "text": text_bids,
}


def bind(scene: Scene) -> Reading:
    rivals: dict[Span, list[Bid]] = defaultdict(list)
    for field in scene.profile.fields:
        for bid in filter(None, (in_frame(scene, bid) for bid in _bids(scene, field))):
            rivals[bid.found.start, bid.found.end].append(bid)
    taken = _Taken(scene)
    for group in rivals.values():
        group.sort(key=lambda bid: (bid.rank, -bid.score))
    for group in sorted(rivals.values(), key=_turn):
        taken.choose(group)
    return taken.reading()


def _bids(scene: Scene, field: Field) -> Iterator[Bid]:
    if field.known:
        yield from declared.known_bids(scene, field)
    if field.shape in _SOURCES:
        yield from _SOURCES[field.shape](scene, field)


def _turn(group: list[Bid]) -> tuple[float, ...]:
    """Declared values go longest first. Then the clearest case goes first, and leaves the rest fewer options."""
    best = group[0]
    length = best.found.end - best.found.start if best.rank <= DECLARED else 0
    return best.rank, -length, -best.score, best.found.start


class _Taken:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._cover = Cover(len(scene.request.text))
        self._bids: dict[Field, list[Bid]] = defaultdict(list)
        self._doubts: set[str] = set()

    def choose(self, group: list[Bid]) -> None:
        start, end = group[0].found.start, group[0].found.end
        if self._cover.touches(start, end):
            return
        standing = {id(bid): self._standing(bid) for bid in group}
        best, *rest = sorted(group, key=lambda bid: (bid.rank, -standing[id(bid)]))
        if best.rank > LITERAL and self._bids[best.field] and not best.field.is_array and best.found.how == "text":
            return
        self._cover.add(start, end)
        chosen = [best]
        if best.side:
            partners = (each for each in rest if each.side not in (None, best.side) and each.field is not best.field)
            chosen += list(partners)[:1]
        if best.paired and (len(chosen) == 1 or (best.found.how == "number" and best.score - chosen[1].score > 1)):
            self._doubts.add(best.field.name)
        for rival in rest:
            free = not self._bids[rival.field] and all(rival.field is not bid.field for bid in chosen)
            close = rival.rank == best.rank and standing[id(best)] - standing[id(rival)] < _LEAD
            is_also_a_flag = rival.found.how == "flag" and best.found.how == "known value"
            if free and (close or is_also_a_flag) and not rival.refused:
                self._doubts.add(best.field.name)
        for bid in chosen:
            self._bids[bid.field].append(bid)

    def _standing(self, bid: Bid) -> float:
        """A field that has its value yields to one that has none, unless the new value goes on its list."""
        if not (earlier := self._bids[bid.field]):
            return bid.score
        request, last, found = self._scene.request, earlier[-1].found, bid.found
        gap = min(last.end, found.end), max(last.start, found.start)
        if request.folded[gap[0] : gap[1]].strip() and are_listed(request, bid.field, *gap):
            return bid.score + 0.5
        return bid.score - 0.5 * (not bid.field.is_array)

    def reading(self) -> Reading:
        values, others, refused = {}, {}, {}
        spans: list[Span] = []
        for field in (field for field in self._scene.profile.fields if self._bids.get(field)):
            bids, spent = after_change(self._scene, field, self._affirmed(field))
            if any(is_either_way(self._scene, bid) for bid in bids):
                bids, spent = [], bids
            spans += [(bid.found.start, bid.found.end) for bid in spent]
            if not (accepted := [bid for bid in bids if not bid.refused]):
                if bids:
                    refused[field.name] = bids[0].found
                continue
            used = accepted if field.is_array else self._one_list(field, accepted)
            distinct = list({repr(bid.found.value): bid.found for bid in reversed(used)}.values())
            distinct.sort(key=lambda found: found.start)
            spans += [(bid.found.start, bid.found.end) for bid in used]
            if any(bid.guess for bid in used):
                self._doubts.add(field.name)
            values[field.name] = _array(distinct) if field.is_array else distinct[0]
            if not field.is_array and len(distinct) > 1:
                others[field.name] = tuple(distinct[1:])
        self._doubts.update(_reversed(self._scene, values))
        return Reading(values, others, tuple(name for name in values if name in self._doubts), refused, tuple(spans))

    def _affirmed(self, field: Field) -> list[Bid]:
        """Its bids in the order of the text, without those that are negated: "not A or B" negates both."""
        request, kept = self._scene.request, []
        denied_until = None
        for bid in sorted(self._bids[field], key=lambda bid: bid.found.start):
            start, end = bid.found.start, bid.found.end
            carried = denied_until is not None and are_listed(request, field, denied_until, start)
            carried = carried and "," not in request.folded[denied_until:start]
            exempt = bid.found.how == "flag" or (bid.rank == MARKED and bid.found.value == request.text[start:end])
            if not exempt and (carried or denial(request, field, start, end)):
                denied_until = end
            else:
                kept.append(bid)
        return kept

    def _one_list(self, field: Field, bids: list[Bid]) -> list[Bid]:
        """The best value, with those listed beside it and its repetitions. Any other stays unread."""
        lists = [[bids[0]]]
        for bid in bids[1:]:
            if are_listed(self._scene.request, field, lists[-1][-1].found.end, bid.found.start):
                lists[-1].append(bid)
            else:
                lists.append([bid])
        best = min(lists, key=lambda listed: min((bid.rank, -round(bid.score, 1)) for bid in listed))
        said = {repr(bid.found.value) for bid in best}
        return [bid for bid in bids if repr(bid.found.value) in said]


def _reversed(scene: Scene, values: dict[str, Found]) -> list[str]:
    """The two ends of a period that would end before it starts: "check in Dec 30, check out Jan 2"."""
    dates = [field for field in scene.profile.fields if field.shape == "date" and field.name in values]
    ends = {field.role: field.name for field in dates if not (field.is_array or "#origin" in field.name_keys)}
    if len(dates) != 2 or ends.keys() != {"low", "high"}:
        return []
    return list(ends.values()) if str(values[ends["high"]].value)[:10] < str(values[ends["low"]].value)[:10] else []


def _array(items: list[Found]) -> Found:
    return replace(items[0], value=[item.value for item in items], end=items[-1].end)

"""Turns a trail into calls: each skill takes its own values from the clause, and an id from the skill before it."""

from collections.abc import Callable
from dataclasses import replace

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import fields_of
from agent_reach.planning.arguments import Found, Reading
from agent_reach.planning.calls import Call, Link, is_firm
from agent_reach.planning.shapes import required_of
from agent_reach.planning.spans import overlaps
from agent_reach.planning.terms import listed, stems
from agent_reach.planning.trails import Atlas, Hop, Trail
from agent_reach.planning.wording import Wording


class Follower:
    """Works on one clause."""

    def __init__(self, atlas: Atlas, wording: Wording, read: Callable[[Offer], Reading]) -> None:
        self._atlas, self._wording, self._read = atlas, wording, read

    def values(self, offer: Offer) -> dict[str, Found]:
        """Those that are plainly the skill's own. A name belongs to the search, and a stray number is no id."""
        fields, ids = fields_of(offer.skill.input_schema), self._atlas.entities.needs.get(offer, {})
        values = {name: found for name, found in self._read(offer).values.items() if self._owns(offer, name, found)}
        for name in required_of(offer.skill.input_schema):
            if name not in ids and (found := values.get(name) or self._wording.value_for(name, fields.get(name, {}))):
                values[name] = found
        return values

    def _owns(self, offer: Offer, name: str, found: Found) -> bool:
        names = self._wording.names
        if is_firm(found):
            return not overlaps(found, names) or any(found.start <= n.start and n.end <= found.end for n in names)
        if overlaps(found, names) or found.how in ("text", "name"):
            return False
        if entity := self._atlas.entities.needs.get(offer, {}).get(name):
            label = [term for term in self._wording.terms if term.end <= found.start][-1:]
            return any(term.stem == entity or term.text in listed("id") for term in label)
        said = name in required_of(offer.skill.input_schema) or not self._wording.worth.keys().isdisjoint(stems(name))
        return (said or found.how == "date") and name not in self._read(offer).doubts

    def call(self, trail: Trail, *, sure: bool) -> Call:
        """A trail that is not `sure` leaves its goal's arguments in doubt."""
        call = self._call(trail, 0, {})
        for index, hop in enumerate(trail.hops, 1):
            call = self._call(trail, index, {hop.into: (_link(call, hop),)})
            call = call if hop.sure else replace(call, doubts=(*call.doubts, hop.into))
        guessed = [trail.hops[-1].into] if trail.hops else list(call.arguments)
        return call if sure else replace(call, doubts=(*call.doubts, *guessed))

    def _call(self, trail: Trail, index: int, links: dict[str, tuple[Found | Link, ...]]) -> Call:
        offer = trail.offers[index]
        reading, required = self._read(offer), required_of(offer.skill.input_schema)
        needed = [f for o in trail.offers for n, f in self.values(o).items() if n in required_of(o.skill.input_schema)]
        values = {n: found for n, found in self.values(offer).items() if n in required or not overlaps(found, needed)}
        others = {name: more for name, more in reading.others.items() if values.get(name) is reading.values.get(name)}
        doubts = [name for name in reading.doubts if name in values]
        if index == 0 and trail.titles:
            query = self._atlas.queries[offer]
            values[query], *more = (title.found for title in trail.titles)
            others[query] = tuple(more)
            doubts += [query] if any(title.guess for title in trail.titles) else []
        if index < len(trail.hops) and (pinned := trail.hops[index].outlet.pinned):
            name, value = pinned
            values[name] = replace(values.get(name) or Found(None, 0, 0, "text"), value=value)
            others.pop(name, None)
        arguments = {name: (found, *others.get(name, ())) for name, found in values.items()}
        spans = [(term.start, term.end) for term in trail.read]
        spans += [(found.start, found.end) for given in arguments.values() for found in given]
        taken = [*self._wording.names, *needed]
        refused = {name: found for name, found in reading.refused.items() if not overlaps(found, taken)}
        reading = Reading(values=values, others=others, doubts=tuple(doubts), refused=refused, spans=tuple(spans))
        missing = tuple(name for name in required if name not in arguments and name not in links)
        return Call(offer, reading, {**arguments, **links}, missing, tuple(doubts))


def _link(call: Call, hop: Hop) -> Link:
    return Link(call, tuple("0" if part == "*" and not hop.each else part for part in hop.outlet.path))

"""Gives a skill its arguments: from its clause, through skills that supply them, or from other clauses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.planning.arguments import Found, Reader, Reading, Request
from agent_reach.planning.calls import Call, Link, is_firm
from agent_reach.planning.clauses import points_back
from agent_reach.planning.following import Follower
from agent_reach.planning.moods import lookups
from agent_reach.planning.shapes import is_id, required_of, takes
from agent_reach.planning.spans import Span, overlaps, touches
from agent_reach.planning.supply import Source, Supply, cannot_be_typed
from agent_reach.planning.terms import listed
from agent_reach.planning.trails import Scout
from agent_reach.planning.wording import Wording, picks

_LONGEST_CHAIN = 4
_MOST_SUPPLIERS = 200
"""Tried for one clause, however many skills share a field's name."""


class Chainer:
    """Works on one request, a clause at a time."""

    def __init__(self, request: Request, reader: Reader, supply: Supply) -> None:
        self._request = request
        self._reader = reader
        self._supply = supply
        self._readings: dict[tuple[Offer, Span], Reading] = {}
        self._budget = 0
        self._trails: dict[tuple[Offer, Span], Call] = {}

    def read(self, offer: Offer, span: Span) -> Reading:
        if (offer, span) not in self._readings:
            self._readings[offer, span] = self._reader.read(self._request, offer.skill, span)
        return self._readings[offer, span]

    def call(self, offer: Offer, span: Span, earlier: Sequence[Call] = (), others: Sequence[Span] = ()) -> Call:
        """`earlier` are the calls for the clauses before this one, and `others` the other clauses, nearest first."""
        self._budget = _MOST_SUPPLIERS
        call = self._trails.get((offer, span)) or self._from_clause(offer, span, (), ())
        leans = not call.arguments or points_back(self._request.text[slice(*span)])
        arguments, doubts = dict(call.arguments), list(call.doubts)
        for name, wanted in _inputs(offer).items():
            if name in arguments or not (name in call.missing or leans or cannot_be_typed(wanted)):
                continue
            values = self._inherited(offer, name, wanted, earlier)
            if any(isinstance(value, Link) and value.is_many for value in values) and offer.skill.effect != "read":
                continue
            if values:
                arguments[name] = values
            elif name in call.missing or not arguments:
                lenders = (self._from_clause(offer, other, (), ()) for other in others)
                if lender := next((lender for lender in lenders if name in lender.arguments), None):
                    arguments[name] = lender.arguments[name]
                    doubts += [name] if name in lender.doubts else []
        missing = tuple(name for name in call.missing if name not in arguments)
        return self._with_records(replace(call, arguments=arguments, missing=missing, doubts=tuple(doubts)), span)

    def is_linked(self, offer: Offer) -> bool:
        """Whether the skill takes or gives an id, in a registry where lists hold some."""
        return offer in self._supply.atlas.words

    def is_unnamed(self, offer: Offer, span: Span) -> bool:
        """Whether the clause has a known value that the skill leaves, and no word for what the skill is about."""
        hits = [hit for hit in self._request.hits if span[0] <= hit.start and hit.end <= span[1]]
        if not hits or offer.skill.input_schema is None:
            return False
        hit = max(hits, key=lambda hit: hit.end - hit.start)
        if overlaps(hit, self.call(offer, span).found()):
            return False
        around = ((span[0], hit.start), (hit.end, span[1]))
        return not any(self._reader.subjects(self._request, offer.skill, each) for each in around)

    def beyond(self, offer: Offer, span: Span) -> list[Offer]:
        """The reads that this skill's output would feed, and that the clause names in a word foreign to this skill."""
        takers = dict.fromkeys(islice(self._supply.takers(offer), _MOST_SUPPLIERS))
        return [taker for taker in takers if not taker.writes and self._is_named_beyond(offer, taker, span)]

    def _is_named_beyond(self, offer: Offer, taker: Offer, span: Span) -> bool:
        words = self._reader.topic_beyond(self._request, offer.skill, taker.skill, span)
        said = {word: self._request.folded[slice(*word)] for word in words}
        telling = [word for word, text in said.items() if not lookups(text) and text not in listed("searching")]
        if not telling:
            return False
        call = self.call(taker, span)
        values = [(found.start, found.end) for found in call.found()]
        is_fed = not call.missing and any(each.offer is offer for each in call.chain())
        return is_fed and not all(touches(word, values) for word in telling)

    def leads_on(self, offer: Offer, span: Span) -> bool:
        """Whether the skill lists things with ids, and the clause may pick among them: "each", "the first"."""
        return self._supply.atlas.gives_a_list(offer) and picks(self._request, span)

    def survey(self, span: Span, odds: Mapping[Offer, float]) -> tuple[Scout, Follower] | None:
        """`None` when none of these skills is linked."""
        atlas = self._supply.atlas
        if not any(map(self.is_linked, odds)):
            return None
        wording = Wording(self._request, span, atlas.entities.kinds, atlas.by_word)
        follower = Follower(atlas, wording, lambda offer: self.read(offer, span))
        return Scout(atlas, wording, odds, follower.values), follower

    def adopt(self, call: Call, span: Span) -> None:
        """From now on this is how the clause calls that skill, and how the skills of the chain read the clause."""
        self._trails[call.offer, span] = call
        self._readings |= {(each.offer, span): each.reading for each in call.chain()}

    def _from_clause(self, offer: Offer, span: Span, above: tuple[Offer, ...], taken: tuple[Found, ...]) -> Call:
        reading = self._read_beside(offer, span, taken)
        arguments: dict[str, tuple[Found | Link, ...]] = {
            name: (found, *reading.others.get(name, ()))
            for name, found in reading.values.items()
            if not overlaps(found, taken)
        }
        required = required_of(offer.skill.input_schema)
        for name, wanted in sorted(_inputs(offer).items(), key=lambda item: item[0] not in required):
            own = arguments.get(name, ())
            if own and is_firm(reading.values[name]) and name not in reading.doubts:
                continue
            # A word that only its position marks as this argument yields to a supplier that knows the word.
            guessed = {other for other in reading.doubts if name in required and reading.values[other].how == "text"}
            rest = {other: values for other, values in arguments.items() if other != name and other not in guessed}
            spent = (*taken, *Call(offer, reading, rest).found())
            link = self._best_supplier(name, wanted, span, (*above, offer), spent)
            # Nor does a search for loose words fill an optional argument, such as the `page` that its reply repeats.
            named = link and (name in required or any(found.how != "text" for found in link.call.found()))
            echoed = link and name not in required and name in _inputs(link.call.offer) and not is_id(name)
            if link and named and not echoed and (not own or any(map(is_firm, link.call.found()))):
                arguments[name] = (link,)
        typed = {name for name, values in arguments.items() if isinstance(values[0], Found)}
        missing = tuple(name for name in required if name not in arguments)
        return Call(offer, reading, arguments, missing, tuple(name for name in reading.doubts if name in typed))

    def _read_beside(self, offer: Offer, span: Span, taken: tuple[Found, ...]) -> Reading:
        """A quotation that is the goal's own text must not hide, from a supplier, the known value beside it."""
        reading = self.read(offer, span)
        for text in taken:
            if text.how == "text" and overlaps(text, list(reading.values.values())):
                for side in ((span[0], text.start), (text.end, span[1])):
                    beside = self.read(offer, side)
                    if beside.values and all(map(is_firm, beside.values.values())):
                        return beside
        return reading

    def _best_supplier(
        self, name: str, wanted: Schema, span: Span, above: tuple[Offer, ...], taken: tuple[Found, ...]
    ) -> Link | None:
        """A complete chain that starts from a value in the clause: nothing is looked up on a hunch."""
        links = []
        for source in self._usable(name, wanted, above):
            if self._budget <= 0:
                break
            self._budget -= 1
            call = self._from_clause(source.offer, span, above, taken)
            if not call.missing and not call.reading.refused and call.found():
                links.append(Link(call, source.path))
        return min(links, key=_cost, default=None)

    def _usable(self, name: str, wanted: Schema, above: tuple[Offer, ...]) -> Iterator[Source]:
        if len(above) < _LONGEST_CHAIN:
            for source in self._supply.sources(name, wanted):
                required = required_of(source.offer.skill.input_schema)
                if not source.offer.writes and source.offer not in above and name not in required:
                    yield source

    def _inherited(self, offer: Offer, name: str, wanted: Schema, earlier: Sequence[Call]) -> tuple[Found | Link, ...]:
        """What the nearest earlier clause was given, or gives, for this argument."""
        sources, ids = self._supply.sources(name, wanted), self._supply.atlas.entities.needs
        for call in (call for goal in reversed(earlier) for call in reversed(goal.chain())):
            if source := next((source for source in sources if source.offer is call.offer), None):
                given = call.arguments.get(name, ())
                if not given or cannot_be_typed(wanted):
                    return (Link(call, source.path),)
            values = call.arguments.get(name, ())
            # An album's `id` is not a track's.
            kinds = {ids[o][name] for o in (offer, call.offer) if self.is_linked(o) and name in ids.get(o, {})}
            if values and len(kinds) < 2 and all(takes(offer, name, v.value) for v in values if isinstance(v, Found)):
                return values
        return ()

    def _with_records(self, call: Call, span: Span, above: tuple[Offer, ...] = ()) -> Call:
        """Ask for what a person can give: not a sum's rows, but the customer whose orders they are."""
        above, arguments = (*above, call.offer), dict(call.arguments)
        for name in call.missing:
            wanted = _inputs(call.offer).get(name, {})
            sources = list(self._usable(name, wanted, above)) if cannot_be_typed(wanted) else []
            if sources:
                supplier = self._with_records(self._from_clause(sources[0].offer, span, above, ()), span, above)
                guessed = len(sources) > 1 and not supplier.missing
                arguments[name] = (Link(supplier, sources[0].path),)
                call = replace(call, doubts=(*call.doubts, name)) if guessed else call
        return replace(call, arguments=arguments, missing=tuple(n for n in call.missing if n not in arguments))


def _inputs(offer: Offer) -> dict[str, Schema]:
    return fields_of(offer.skill.input_schema)


def _cost(link: Link) -> tuple[bool, int, int]:
    """Prefer the chain that is sure of its values, then the one that reads more of the clause, then the shorter."""
    calls, found = link.call.chain(), link.call.found()
    guesses = any(call.doubts for call in calls) or not any(map(is_firm, found))
    return guesses, -sum(value.end - value.start for value in found), len(calls)

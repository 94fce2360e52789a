"""Finds the way from what a clause names to what it asks for, through skills that give lists of records.

A trail is worth the words of the clause that its skills account for, less a price for each step and for each word
of a skill's name that the clause does not say.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from heapq import nlargest

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import fields_of
from agent_reach.planning.entities import Entities, Outlet, query_of
from agent_reach.planning.shapes import fits, required_of
from agent_reach.planning.terms import Term, listed, stem, stems
from agent_reach.planning.titles import Title
from agent_reach.planning.vocabulary import (
    DESCRIBED,
    NESTED,
    PERSON,
    Weights,
    is_person,
    outlet_words,
    strongest,
    vocabulary_of,
)
from agent_reach.planning.wording import Wording

_MOST_HOPS = 3
_BEAM = 12
_MOST_SKILLS = 60
"""Considered for one clause: those that share the most words with it."""

# Prices and rewards, where a word of a skill's name is worth 1.
_STEP = 0.3
_DETOUR = 0.1
_UNSAID = 0.25
_ASIDE = 0.3
_MISSING = 0.5
_CIRCLE = 0.6
_VALUE = 0.5
_NAME = 1.5
_KIND = 0.8
_HEAD = 0.5
_ROUTER = 0.4
_LEAD = 0.3


@dataclass(frozen=True)
class Hop:
    outlet: Outlet
    into: str
    """The argument of the next skill that takes the id."""
    each: bool = False
    marked: bool = False
    """The clause says which of the list it means: each, the first or the latest."""
    sure: bool = True
    """False when nothing in the clause says that the first of the list is the one meant."""


@dataclass(frozen=True)
class Trail:
    hops: tuple[Hop, ...]
    goal: Offer
    titles: tuple[Title, ...]
    """What its first skill searches for."""
    score: float
    read: tuple[Term, ...]
    unexplained: tuple[Term, ...]

    @property
    def offers(self) -> tuple[Offer, ...]:
        return (*(hop.outlet.offer for hop in self.hops), self.goal)

    @property
    def course(self) -> tuple[object, ...]:
        """Its skills, and the part of each reply that it goes through."""
        return (*self.offers, *(hop.outlet.path[:1] for hop in self.hops))


def is_clear(trails: Sequence[Trail]) -> bool:
    """Whether the best of these leads every other course by enough to be more than a guess."""
    best = trails[0]
    rivals = (trail for trail in trails if trail.course != best.course and not _pads(trail, best))
    return all(best.score - rival.score >= (_LEAD if rival.unexplained else 2 * _LEAD) for rival in rivals)


def _pads(trail: Trail, best: Trail) -> bool:
    """It does all that the best does, and its further steps account for no more words."""
    return set(trail.offers) > set(best.offers) and set(trail.read) <= set(best.read)


class Atlas:
    """The skills that take or give ids, by their words. It is empty where no list holds an id."""

    def __init__(self, offers: Sequence[Offer]) -> None:
        self.entities = entities = Entities(offers)
        lists = any("*" in outlet.path for outlets in entities.outlets.values() for outlet in outlets)
        linked = [offer for offer in offers if lists and (offer in entities.needs or offer in entities.given)]
        self.words = {offer: vocabulary_of(offer, entities.given.get(offer, ())) for offer in linked}
        self.queries = {offer: name for offer in linked if offer in entities.given and (name := query_of(offer))}
        self.outlets = {outlet: outlet_words(outlet) for offer in linked for outlet in entities.given.get(offer, ())}
        telling = (words.name - words.inputs for words in self.words.values())
        self.named = {word for words in telling if len(words) == 1 for word in words}
        """The words that name a skill on their own."""
        self.by_word: dict[str, list[Offer]] = {}
        for offer, vocabulary in self.words.items():
            for word in vocabulary.reply:
                self.by_word.setdefault(word, []).append(offer)

    def gives_a_list(self, offer: Offer) -> bool:
        return any("*" in outlet.path for outlet in self.entities.given.get(offer, ()))


@dataclass(frozen=True)
class _Way:
    """A trail so far."""

    hops: tuple[Hop, ...] = ()
    titles: tuple[Title, ...] = ()
    said: Weights = field(default_factory=dict)
    marks: tuple[Term, ...] = ()
    bonus: float = 0


class Scout:
    """Works on one clause."""

    def __init__(
        self, atlas: Atlas, wording: Wording, odds: Mapping[Offer, float], given: Callable[[Offer], Collection[str]]
    ) -> None:
        """`odds` are the router's, and `given` tells which arguments of a skill the clause has a value for."""
        self._atlas, self._entities, self._wording, self._odds = atlas, atlas.entities, wording, odds
        self._given = cache(given)
        self._ways: dict[tuple[str, int], list[_Way]] = {}
        shared: dict[Offer, float] = defaultdict(float, {o: odds[o] for o in odds if o in atlas.words})
        for word in wording.worth:
            for offer in (offers := atlas.by_word.get(word, ())):
                shared[offer] += atlas.words[offer].reply[word] / len(offers)
        self._skills = dict.fromkeys(nlargest(_MOST_SKILLS, shared, key=shared.__getitem__))

    def trails(self, goal: Offer | None = None) -> list[Trail]:
        """Best first, to this goal or to any that reads."""
        goals = [offer for offer in self._skills if (offer is goal if goal else not offer.writes)]
        return sorted((trail for each in goals for trail in self._to(each)), key=lambda trail: -trail.score)

    def beyond(self, offer: Offer) -> list[Trail]:
        """Those that go on from this skill's list to another skill, which the clause also names."""
        fresh = self._wording.worth.keys() - self._atlas.words[offer].reply.keys()
        # A skill that the router did not think of needs a word that this one's examples do without.
        unheard = fresh.difference(*(stems(example.text) for example in offer.skill.examples))
        goals = [
            g for g in self._skills if (fresh if g in self._odds else unheard) & self._atlas.words[g].purpose.keys()
        ]
        trails = (trail for goal in goals if not goal.writes for trail in self.trails(goal))
        onward = (trail for trail in trails if any(hop.marked and hop.outlet.offer is offer for hop in trail.hops))
        return sorted(onward, key=lambda trail: -trail.score)

    def _to(self, goal: Offer) -> Iterator[Trail]:
        wording, words = self._wording, self._atlas.words[goal]
        # In "the address of the venue that...", a reply that merely lists venues stops a step short.
        passing = {*self._entities.kinds, PERSON} - words.name - {wording.head}
        reply = {w: weight * (NESTED if w in passing else 1) for w, weight in wording.heard(words.reply).items()}
        for way in self._into(goal, _MOST_HOPS, None):
            if way.titles and not way.hops:  # "films" in the plural are not what one name stands for
                reply = {word: weight for word, weight in reply.items() if not self._are_several(word)}
            said = strongest(way.said, reply)
            score = self._value(replace(way, said=said))
            score += _HEAD * reply.get(wording.head, 0) + _ROUTER * self._odds.get(goal, 0)
            marks = (*way.marks, *wording.marks("most", dict.fromkeys(words.name, 1)))
            read = (*marks, *(term for term in wording.terms if said.get(term.stem, 0) >= DESCRIBED))
            telling = (t for t in wording.terms if wording.worth.get(t.stem) == 1 or t.stem in self._atlas.named)
            rest = (term for term in telling if term not in read or wording.is_guessed(term))
            yield Trail(way.hops, goal, way.titles, score, read, tuple(t for t in rest if not wording.is_ordinal(t)))

    def _into(self, offer: Offer, hops: int, outlet: Outlet | None) -> Iterator[_Way]:
        """The ways to call a skill."""
        needs, query = self._entities.needs.get(offer, {}), self._atlas.queries.get(offer)
        given, required = self._given(offer), required_of(offer.skill.input_schema)
        pinned = outlet.pinned[0] if outlet and outlet.pinned else None
        lacking = [name for name in required if name not in given and name != pinned]
        wanted = next((name for name in lacking if name in needs), None)
        choices = {each.pinned[0] for each in self._entities.given.get(offer, ()) if each.pinned}
        words = self._atlas.words[offer]
        implied = {outlet.entity if outlet else "", *map(stem, listed("searching"))}
        unsaid = words.name - words.inputs - self._wording.worth.keys() - implied
        price = _STEP + _UNSAID * len(unsaid) + _MISSING * sum(name not in (wanted, query) for name in lacking)
        price -= _VALUE * sum(name in given and name not in choices for name in required)
        if wanted:
            takes = fields_of(offer.skill.input_schema).get(wanted, {})
            for way in self._giving(needs[wanted], hops) if hops else ():
                if offer.skill.effect != "read" and any(hop.each for hop in way.hops):
                    continue
                *earlier, last = way.hops
                if all(hop.outlet.offer is not offer for hop in way.hops) and fits(last.outlet.field, takes):
                    yield replace(way, hops=(*earlier, replace(last, into=wanted)), bonus=way.bonus - price)
        elif needs or query in given:
            yield _Way(bonus=_NAME - price)
        elif query and self._wording.titles:
            every = self._entities.given[offer]
            outlets = (
                [outlet] if outlet else [o for o in every if o.pinned and o.entity in self._wording.worth] or every
            )
            yield max((self._searched(each.entity, price) for each in outlets), key=lambda way: way.bonus)
        elif (
            query not in lacking
            and (words.name - words.inputs - implied - self._entities.kinds) & self._wording.worth.keys()
        ):
            # A list that takes no name is fetched only because the clause says which list.
            foreign = outlet is not None and outlet.entity not in self._wording.worth
            yield _Way(bonus=-price - _KIND * (foreign + bool(self._wording.titles)))

    def _searched(self, entity: str, price: float) -> _Way:
        def fit(title: Title) -> float:
            if title.kind:
                return _KIND if title.kind == entity else -_KIND
            if title.personal:
                return _KIND if is_person(entity) else -_KIND
            if not is_person(entity):
                return 0
            return -_KIND if title.personal is False else _DETOUR * (len(str(title.found.value).split()) == 2)

        titles = self._wording.titles
        best = max(map(fit, titles))
        return _Way(titles=tuple(title for title in titles if fit(title) == best), bonus=_NAME + best - price)

    def _giving(self, entity: str, hops: int) -> list[_Way]:
        if (entity, hops) not in self._ways:
            outlets = self._entities.outlets.get(entity, ())
            near = (o for o in outlets if o.offer in self._skills or o.offer in self._atlas.queries)
            ways = (way for outlet in near for way in self._through(outlet, hops))
            self._ways[entity, hops] = nlargest(_BEAM, ways, key=self._value)
        return self._ways[entity, hops]

    def _through(self, outlet: Outlet, hops: int) -> Iterator[_Way]:
        wording, words = self._wording, self._atlas.words[outlet.offer]
        takes = self._entities.needs.get(outlet.offer, {}).values()
        own = wording.heard(self._atlas.outlets[outlet])
        heard = strongest(own, wording.heard(words.purpose))
        is_list, several = "*" in outlet.path, wording.is_plural(outlet.entity)
        each = wording.marks("each", heard) if is_list else []
        # The first order is not the head of a list that has the newest first.
        first = wording.marks("newest", heard) if listed("newest") & words.name else wording.marks("first", own)
        first += wording.marks("most", dict.fromkeys(words.name, 1))
        price = _DETOUR * (len(outlet.path) > 3) + _DETOUR * (not outlet.is_own) + _CIRCLE * (outlet.entity in takes)
        price += _ASIDE * (bool(takes) and not words.focused)
        for way in self._into(outlet.offer, hops - 1, outlet):
            searched = not takes and outlet.offer in self._atlas.queries
            pointed = each or first or heard.keys() - way.said.keys() - {outlet.entity} or (way.titles and own)
            if (is_list and takes and not pointed) or (each and any(hop.each for hop in way.hops)):
                continue
            # "Films" in the plural are not what one name stands for.
            said = {w: weight for w, weight in heard.items() if not (searched and several and not each) or w not in own}
            sure = not is_list or bool(each) or searched or (not several and (not takes or bool(first)))
            hop = Hop(outlet, "", bool(each), bool(each or first), sure)
            marks = (*way.marks, *each, *first)
            yield _Way((*way.hops, hop), way.titles, strongest(way.said, said), marks, way.bonus - price)

    def _are_several(self, word: str) -> bool:
        searches = not self._wording.worth.keys().isdisjoint(map(stem, listed("searching")))
        return word in self._entities.kinds and self._wording.is_plural(word) and not searches

    def _value(self, way: _Way) -> float:
        return way.bonus + sum(weight * self._wording.worth[word] for word, weight in way.said.items())

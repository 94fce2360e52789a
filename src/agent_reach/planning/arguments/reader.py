"""Reads requests against one set of skills."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import islice

from agent_reach.contracts.skill import Skill
from agent_reach.planning.arguments.bids import Scene
from agent_reach.planning.arguments.binding import bind
from agent_reach.planning.arguments.context import denial
from agent_reach.planning.arguments.currencies import with_currency
from agent_reach.planning.arguments.finder import Finder, longest
from agent_reach.planning.arguments.patterns import compiled
from agent_reach.planning.arguments.profile import Field, Profile
from agent_reach.planning.arguments.reading import Found, Phrase, Reading
from agent_reach.planning.arguments.request import Request, scan
from agent_reach.planning.arguments.tokens import is_filler, keys_of
from agent_reach.planning.arguments.unread import find_unread
from agent_reach.planning.per_skill import per_skill
from agent_reach.planning.spans import Cover, Span, touches

_RIVALS = 16
"""How many codes are tried against how many other skills' patterns, so that the cost has a limit."""

_profile = per_skill(Profile)


@lru_cache(maxsize=1)
def _finder(known: frozenset[str]) -> Finder:
    """Most changes to a registry leave its known values as they were."""
    return Finder(known)


class Reader:
    """Build one for each state of the registry. Its methods block, do no I/O, and may be called from any thread."""

    def __init__(self, skills: Sequence[Skill], taught: Mapping[int, Skill] | None = None) -> None:
        """`taught` gives, by a skill's id, the same skill with further examples."""
        self._taught = taught or {}
        known: set[str] = set()
        self._choices: dict[str, set[str]] = defaultdict(set)
        self._states: set[str] = set()
        self._patterns: dict[str, list[str]] = defaultdict(list)
        for field in (field for skill in skills for field in self._profile(skill).fields):
            known.update(field.known)
            if field.coded:
                self._states.update(field.known)
                self._choices[field.name].update(field.known)
            source, listed = field.schema.get("pattern"), self._patterns[field.name]
            if isinstance(source, str) and source not in listed and len(listed) < _RIVALS:
                listed.append(source)
        self._known = _finder(frozenset(known))

    def scan(self, text: str, now: datetime) -> Request:
        """The work that is the same for every skill. `now` is in the project's time zone."""
        return scan(text, now, self._known)

    def read(self, request: Request, skill: Skill, span: Span | None = None) -> Reading:
        """The skill's arguments in the whole request, or in one clause of it."""
        start, end = span or (0, len(request.text))
        mentions = [mention for mention in request.mentions if start <= mention.start and mention.end <= end]
        scene = Scene(request, self._profile(skill), (start, end), mentions)
        reading = with_currency(scene, bind(scene))
        used = Cover(len(request.text), reading.spans)
        refused = {
            field.name: found
            for field in scene.profile.fields
            if field.name not in reading.values and (field.closed or field.pattern)
            for found in self._meant_for_another(scene, field)
            if not used.touches(found.start, found.end) and not denial(request, field, found.start, found.end)
        }
        return replace(reading, refused=refused | reading.refused) if refused else reading

    def unread(
        self,
        request: Request,
        readings: Sequence[tuple[Skill, Reading]],
        span: Span | None = None,
        stories: Sequence[Span] = (),
    ) -> tuple[Phrase, ...]:
        """The meaningful words that none of these skills read or accounts for. `stories` tell what has happened."""
        profiles = [(self._profile(skill), reading) for skill, reading in readings]
        return find_unread(request, profiles, span or (0, len(request.text)), self._states, stories)

    def subjects(self, request: Request, skill: Skill, span: Span) -> frozenset[str]:
        """The meanings that a stretch of the request shares with the skill's name and description."""
        return keys_of(request.within(*span)) & self._profile(skill).purpose.keys

    def topic_beyond(self, request: Request, skill: Skill, other: Skill, span: Span) -> list[Span]:
        """The words that name `other`'s topic, and that the skill itself never uses."""
        own, topic = self._profile(skill).keys, self._profile(other).topic
        words = (token for token in request.within(*span) if token.is_content and token.keys & topic)
        return [word[:2] for word in words if not word.keys & own]

    def says_more(self, request: Request, skill: Skill, reading: Reading, span: Span) -> bool:
        """Whether a stretch of the request has a word that is neither a value read nor the name of its field."""
        labels = frozenset().union(
            *(field.keys for field in self._profile(skill).fields if field.name in reading.values)
        )
        words = (
            token
            for token in request.within(*span)
            if token.is_content and len(token.text) > 1 and not token.keys & labels
        )
        return not all(touches(word[:2], reading.spans) for word in words)

    def names_fields(self, request: Request, skill: Skill, span: Span) -> bool:
        """Whether a stretch of the request says nothing but the names of some of the skill's arguments."""
        fields, words = (
            self._profile(skill).fields,
            [each for each in request.within(*span) if "filler" not in each.parts],
        )
        return bool(words) and all(any(word.keys & field.keys for field in fields) for word in words)

    def _meant_for_another(self, scene: Scene, field: Field) -> Iterator[Found]:
        """Values that an argument of the same name takes in another skill, and this one does not."""
        request = scene.request
        if field.closed and request.hits:
            for start, end, key in longest(request.hits, len(request.text)):
                foreign = key in self._choices.get(field.name, ()) and key not in field.known
                plain = len(key) > 1 and not is_filler(key) and scene.holds(start, end)
                if foreign and plain and not scene.profile.wording.says(key):
                    yield Found(request.text[start:end], start, end, "known value")
        elif field.shape == "pattern" and field.pattern:
            for mention in islice(scene.of_kind("code", "number"), _RIVALS):
                start, end, written = mention.start, mention.end, request.text[mention.start : mention.end]
                plain = mention.kind == "code" or scene.evidence(field, start, end) >= 0.7
                if plain and len(self._patterns.get(field.name, ())) > 1 and not field.pattern.spell(written):
                    rivals = map(compiled, self._patterns.get(field.name, ()))
                    spellings = (rival.spell(written) for rival in rivals if rival and not rival.is_loose)
                    if value := next(filter(None, spellings), None):
                        yield Found(value, start, end, "pattern")

    def _profile(self, skill: Skill) -> Profile:
        return _profile(self._taught.get(id(skill), skill))

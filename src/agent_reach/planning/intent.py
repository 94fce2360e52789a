"""Whether a clause wants what its skill does. The router knows a topic, and not who asks what of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import fields_of
from agent_reach.language.words import in_every_language
from agent_reach.planning.arguments import Reader, Request
from agent_reach.planning.calls import Call
from agent_reach.planning.chaining import Chainer
from agent_reach.planning.clauses import Piece
from agent_reach.planning.goals import Clause
from agent_reach.planning.habits import habits_of
from agent_reach.planning.moods import (
    GENERAL,
    Mood,
    asks_how,
    conditions,
    is_reported,
    is_story,
    is_wish,
    lookups,
    meanings_of,
    mood_of,
    names_an_action,
    narrows,
    orders,
    seeks,
)
from agent_reach.planning.shapes import required_of
from agent_reach.planning.spans import Span, blanked, overlaps
from agent_reach.planning.warrants import Deed, Warrant
from agent_reach.registry.effects import only_tells
from agent_reach.routing.decision import LEAD

_NEAR = 0.02
"""A write that is this likely, against the best skill, is about the same thing, and the verb decides."""
_TWINS = LEAD**2
"""The lead that is needed between a read and a write that take the same values, where no verb decides."""


class Intent:
    """Works on one request."""

    def __init__(self, request: Request, parts: Sequence[Piece], reader: Reader, chainer: Chainer) -> None:
        self._request, self._parts, self._reader, self._chainer = request, parts, reader, chainer
        # The "if" of a title or of a quoted message is not the request's.
        spoken = list(blanked(request.folded, request.protected, "0"))
        # A capital makes the verb of "Move Bob Stone" look like a part of the name.
        for name in (each for each in request.mentions if each.kind == "name" and not request.previous(each.start)):
            verb, _, rest = request.folded[name.start : name.end].partition(" ")
            if rest and orders(verb) and (name.start, name.end) in request.protected:
                spoken[name.start : name.start + len(verb) + 1] = f"{verb} "
        self._spoken = "".join(spoken)
        self._warrants: dict[tuple[Offer, Span], Warrant] = {}

    def mood(self, span: Span) -> Mood:
        return mood_of(self._spoken[slice(*span)])

    def is_wish(self, span: Span) -> bool:
        return is_wish(self._spoken[slice(*span)])

    def seeks(self, span: Span) -> bool:
        return seeks(self._spoken[slice(*span)])

    def changes(self, span: Span) -> bool:
        return bool(orders(self._spoken[slice(*span)]))

    def looks(self, span: Span) -> bool:
        return bool(lookups(self._spoken[slice(*span)]))

    def checked(self, clause: Clause) -> Clause:
        """The clause with no write that it only asks about or forbids, and with the write that its verb orders."""
        routing, span = clause.routing, clause.span
        if not routing.candidates:
            return clause
        best = routing.candidates[0]
        if routing.verdict == "routed" and self._is_wanted(best.offer, span) and not self._undone(best.offer, span):
            return replace(clause, routing=replace(routing, verdict="ambiguous")) if self._is_open(clause) else clause
        kept = [one for one in routing.candidates if self._is_wanted(one.offer, span)]
        tied = [one for one in kept if LEAD * one.probability > best.probability]
        if any(one.offer.writes and one not in kept for one in routing.candidates[:2]):
            tied = [one for one in tied if self._is_relevant(one.offer, span)]
        verdict, chosen = routing.verdict if tied else "no_route", []
        if routing.verdict != "no_route":
            near = (one for one in kept if one.offer.writes and one.probability >= _NEAR * best.probability)
            chosen = [one for one in near if self._orders(one.offer, span)] or tied
            # A skill that does not make the change is no use as a choice. If none does, the reply names the verb.
            if len(chosen) > 1:
                chosen = [one for one in chosen if not self._undone(one.offer, span)] or chosen[:1]
        # A tie with a skill that the settings hide from the list is still a tie.
        if len(chosen) == 1 and (len(tied) > 1 or chosen != [best]):
            verdict, kept = "routed", [*chosen, *(one for one in kept if one is not chosen[0])]
        dropped = (*routing.dropped, *(one.offer for one in routing.candidates if one not in kept))
        return replace(clause, routing=replace(routing, verdict=verdict, candidates=tuple(kept), dropped=dropped))

    def _is_relevant(self, offer: Offer, span: Span) -> bool:
        """Not so a skill that has no word in the clause, and none of the values that it gives."""
        call = self._chainer.call(offer, span)
        has_values = any(span[0] <= start < span[1] for start, _ in self._request.protected)
        if call.found() or not (call.missing and has_values):
            return True
        return bool(self._reader.subjects(self._request, offer.skill, span))

    def _is_open(self, clause: Clause) -> bool:
        """Whether it may mean either to look for a thing or to get it, as "I need a room" does."""
        best, *rest = clause.routing.candidates
        if not rest or rest[0].offer.writes == best.offer.writes:
            return False
        ours, theirs, span = best.offer, rest[0].offer, clause.span
        if best.probability >= _TWINS * rest[0].probability and not (ours.writes and self.seeks(span)):
            return False
        if not (fields_of(ours.skill.input_schema).keys() & fields_of(theirs.skill.input_schema).keys()):
            return False
        if not self._is_wanted(theirs, span) or self.changes(span):
            return False
        return all(
            overlaps(found, self._chainer.call(theirs, span).found())
            for found in self._chainer.call(ours, span).found()
        )

    def calls_off(self, offer: Offer, span: Span) -> bool:
        """Whether the piece forbids the very thing that the skill does."""
        piece = self._spoken[slice(*span)]
        return mood_of(piece) == "prohibition" and not narrows(piece) and self._names(offer, span, piece)

    def unmet(self, offer: Offer, span: Span) -> Iterator[Span]:
        """Conditions, changes that the skill does not make, and questions that it does not answer."""
        habits = habits_of(offer.skill)
        undone = self._undone(offer, span)
        yield from undone or (self._warrant(offer, habits.deed, span).objections() if habits.deed else ())
        for (start, end), piece in self._pieces(offer, span):
            if offer.writes or offer.skill.input_schema is not None:
                yield from ((start + at if piece[at].isascii() else start, end) for at in conditions(piece))
            if offer.writes:
                unanswered = mood_of(piece) == "question" and not habits.takes_questions
            elif offer.skill.effect is None and offer.skill.input_schema is None:
                unanswered = asks_how(piece) and self._may_act(offer) and self._says_head(offer, piece)
            else:
                unanswered = not habits.explains and asks_how(piece) and names_an_action(piece)
            if unanswered:
                yield start, end

    def _warrant(self, offer: Offer, deed: Deed, span: Span) -> Warrant:
        if (offer, span) in self._warrants:
            return self._warrants[offer, span]
        values = self._chainer.call(offer, span).found()
        hidden = [(each.start, each.end) for each in self._request.mentions if each.kind in ("quote", "reason")]
        hidden += [(found.start, found.end) for found in values if found.how == "text" and found.start > span[0]]
        text = blanked(self._request.folded, hidden, "0")
        said = [(part.start, text[part.start : part.end]) for part in self._within(span)]
        self._warrants[offer, span] = Warrant(self._request, deed, said, [f for f in values if f.how != "text"])
        return self._warrants[offer, span]

    def _may_act(self, offer: Offer) -> bool:
        """Whether nothing says that a skill only tells."""
        return offer.skill.effect is None and not habits_of(offer.skill).converses and not only_tells(offer.skill)

    def _says_head(self, offer: Offer, piece: str) -> bool:
        as_verb = "".join(f"(?<!{word})" for word in in_every_language("moods", "before_noun")) + "(?<![a-z])"
        return any(re.search(as_verb + re.escape(head), piece) for head in habits_of(offer.skill).heads)

    def _is_forbidden(self, offer: Offer, said: Sequence[tuple[Span, str]]) -> bool:
        """For a skill that takes the request whole, and so leaves no negation unread."""
        habits = habits_of(offer.skill)
        if habits.takes_prohibitions or habits.converses:
            return False
        alone = all(mood_of(piece) in ("prohibition", "statement") for _, piece in said)
        for where, piece in said:
            if mood_of(piece) != "prohibition":
                continue
            if offer.skill.effect == "read" and not (lookups(piece) or self._says_head(offer, piece)):
                continue
            if alone or self.calls_off(offer, where):
                return True
        return False

    def _undone(self, offer: Offer, span: Span) -> list[Span]:
        """The verbs that order a change which the skill does not make."""
        effect, meanings = offer.skill.effect, habits_of(offer.skill).meanings
        if effect is None and offer.skill.input_schema is None:
            return []  # it takes the request whole, and may do anything
        if effect == "write":
            meanings |= {GENERAL}
        return [
            (start + change.start, start + change.end)
            for (start, _), piece in self._pieces(offer, span)
            if mood_of(piece) == "request"
            for change in orders(piece)
            if not change.meanings & meanings
        ]

    def told_in_passing(self, call: Call, span: Span) -> Iterator[str]:
        """The optional dates that stand in the talk before the request: "Today is my birthday, book a table"."""
        parts, skill = list(self._within(span)), call.offer.skill
        dates = {
            n: f for n, f in call.reading.values.items() if f.how == "date" and n not in required_of(skill.input_schema)
        }
        if dates and len(parts) > 1:
            asking = next((part for part in parts if self._reader.subjects(self._request, skill, part.span)), parts[0])
            for part in parts[: parts.index(asking)]:
                if self._reader.says_more(self._request, skill, call.reading, part.span):
                    yield from (name for name, found in dates.items() if part.start <= found.start < part.end)

    def stories(self, span: Span) -> list[Span]:
        return [part.span for part in self._within(span) if is_story(self._spoken[slice(*part.span)])]

    def _is_wanted(self, offer: Offer, span: Span) -> bool:
        said = list(self._pieces(offer, span))
        moods = {mood_of(piece) for _, piece in said}
        if not offer.writes and offer.skill.input_schema is None:
            return "prohibition" not in moods or not self._is_forbidden(offer, said)
        if "prohibition" in moods and "request" not in moods:
            named = [where for where, piece in said if self._names(offer, where, piece)]
            if named and all(self.calls_off(offer, where) for where in named) and (offer.writes or len(said) == 1):
                return False
        if (deed := habits_of(offer.skill).deed) is None:
            return True
        if not habits_of(offer.skill).takes_questions and self._warrant(offer, deed, span).only_names():
            return False
        if any(mood_of(piece) == "prohibition" and self._says_verb(offer, piece) for _, piece in said):
            return False
        asked_about = "question" in moods and not habits_of(offer.skill).takes_questions
        telling = [piece for _, piece in said if is_reported(piece) or self._only_looks(offer, piece)]
        if not asked_about and not telling:
            return True
        wishes = ((where, piece) for where, piece in said if mood_of(piece) == "request" and piece not in telling)
        return any(self._names(offer, where, piece) for where, piece in wishes)

    def _only_looks(self, offer: Offer, piece: str) -> bool:
        return bool(lookups(piece) - habits_of(offer.skill).lookups) and not orders(piece)

    def _orders(self, offer: Offer, span: Span) -> bool:
        """Whether the clause asks for a change, and for none but those that the skill makes."""
        said = (piece for _, piece in self._pieces(offer, span) if mood_of(piece) == "request")
        ordered = [change for piece in said for change in orders(piece)]
        named = any(self._says_verb(offer, piece) for _, piece in self._pieces(offer, span))
        return bool(ordered) and named and all(change.meanings & habits_of(offer.skill).meanings for change in ordered)

    def _says_verb(self, offer: Offer, piece: str) -> bool:
        return bool(meanings_of(piece) & habits_of(offer.skill).meanings - {GENERAL})

    def _names(self, offer: Offer, span: Span, piece: str) -> bool:
        return self._says_verb(offer, piece) or bool(self._reader.subjects(self._request, offer.skill, span))

    def _within(self, span: Span) -> Iterator[Piece]:
        return (part for part in self._parts if span[0] <= part.start and part.end <= span[1])

    def _pieces(self, offer: Offer, span: Span) -> Iterator[tuple[Span, str]]:
        """The clause's pieces, without the free text that the skill takes from them, such as a message to send."""
        texts = [found for found in self._chainer.read(offer, span).values.values() if found.how == "text"]
        for part in self._within(span):
            piece = self._spoken[part.start : part.end]
            for found in texts:
                start, end = max(found.start - part.start, 0), min(found.end, part.end) - part.start
                if start < end and found.start > span[0]:
                    piece = piece[:start] + "0" * (end - start) + piece[end:]
            yield part.span, piece

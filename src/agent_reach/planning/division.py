"""Which of a request's pieces are requests of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import fields_of
from agent_reach.planning.arguments import Found, Reader, Reading, Request
from agent_reach.planning.chaining import Chainer
from agent_reach.planning.clauses import Piece
from agent_reach.planning.goals import Clause, Goals
from agent_reach.planning.intent import Intent
from agent_reach.planning.spans import Span, overlaps, touches
from agent_reach.routing.router import Router

_MOST_PIECES = 12
"""Routed one by one. A longer text, such as a pasted e-mail, is cut only where a request begins."""
_PLAIN = 0.7
"""A piece that is this likely for a skill asks for it, even in none of the skill's own words."""


@dataclass(frozen=True)
class Division:
    clauses: tuple[Clause, ...]
    strays: tuple[Clause, ...] = ()
    """Requests that no skill covers."""
    called_off: tuple[Span, ...] = ()
    """Pieces such as "不要退款". They ask for nothing, but may hold a value that a clause needs."""

    @property
    def is_compound(self) -> bool:
        return len(self.clauses) + len(self.strays) + len(self.called_off) > 1


def is_foreign(chainer: Chainer, offer: Offer, name: str, found: Found) -> bool:
    """Whether another skill's known value is none of those that this argument knows: a museum's name, for a hotel's."""
    if found.how != "known value" or not fields_of(offer.skill.input_schema).get(name, {}).get("examples"):
        return False
    own = chainer.read(offer, (found.start, found.end)).values.get(name)
    return own is None or own.how != found.how


class Divider:
    """Works on one request."""

    def __init__(self, request: Request, router: Router, reader: Reader, chainer: Chainer, intent: Intent) -> None:
        self._request, self._router, self._reader = request, router, reader
        self._chainer, self._intent = chainer, intent
        self._goals = Goals(request.text, router, chainer)
        self._clauses: dict[Span, Clause] = {}

    def clause(self, span: Span) -> Clause:
        if span not in self._clauses:
            clause = self._goals.clause(span)
            if clause.routing.verdict != "routed" and clause.routing.candidates:
                clause = self._spelt_out(clause)
            self._clauses[span] = self._intent.checked(clause)
        return self._clauses[span]

    def _spelt_out(self, clause: Clause) -> Clause:
        """A clause of nothing but a skill's own words and values has no rival that lacks one of those words."""
        said = self._subjects(clause, clause.span)
        rivals = (
            self._reader.subjects(self._request, one.offer.skill, clause.span) for one in clause.routing.candidates[1:]
        )
        if clause.offer.writes or not said or not all(theirs < said for theirs in rivals):
            return clause
        found = self._chainer.call(clause.offer, clause.span).found()
        for token in self._request.within(*clause.span):
            if token.is_content and not (overlaps(token, found) or token.keys & said):
                return clause
        # It must still pass the threshold, against the chance that no skill fits.
        alone = self._router.route(clause.text, lambda offer: offer is clause.offer)
        return (
            replace(clause, routing=replace(clause.routing, verdict="routed")) if alone.verdict == "routed" else clause
        )

    def is_announced(self, parts: Sequence[Piece]) -> bool:
        """Whether the words alone say that the request has parts, so that routing it whole would be wasted."""
        return len(parts) > 1 and any(p.announced or self._intent.mood(p.span) == "prohibition" for p in parts)

    def finds_the_request(self, division: Division, whole: Clause, parts: Sequence[Piece]) -> bool:
        """Whether one piece asks plainly for what the talk around it hid from the router."""
        if len(parts) > _MOST_PIECES:
            parts = self._joined(parts)
        [clause] = division.clauses
        asking = (part for part in parts if part.opens or self._intent.mood(part.span) != "statement")
        return (whole.routing.verdict != "routed" or bool(self._intent.stories(whole.span))) and any(
            self.clause(part.span).routing is clause.routing and clause.routing.verdict == "routed" for part in asking
        )

    def may_hold_more(self, whole: Clause, parts: Sequence[Piece]) -> bool:
        """Whether a request that reads well as one clause is worth routing piece by piece."""
        asked = sum(self._intent.mood(part.span) != "statement" for part in parts)
        if asked > 1 or (asked and self._intent.stories(whole.span)):
            return True
        return any(part.opens or (part.listed and self._says_more_than(whole, part)) for part in parts[1:])

    def _says_more_than(self, whole: Clause, part: Piece) -> bool:
        """Whether the piece has a word that is neither a value of the whole request's skill nor a name for one."""
        return self._reader.says_more(self._request, whole.offer.skill, self._used(whole), part.span)

    def _used(self, clause: Clause) -> Reading:
        """The clause's reading, with the words that its suppliers take."""
        reading, found = (
            self._chainer.read(clause.offer, clause.span),
            self._chainer.call(clause.offer, clause.span).found(),
        )
        return replace(reading, spans=(*reading.spans, *((each.start, each.end) for each in found)))

    def divide(self, parts: Sequence[Piece], whole: Clause | None = None) -> Division | None:
        """`whole` is the request as one clause, if that is routed. A mere remark then divides nothing."""
        if len(parts) > _MOST_PIECES:
            parts = self._joined(parts)
        if len(parts) > _MOST_PIECES:
            return None
        clauses: list[Clause] = []
        strays: list[Clause] = []
        called_off: list[Clause] = []
        start, adjoins = parts[0].start, False
        for index, part in enumerate(parts):
            if forbidden := self._forbidden(part):
                called_off.append(forbidden)
                start, adjoins = part.end, False
            elif adjoins and (completed := self._completed(clauses[-1], part)):
                clauses[-1] = completed
            elif adjoins and (self._is_remark(parts, index, whole) or self._continues(clauses[-1], part)):
                clauses[-1] = self._extended(clauses[-1], (clauses[-1].span[0], part.end))
            elif not self._is_remark(parts, index, whole) and self.clause(part.span).routing.verdict != "no_route":
                clauses.append(self._extended(self.clause(part.span), (part.start if adjoins else start, part.end)))
                adjoins = True
            elif part.announced or (clauses and self._is_stray(part, adjoins=adjoins)):
                strays.append(self._extended(self.clause(part.span), (part.start if adjoins else start, part.end)))
                start, adjoins = part.end, False
        # "Don't cancel it yet, cancel it on Friday" calls nothing off.
        strays += [each for each in called_off if any(self._overlap(each, clause) for clause in clauses)]
        return Division(tuple(clauses), tuple(strays), tuple(each.span for each in called_off)) if clauses else None

    def _forbidden(self, part: Piece) -> Clause | None:
        if self._intent.mood(part.span) != "prohibition":
            return None
        clause = self._goals.clause(part.span)
        named = tuple(one for one in clause.routing.candidates if self._intent.calls_off(one.offer, part.span))
        return replace(clause, routing=replace(clause.routing, candidates=named)) if named else None

    def _overlap(self, forbidden: Clause, clause: Clause) -> bool:
        """Whether what is forbidden may be a part of what the clause asks for."""
        if not clause.routing.candidates or forbidden.offer is clause.offer:
            return True
        ours, theirs = (self._subjects(each, forbidden.span) for each in (forbidden, clause))
        return not forbidden.offer.writes and ours <= theirs

    def _subjects(self, clause: Clause, span: Span) -> frozenset[str]:
        return self._reader.subjects(self._request, clause.offer.skill, span)

    def _is_stray(self, part: Piece, *, adjoins: bool) -> bool:
        """Whether a piece that no skill covers still asks for something. "Please find one" asks for nothing new."""
        tokens = self._request.within(*part.span)
        return (part.opens or not adjoins) and any(not token.parts & {"filler", "idiom", "pause"} for token in tokens)

    def _is_remark(self, parts: Sequence[Piece], index: int, whole: Clause | None) -> bool:
        """Background, such as "I'm going to London soon", or half a sentence, whatever skill it is near."""
        part = parts[index]
        mood = self._intent.mood(part.span)
        if part.announced or mood == "prohibition":
            return not part.announced
        if not part.opens and self._intent.stories(part.span):
            return any(other.opens or self._intent.mood(other.span) != "statement" for other in parts)
        if whole is None or self._has_values(part, whole):
            return False
        if part.opens and whole.offer.writes and self._looks_up_a_value(part):
            return False
        clause = self.clause(part.span)
        if clause.routing.verdict == "no_route" or clause.offer is whole.offer:
            return False
        if mood == "statement" and not part.opens and not any(other.listed for other in parts[index : index + 2]):
            return True
        if mood != "question" and not (self._says_more_than(whole, part) or self._intent.changes(part.span)):
            return True
        if self._subjects(clause, part.span) - self._subjects(whole, part.span) or self._intent.changes(part.span):
            return False
        return clause.routing.candidates[0].probability < _PLAIN or self._intent.is_wish(part.span)

    def _looks_up_a_value(self, part: Piece) -> bool:
        clause = self.clause(part.span)
        if clause.routing.verdict != "routed" or clause.offer.writes or not self._intent.looks(part.span):
            return False
        return bool(self._chainer.call(clause.offer, part.span).found())

    def _has_values(self, part: Piece, whole: Clause) -> bool:
        """Whether the piece holds a value that the request as one clause does not use."""
        used = self._used(whole).spans
        values = (span for span in self._request.protected if part.start <= span[0] < part.end)
        return not all(touches(value, used) for value in values)

    def _completed(self, clause: Clause, part: Piece) -> Clause | None:
        """The two as one, where the piece brings the noun of the clause's values: "找个便宜、并且安静的房间"."""
        if part.opens or self._intent.mood(part.span) != "statement" or not clause.routing.candidates:
            return None
        if not part.announced or self._subjects(clause, clause.span):
            return None
        joined = self.clause((clause.span[0], part.end))
        if joined.routing.verdict != "routed" or joined.offer.writes or not self._subjects(joined, part.span):
            return None
        before = self._chainer.read(clause.offer, clause.span).values.values()
        taken = self._chainer.read(joined.offer, joined.span)
        is_one = before and not taken.others and all(overlaps(found, taken.values.values()) for found in before)
        return joined if is_one and not self._has_values(part, joined) else None

    def _asks_what_is_near(self, clause: Clause, part: Piece) -> bool:
        """ "What shops are nearby?" is for the skill before it, if that tells what is near its finds."""
        start = min((token.start for token in self._request.before(part.start, 12)), default=part.start)
        sentence = (max(start, clause.span[0]) if part.listed else part.start, part.end)
        has_values = any(part.start <= value[0] < part.end for value in self._request.protected)
        if has_values or self._intent.changes(part.span) or (part.announced and self._intent.seeks(part.span)):
            return False
        return "#nearby" in self._subjects(clause, sentence)

    def _only_narrows(self, clause: Clause, part: Piece) -> bool:
        """ "另外评分要4分以上" has only values for the skill before it, and names no skill of its own."""
        joined = self._extended(clause, (clause.span[0], part.end))
        if part.opens or self._intent.mood(part.span) == "question" or self._intent.changes(part.span):
            return False
        if self._chainer.read(clause.offer, joined.span).others or self._has_values(part, joined):
            return False
        return not self._says_more_than(joined, part) and not self._names_a_skill(part)

    def _asks_for_a_field(self, clause: Clause, part: Piece) -> bool:
        """ "Tell me its rating" asks for a part of what the skill before it looks up."""
        names_fields = self._reader.names_fields(self._request, clause.offer.skill, part.span)
        return names_fields and not clause.offer.writes and not self._names_a_skill(part)

    def _names_a_skill(self, part: Piece) -> bool:
        own = self.clause(part.span)
        return bool(own.routing.candidates and self._subjects(own, part.span))

    def _continues(self, clause: Clause, part: Piece) -> bool:
        """Whether the piece says more about the clause before it, and is no request of its own."""
        if self._asks_what_is_near(clause, part) or self._asks_for_a_field(clause, part):
            return True
        before = self._chainer.read(clause.offer, clause.span).values
        joined = self._chainer.read(clause.offer, (clause.span[0], part.end)).values
        within_a_value = overlaps(part, joined.values())
        is_a_value = any(found.how == "text" and found.end >= part.end for found in joined.values())
        if is_a_value and not part.is_marked:
            return True
        if joined.keys() - before.keys() and before.items() <= joined.items() and self._only_narrows(clause, part):
            return True
        routing = self.clause(part.span).routing
        if routing.verdict == "no_route":
            return within_a_value or not part.is_marked
        if self.clause(part.span).offer is clause.offer:
            own = self._chainer.call(clause.offer, part.span)
            first = self._chainer.call(clause.offer, clause.span)
            return not part.is_marked or not own.arguments.keys() & first.arguments.keys()
        other = self.clause(part.span).offer
        # "What hotels are near it?" is no search for a hotel of that name, where the first skill tells what is near.
        leans = (
            not part.announced and self._subjects(clause, part.span) and not self._chainer.read(other, part.span).values
        )
        if leans and any(is_foreign(self._chainer, other, name, found) for name, found in before.items()):
            return True
        adds_a_value = bool(joined.keys() - before.keys())
        return not part.is_marked and (adds_a_value or routing.verdict == "ambiguous")

    def _extended(self, clause: Clause, span: Span) -> Clause:
        return replace(clause, span=span, text=self._request.text[slice(*span)])

    def _joined(self, parts: Sequence[Piece]) -> list[Piece]:
        """Each run of statements as one piece."""
        joined: list[Piece] = []
        told = False
        for part in parts:
            tells = not part.is_marked and self._intent.mood(part.span) == "statement"
            if tells and told:
                part = replace(joined.pop(), end=part.end)
            joined.append(part)
            told = tells
        return joined

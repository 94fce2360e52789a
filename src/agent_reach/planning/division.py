"""Which of a request's pieces are requests of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_reach.planning.arguments import Reader, Request
from agent_reach.planning.chaining import Chainer
from agent_reach.planning.clauses import Piece, Span
from agent_reach.planning.goals import Clause, Goals
from agent_reach.planning.intent import Intent
from agent_reach.routing.router import Router

_MOST_PIECES = 12
"""Routed one by one. A longer text, such as a pasted e-mail, is cut only where a request begins."""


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
            is_value = any(each.start < token.end and token.start < each.end for each in found)
            if token.is_content and not (is_value or token.keys & said):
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
        return any(part.opens or (part.listed and self._has_words(whole, part)) for part in parts[1:])

    def _has_words(self, whole: Clause, part: Piece) -> bool:
        read = self._chainer.read(whole.offer, whole.span).spans
        tokens = (token for token in self._request.within(*part.span) if token.is_content)
        return any(not any(start < token.end and token.start < end for start, end in read) for token in tokens)

    def divide(self, parts: Sequence[Piece], whole: Clause | None = None) -> Division | None:
        """`whole` is the request as one clause, if that leaves nothing unread. A mere remark then divides nothing."""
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
            elif adjoins and (self._is_remark(parts, index, whole) or self._continues(clauses[-1], part)):
                clauses[-1] = self._extended(clauses[-1], (clauses[-1].span[0], part.end))
            elif not self._is_remark(parts, index, whole) and self.clause(part.span).routing.verdict != "no_route":
                clauses.append(self._extended(self.clause(part.span), (part.start if adjoins else start, part.end)))
                adjoins = True
            elif part.announced or (clauses and (part.opens or (not adjoins and self._says_something(part)))):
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

    def _says_something(self, part: Piece) -> bool:
        return any(not token.parts & {"filler", "idiom", "pause"} for token in self._request.within(*part.span))

    def _is_remark(self, parts: Sequence[Piece], index: int, whole: Clause | None) -> bool:
        """Background, such as "I'm going to London soon", whatever skill it is near."""
        part = parts[index]
        if self._intent.mood(part.span) == "prohibition":
            return not part.announced
        if part.is_marked or self._intent.mood(part.span) != "statement":
            return False
        if self._intent.stories(part.span):
            return any(other.opens or self._intent.mood(other.span) != "statement" for other in parts)
        if whole is None:
            return False
        if not any(other.listed for other in parts[index : index + 2]):
            return True
        clause = self.clause(part.span)
        if not clause.routing.candidates or clause.offer is whole.offer:
            return not clause.routing.candidates
        return self._subjects(clause, part.span) <= self._subjects(whole, part.span)

    def _continues(self, clause: Clause, part: Piece) -> bool:
        """Whether the piece says more about the clause before it, and is no request of its own."""
        before = self._chainer.read(clause.offer, clause.span).values
        joined = self._chainer.read(clause.offer, (clause.span[0], part.end)).values
        within_a_value = any(found.start < part.end and part.start < found.end for found in joined.values())
        is_a_value = any(found.how == "text" and found.end >= part.end for found in joined.values())
        if is_a_value and not part.is_marked:
            return True
        routing = self.clause(part.span).routing
        if routing.verdict == "no_route":
            return within_a_value or not part.is_marked
        if self.clause(part.span).offer is clause.offer:
            own = self._chainer.call(clause.offer, part.span)
            first = self._chainer.call(clause.offer, clause.span)
            return not part.is_marked or not own.arguments.keys() & first.arguments.keys()
        adds_a_value = bool(joined.keys() - before.keys())
        return not part.is_marked and (adds_a_value or routing.verdict == "ambiguous")

    def _extended(self, clause: Clause, span: Span) -> Clause:
        return replace(clause, span=span, text=self._request.text[slice(*span)])

    def _joined(self, parts: Sequence[Piece]) -> list[Piece]:
        """Each run of statements as one piece."""
        joined, told = [], False
        for part in parts:
            tells = not part.is_marked and self._intent.mood(part.span) == "statement"
            if tells and told:
                part = replace(joined.pop(), end=part.end)
            joined.append(part)
            told = tells
        return joined

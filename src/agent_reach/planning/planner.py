"""Splits a request into clauses, routes each, and says how far the resulting plan can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.explanation import Route, Verdict
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.settings import Limits
from agent_reach.planning.arguments import Reader
from agent_reach.planning.assembly import Assembly
from agent_reach.planning.chaining import Call, Chainer
from agent_reach.planning.clauses import Piece, Span, pieces
from agent_reach.planning.goals import Clause, Goals
from agent_reach.planning.supply import Supply
from agent_reach.routing.router import Router, Routing

_MOST_PIECES = 12
"""Routed one by one. A longer text, such as a pasted e-mail, is cut only where a connective announces a request."""


@dataclass(frozen=True)
class Understanding:
    plan: Plan
    """The best guess, whatever the verdict."""
    clauses: tuple[Clause, ...]
    refused: dict[str, str]
    """Arguments for which the request gave a value that the schema does not allow."""

    @property
    def verdict(self) -> Verdict:
        return self.weakest.routing.verdict

    @property
    def weakest(self) -> Clause:
        return min(self.clauses, key=lambda clause: clause.routing.verdict == "routed")

    def routes(self) -> list[Route]:
        return [clause.route() for clause in self.clauses]


class Planner:
    """Immutable, and safe to share between threads."""

    def __init__(self, offers: Sequence[Offer], router: Router, limits: Limits) -> None:
        self.router = router
        self.reader = Reader([offer.skill for offer in offers])
        self.supply = Supply(offers)
        self.limits = limits

    def match(self, text: str, now: datetime) -> Routing:
        return _Draft(self, text, now).clause((0, len(text))).routing

    def understand(self, text: str, now: datetime) -> Understanding:
        draft = _Draft(self, text, now)
        parts = pieces(text, draft.request.protected)
        if any(part.announced for part in parts) and (compound := draft.compound(parts)):
            return compound
        whole = draft.understood([draft.clause((0, len(text)))])
        settled = whole.plan.certain and not any(part.opens for part in parts[1:])
        return whole if settled or len(parts) < 2 else draft.compound(parts) or whole


class _Draft:
    """The work on one request."""

    def __init__(self, planner: Planner, text: str, now: datetime) -> None:
        self._planner = planner
        self._text = text
        self.request = planner.reader.scan(text, now)
        self._chainer = Chainer(self.request, planner.reader, planner.supply)
        self.clause = Goals(text, planner.router, self._chainer).clause

    def compound(self, parts: Sequence[Piece]) -> Understanding | None:
        """The request as several, or `None` if its pieces amount to one."""
        if len(parts) > _MOST_PIECES:
            parts = _joined_up_to_connectives(parts)
        if len(parts) > self._planner.limits.max_plan_steps:
            return None
        clauses: list[Clause] = []
        strays: list[Clause] = []
        start = 0
        for part in parts:
            if clauses and self._continues(clauses[-1], part):
                clauses[-1] = self._extended(clauses[-1], (clauses[-1].span[0], part.end))
            elif self.clause(part.span).routing.verdict != "no_route":
                clauses.append(self._extended(self.clause(part.span), (part.start if clauses else start, part.end)))
            elif part.announced or (part.opens and clauses):
                strays.append(self.clause(part.span))
                start = part.end
        if not clauses or len(clauses) + len(strays) < 2:
            return None
        return self.understood(clauses, strays)

    def _continues(self, clause: Clause, part: Piece) -> bool:
        """Whether the piece says more about the clause before it, and is no request of its own."""
        before = self._chainer.read(clause.offer, clause.span).values
        joined = self._chainer.read(clause.offer, (clause.span[0], part.end)).values
        within_a_value = any(found.start < part.end and part.start < found.end for found in joined.values())
        is_a_value = any(found.how == "text" and found.end >= part.end for found in joined.values())
        if is_a_value and not (part.announced or part.opens):
            return True
        routing = self.clause(part.span).routing
        if routing.verdict == "no_route":
            return within_a_value or not (part.announced or part.opens)
        if self.clause(part.span).offer is clause.offer:
            own = self._chainer.call(clause.offer, part.span)
            first = self._chainer.call(clause.offer, clause.span)
            return not (part.announced or part.opens) or not own.arguments.keys() & first.arguments.keys()
        adds_a_value = bool(joined.keys() - before.keys())
        return not (part.announced or part.opens) and (adds_a_value or routing.verdict == "ambiguous")

    def _extended(self, clause: Clause, span: Span) -> Clause:
        return replace(clause, span=span, text=self._text[slice(*span)])

    def understood(self, clauses: Sequence[Clause], strays: Sequence[Clause] = ()) -> Understanding:
        assembly = Assembly(self._text, self._planner.limits.max_plan_steps)
        goals: dict[Span, Call] = {}
        for index, clause in enumerate(clauses):
            if clause.routing.candidates:
                others = [other.span for other in (*reversed(clauses[:index]), *clauses[index + 1 :])]
                goals[clause.span] = self._chainer.call(clause.offer, clause.span, list(goals.values()), others)
                assembly.add(goals[clause.span], clause.text)
        calls = list(dict.fromkeys(call for goal in goals.values() for call in goal.chain()))
        unread = [words for span, goal in goals.items() for words in self._unread(span, goal, calls)]
        unread += [stray.text for stray in strays]
        refused = {
            name: self._text[found.start : found.end] for call in calls for name, found in call.reading.refused.items()
        }
        routed = all(clause.routing.verdict == "routed" for clause in clauses)
        plan = Plan(
            goal=self._text,
            steps=assembly.steps,
            missing=list(dict.fromkeys(name for call in calls for name in call.missing)),
            certain=routed and not (unread or assembly.doubts or refused),
            unread=unread,
            doubts=list(dict.fromkeys(assembly.doubts)),
        )
        return Understanding(plan, tuple(clauses), refused)

    def _unread(self, span: Span, goal: Call, calls: Sequence[Call]) -> list[str]:
        """A value counts as read only if some step of the plan takes it."""
        used = [found for call in calls for found in call.found()]
        readings = []
        for call in calls:
            reading = self._chainer.read(call.offer, span)
            values = {name: found for name, found in reading.values.items() if found in used}
            if values or call in goal.chain():
                others = {name: more for name, more in reading.others.items() if name in values}
                unused = [found for name, found in reading.values.items() if name not in values]
                spans = tuple(s for s in reading.spans if not any(f.start < s[1] and s[0] < f.end for f in unused))
                readings.append((call.offer.skill, replace(reading, values=values, others=others, spans=spans)))
        return [phrase.text for phrase in self._planner.reader.unread(self.request, readings, span)]


def _joined_up_to_connectives(parts: Sequence[Piece]) -> list[Piece]:
    joined = [parts[0]]
    for part in parts[1:]:
        if part.announced:
            joined.append(part)
        else:
            joined[-1] = replace(joined[-1], end=part.end)
    return joined

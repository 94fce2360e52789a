"""From a request to a plan: it is read, divided into clauses, and judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.explanation import Route, Verdict
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.settings import Limits
from agent_reach.contracts.skill import Skill
from agent_reach.planning.arguments import Reader, Request
from agent_reach.planning.certainty import Judge
from agent_reach.planning.chaining import Chainer
from agent_reach.planning.clauses import message, pieces, subject
from agent_reach.planning.division import Divider, Division
from agent_reach.planning.goals import Clause, Goals
from agent_reach.planning.intent import Intent
from agent_reach.planning.supply import Supply
from agent_reach.routing.router import Router, Routing


@dataclass(frozen=True)
class Understanding:
    plan: Plan
    """The best guess, whatever the verdict."""
    clauses: tuple[Clause, ...]
    refused: dict[str, str]
    """Arguments for which the request gave a value that the schema does not allow."""
    pieces: int = 1
    """How many parts its punctuation and connectives give it, not counting the items of a list."""

    @property
    def verdict(self) -> Verdict:
        return self.weakest.routing.verdict

    @property
    def weakest(self) -> Clause:
        return min(self.clauses, key=lambda clause: clause.routing.verdict == "routed")

    def routes(self) -> list[Route]:
        return [clause.route() for clause in self.clauses]


def _is_contested(found: Understanding) -> bool:
    ranked = (clause.routing.candidates[: 1 if found.plan.certain else None] for clause in found.clauses)
    return any(one.offer.skill.open_ended for candidates in ranked for one in candidates)


class Planner:
    """Immutable, and safe to share between threads."""

    def __init__(
        self, offers: Sequence[Offer], router: Router, limits: Limits, taught: Mapping[int, Skill] | None = None
    ) -> None:
        self.router = router
        self.reader = Reader([offer.skill for offer in offers], taught)
        self.supply = Supply(offers)
        self.limits = limits
        self._has_open_ended = any(offer.skill.open_ended for offer in offers)

    def match(self, text: str, now: datetime) -> Routing:
        chainer = Chainer(self.reader.scan(text, now), self.reader, self.supply)
        return Goals(text, self.router, chainer).clause((0, len(text))).routing

    def understand(self, text: str, now: datetime) -> Understanding:
        """An open-ended skill takes no request that skills with schemas can read in full: those need no model."""
        request = self.reader.scan(text, now)
        found = self._understand(request, self.router)
        if self._has_open_ended and _is_contested(found):
            closed = self._understand(request, self.router.among(lambda offer: not offer.skill.open_ended))
            read = closed.plan.certain and all(one.offer.skill.input_schema is not None for one in closed.clauses)
            if read and (not closed.plan.missing or not any(one.offer.skill.open_ended for one in found.clauses)):
                return closed
        return found

    def _understand(self, request: Request, router: Router) -> Understanding:
        text, span = request.text, message(request.text)
        parts = pieces(text, request.protected, span)
        chainer = Chainer(request, self.reader, self.supply)
        intent = Intent(request, parts, self.reader, chainer)
        divider = Divider(request, router, self.reader, chainer, intent)
        judge = Judge(request, self.reader, chainer, intent, self.limits.max_plan_steps)

        def understood(division: Division) -> Understanding:
            plan, refused = judge.plan(division, subject(text, span))
            return Understanding(plan, division.clauses, refused, sum(not part.listed for part in parts))

        if divider.is_announced(parts) and (division := divider.divide(parts)) and division.is_compound:
            return understood(division)
        clause = divider.clause(span)
        whole = understood(Division((clause,)))
        if len(parts) < 2 or (whole.plan.certain and not divider.may_hold_more(clause, parts)):
            return whole
        division = divider.divide(parts, clause if whole.verdict == "routed" else None)
        if division and (division.is_compound or divider.finds_the_request(division, clause, parts)):
            return understood(division)
        # The skill of one piece may read what the skill of the whole could not.
        rival = division and whole.plan.steps and whole.plan.unread and division.clauses[0].offer is not clause.offer
        return other if division and rival and (other := understood(division)).plan.certain else whole

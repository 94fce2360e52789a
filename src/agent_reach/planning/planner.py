"""From a request to a plan: it is read, divided into clauses, and judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.explanation import Route, Verdict
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.settings import Limits
from agent_reach.planning.arguments import Reader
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
        chainer = Chainer(self.reader.scan(text, now), self.reader, self.supply)
        return Goals(text, self.router, chainer).clause((0, len(text))).routing

    def understand(self, text: str, now: datetime) -> Understanding:
        request, span = self.reader.scan(text, now), message(text)
        parts = pieces(text, request.protected, span)
        chainer = Chainer(request, self.reader, self.supply)
        intent = Intent(request, parts, self.reader, chainer)
        divider = Divider(request, self.router, self.reader, chainer, intent)
        judge = Judge(request, self.reader, chainer, intent, self.limits.max_plan_steps)

        def understood(division: Division) -> Understanding:
            plan, refused = judge.plan(division, subject(text, span))
            return Understanding(plan, division.clauses, refused)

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

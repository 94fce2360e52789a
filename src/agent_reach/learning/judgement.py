"""How the router did on labelled cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from agent_reach.contracts.case import Case, Confusion, Evaluation, Point
from agent_reach.planning.planner import Planner

_PAIRS_SHOWN = 10


@dataclass(frozen=True)
class Judgement:
    case: Case
    best: str | None
    confidence: float
    routed: bool
    right: bool
    """The best candidate is the case's skill."""


def judge(planner: Planner, cases: Sequence[Case], now: datetime) -> list[Judgement]:
    judgements = []
    for case in cases:
        routing = planner.match(case.text, now)
        best = routing.candidates[0].offer if routing.candidates else None
        right = best is not None and best.name == case.skill and case.agent_id in (None, best.agent_id)
        name = best.name if best else None
        judgements.append(Judgement(case, name, routing.confidence, routing.verdict == "routed", right))
    return judgements


def merit(judgements: Sequence[Judgement]) -> int:
    """Right routes less wrong ones."""
    return sum(1 if judgement.right else -1 for judgement in judgements if judgement.routed)


def sweep(judgements: Sequence[Judgement]) -> Iterator[tuple[float, int, int]]:
    """For each threshold that makes a difference, highest first: how many cases it routes, and how many wrongly."""
    routed = wrong = 0
    ranked = sorted((j for j in judgements if j.confidence > 0), key=lambda judgement: -judgement.confidence)
    for confidence, group in groupby(ranked, key=lambda judgement: judgement.confidence):
        for judgement in group:
            routed, wrong = routed + 1, wrong + (not judgement.right)
        yield confidence, routed, wrong


def evaluation(judgements: Sequence[Judgement]) -> Evaluation:
    misses = [j for j in judgements if not j.right and (j.case.skill is not None or j.routed)]
    routed = [judgement for judgement in judgements if judgement.routed]
    right = sum(judgement.right for judgement in routed)
    pairs = Counter((miss.case.skill, miss.best or "") for miss in misses)
    examples = {(miss.case.skill, miss.best or ""): miss.case.text for miss in reversed(misses)}
    return Evaluation(
        cases=len(judgements),
        accuracy=1 - len(misses) / len(judgements),
        routed=right / max(1, sum(judgement.case.skill is not None for judgement in judgements)),
        wrong=(len(routed) - right) / max(1, len(routed)),
        confused=[
            Confusion(expected=expected, got=got, count=count, example=examples[expected, got])
            for (expected, got), count in pairs.most_common(_PAIRS_SHOWN)
        ],
        curve=[
            Point(threshold=threshold, coverage=taken / len(judgements), error=wrong / taken)
            for threshold, taken, wrong in sweep(judgements)
        ],
    )

"""Picks the router's threshold from a binomial bound."""

import math
from collections.abc import Sequence

from scipy.special import betaincinv

from agent_reach.contracts.case import Calibration
from agent_reach.learning.judgement import Judgement, sweep
from agent_reach.routing.decision import DEFAULT_CONFIDENCE

CONFIDENCE = 0.9
_ENOUGH_OUT_OF_SCOPE = 10
"""With fewer, the cases say nothing of what a threshold below the default would let in."""


def upper_bound(wrong: int, routed: int) -> float:
    """Clopper and Pearson's limit on the true share of wrong routes."""
    return 1.0 if wrong == routed else float(betaincinv(wrong + 1, routed - wrong, CONFIDENCE))


def calibration(judgements: Sequence[Judgement], max_wrong: float) -> Calibration:
    out_of_scope = sum(judgement.case.skill is None for judgement in judgements)
    floor = 0.0 if out_of_scope >= _ENOUGH_OUT_OF_SCOPE else DEFAULT_CONFIDENCE
    points = [point for point in sweep(judgements) if point[0] >= floor]
    safe = [confidence for confidence, routed, wrong in points if upper_bound(wrong, routed) <= max_wrong]
    # Without a bound, do what the cases suggest, but never route more freely than the default does.
    likely = [c for c, routed, wrong in points if wrong <= max_wrong * routed and c >= DEFAULT_CONFIDENCE]
    lowest = min(safe or likely, default=DEFAULT_CONFIDENCE)
    below = next((confidence for confidence, _, _ in points if confidence < lowest), None)
    threshold = min(lowest, DEFAULT_CONFIDENCE) if below is None else (lowest + below) / 2
    threshold = threshold if safe else max(threshold, DEFAULT_CONFIDENCE)
    taken = [judgement for judgement in judgements if judgement.confidence >= threshold]
    routed, wrong = len(taken), sum(not judgement.right for judgement in taken)
    seen = f"At threshold {threshold:.3f}, {routed} of {len(judgements)} cases are routed, {wrong} of them wrongly."
    promise = f"at most {100 * max_wrong:g}% of routes are wrong"
    needed = math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - max_wrong))
    if safe:
        verdict = f"With {CONFIDENCE:.0%} confidence, {promise}, while traffic resembles these cases."
    elif len(judgements) < 3 * needed:
        verdict = f"These are too few cases to promise that {promise}: that takes {needed} routed with no error."
    else:
        verdict = f"No threshold can promise that {promise}. Teach more examples; `reach eval` shows where."
    return Calibration(
        threshold=threshold,
        max_wrong=max_wrong,
        guaranteed=bool(safe),
        cases=len(judgements),
        routed=routed,
        wrong=wrong,
        message=f"{seen} {verdict}",
    )

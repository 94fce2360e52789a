import random

from agent_reach.contracts.case import Case
from agent_reach.learning.calibration import calibration, upper_bound
from agent_reach.learning.judgement import Judgement


def traffic(chance, count):
    """An honest router: a route is right as often as its confidence says."""
    confidences = [chance.betavariate(4, 0.7) for _ in range(count)]
    return [Judgement(Case(text="", skill="a"), "a", c, c >= 0.5, chance.random() < c) for c in confidences]


def test_the_bound_is_the_exact_binomial_one():
    assert round(upper_bound(0, 45), 4) == round(1 - 0.1 ** (1 / 45), 4)


def test_the_promise_holds_about_as_often_as_it_says():
    chance = random.Random(1)
    future, kept = traffic(chance, 20_000), []
    for _ in range(100):
        found = calibration(traffic(chance, 500), 0.05)
        taken = [judgement.confidence for judgement in future if judgement.confidence >= found.threshold]
        if found.guaranteed:
            kept.append(1 - sum(taken) / len(taken) <= 0.05)
    assert len(kept) >= 90
    assert sum(kept) >= 0.85 * len(kept)


def test_with_no_out_of_scope_cases_the_threshold_never_falls_below_the_default():
    timid = [Judgement(Case(text="", skill="a"), "a", n / 200, False, True) for n in range(1, 200)]
    assert calibration(timid, 0.05).threshold == 0.5

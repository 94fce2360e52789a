import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.settings import RoutingSettings
from agent_reach.contracts.skill import Skill
from agent_reach.routing.decision import Catalogue


def decide(log_odds, domains=None, admits=lambda offer: True, **options):
    offers = [
        Offer("agent", Skill(name=str(number), description=""), domain)
        for number, domain in enumerate(domains or "d" * len(log_odds))
    ]
    return Catalogue(offers, RoutingSettings(**options)).decide(np.array(log_odds, float), admits)


def names(routing):
    return [scored.offer.name for scored in routing.candidates]


@pytest.mark.parametrize(
    ("log_odds", "verdict"),
    [
        ([3], "routed"),
        ([-1], "no_route"),
        ([4, 1], "routed"),
        ([4, 3.8], "ambiguous"),
        ([4] * 20, "ambiguous"),
        ([-1] * 20, "no_route"),
    ],
)
def test_the_gate_needs_both_confidence_and_a_lead(log_odds, verdict):
    assert decide(log_odds).verdict == verdict


def test_the_threshold_is_a_probability():
    ninety_percent = [np.log(9)]
    assert decide(ninety_percent, min_confidence_threshold=0.89).verdict == "routed"
    assert decide(ninety_percent, min_confidence_threshold=0.91).verdict == "no_route"
    assert decide([-9], min_confidence_threshold=0).verdict == "routed"


def test_a_large_domain_does_not_crowd_out_the_best_skill():
    routing = decide([3, *[1.5] * 10], "a" + "b" * 10, enable_domain_fallback=False)
    assert names(routing) == ["0"]
    assert [domain for domain, _ in routing.domains] == ["a"]


def test_candidates_come_from_a_limited_number_of_domains():
    routing = decide([5, 4, 3, 2], "abca", domain_fallback_limit=2)
    assert names(routing) == ["0", "1", "3"]
    first, second, third = (scored.probability for scored in routing.candidates)
    assert dict(routing.domains) == pytest.approx({"a": first + third, "b": second})


def test_a_rival_that_the_settings_hide_still_makes_a_toss_up():
    assert decide([4, 4], "ab", similarity_top_k=1, enable_domain_fallback=False).verdict == "ambiguous"


def test_a_dropped_skill_leaves_a_good_runner_up_routed_and_a_poor_one_refused():
    def admits(offer):
        return offer.name != "0"

    good = decide([4, 4], admits=admits)
    assert (good.verdict, names(good), [offer.name for offer in good.dropped]) == ("routed", ["1"], ["0"])
    assert decide([9, -2], admits=admits).verdict == "no_route"


def test_admits_is_asked_best_first_and_only_as_far_as_needed():
    asked = []
    decide(range(100), admits=lambda offer: asked.append(offer.name) or offer.name != "98")
    assert asked == ["99", "98", "97", "96"]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.floats(-1e4, 1e4), st.sampled_from("abcde"), st.booleans()), min_size=1, max_size=12),
    st.integers(1, 5),
    st.integers(1, 5),
)
def test_the_best_admitted_skill_leads_whatever_the_domains(skills, top_k, limit):
    log_odds, domains, admitted = zip(*skills, strict=True)
    routing = decide(
        log_odds, domains, lambda offer: admitted[int(offer.name)], similarity_top_k=top_k, domain_fallback_limit=limit
    )
    probabilities = [scored.probability for scored in routing.candidates]
    best = sorted((score for score, _, fits in skills if fits), reverse=True)[:1]
    assert [log_odds[int(name)] for name in names(routing)[:1]] == best
    assert all(admitted[int(name)] for name in names(routing))
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0 <= sum(probabilities) <= 1 + 1e-9
    assert len(probabilities) <= top_k
    assert len(routing.domains) <= limit
    assert probabilities or routing.verdict == "no_route"

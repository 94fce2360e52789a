"""Taught cases, through the router and the default encoders. The sentences are model-written."""

import pytest

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case
from agent_reach.contracts.settings import RoutingSettings
from agent_reach.contracts.skill import Skill
from agent_reach.embedding.encoders import load_encoders
from agent_reach.routing.router import Router

FRAMES = ("where is my {}", "can you track my {}", "has my {} shipped", "my {} is late", "my {} has not arrived")
THINGS = ("order", "parcel", "package", "purchase", "delivery")
TRACK = Skill(name="track", description="Track an order", examples=[f.format(t) for f in FRAMES for t in THINGS])
CLAIM = Skill(name="claim", description="File an insurance claim")
OFFERS = [Offer("shop", TRACK, "shop"), Offer("shop", CLAIM, "shop")]


def fit(*taught, offers=OFFERS, **settings):
    return Router.fit(offers, load_encoders(None), RoutingSettings(**settings), taught)


def chosen(router, text):
    routing = router.route(text)
    return routing.candidates[0].offer.name if routing.verdict == "routed" else None


@pytest.mark.parametrize("skill", ["claim", None])
def test_one_case_settles_its_request_and_near_copies_and_leaves_the_rest(skill):
    copies = ("my parcel 4471 never arrived", "My parcel 90210 never arrived!", "hi, my parcel 12 never arrived")
    assert {chosen(fit(), text) for text in copies} == {"track"}
    for _ in ("fitted", "from the cache"):
        router = fit(Case(text=copies[0], skill=skill))
        assert {chosen(router, text) for text in copies} == {skill}
        assert {chosen(router, text) for text in ("where is my parcel", "has my parcel shipped")} == {"track"}


def test_among_many_cases_one_still_settles_its_copies_but_not_a_request_that_differs_in_the_telling_word():
    frames = ("my {} was damaged in the storm", "I want to claim for my stolen {}", "is my {} covered")
    texts = [frame.format(thing) for frame in frames for thing in ("car", "bike", "boat", "van")]
    texts += ["where is my claim, it has not arrived", "my parcel 4471 never arrived"]
    router = fit(*(Case(text=text, skill="claim") for text in texts))
    assert chosen(router, "hi, my parcel 12 never arrived") == "claim"
    assert chosen(router, "where is my order, it has not arrived") == "track"


def test_a_case_overrules_a_declared_example_and_an_earlier_case():
    text = "my order is late"
    assert chosen(fit(Case(text=text, skill=None), Case(text=text, skill="claim")), text) == "claim"
    assert chosen(fit(Case(text=text, skill="claim"), Case(text=text, skill=None)), text) is None


def test_a_masked_case_matches_the_request_it_came_from():
    router = fit(Case(text="track [email] [phone]", skill="claim"))
    assert chosen(router, "track maria.fernandez@mail.example.org 13800138000") == "claim"


def test_a_case_for_a_skill_that_is_not_registered_changes_nothing():
    text = "where is my order"
    router = fit(Case(text=text, skill="gone"), Case(text=text, skill="claim", agent_id="gone"))
    assert router.route(text) == fit().route(text)


def test_a_case_teaches_the_agent_it_names_or_else_all_that_offer_the_skill():
    twins, text = [Offer(agent, CLAIM, agent) for agent in "ab"], "a tree fell on the shed"
    routing = fit(Case(text=text, skill="claim", agent_id="b"), offers=twins).route(text)
    assert (routing.verdict, routing.candidates[0].offer.agent_id) == ("routed", "b")
    routing = fit(Case(text=text, skill="claim"), offers=twins).route(text)
    assert (routing.verdict, routing.confidence) == ("ambiguous", 0)


def test_a_calibrated_threshold_replaces_the_default_but_not_the_setting():
    text = "any news of the shipment"
    confidence = fit().route(text).confidence
    assert chosen(fit().calibrated(confidence), text) == "track"
    assert chosen(fit().calibrated(confidence + 1e-9), text) is None
    assert chosen(fit(min_confidence_threshold=0.1).calibrated(1), text) == "track"

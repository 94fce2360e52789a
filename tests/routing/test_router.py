"""These run the default encoders, which are downloaded on first use. The sentences are model-written."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.settings import RoutingSettings
from agent_reach.contracts.skill import Skill
from agent_reach.embedding.encoders import export_encoders, load_encoders
from agent_reach.routing import classifier, scorer
from agent_reach.routing.router import Router

ORDERS = Skill(name="order_query", description="查询订单状态、物流信息、支付信息")
OFFICE = [
    Skill(name="s1", description="Book a meeting room"),
    Skill(name="s2", description="重置账号密码"),
    Skill(name="s3", description="Report a broken printer", examples=["the printer is jammed", "打印机没墨了"]),
    Skill(name="s4", description="查询工资单", examples=["上个月发了多少工资", "看看我的工资条"]),
]
OFFICE_REQUESTS = {
    "reserve conference room 12B for Tuesday": "s1",
    "帮我订一间明天下午的会议室": "s1",
    "我忘记密码了": "s2",
    "reset the password for jsmith": "s2",
    "五楼的打印机坏了": "s3",
    "员工E2207三月的工资是多少": "s4",
    "show my salary for March": "s4",
    "红烧肉怎么做": None,
    "who won the match last night": None,
}


@pytest.fixture(scope="module")
def encoders():
    return load_encoders(None)


def fit(skills, encoders, agents=None):
    offers = [Offer(agent, skill, agent) for agent, skill in zip(agents or "a" * len(skills), skills, strict=True)]
    return Router.fit(offers, encoders, RoutingSettings())


def chosen(router, text):
    routing = router.route(text)
    return routing.candidates[0].offer.name if routing.verdict == "routed" else None


def scores(router):
    return [[(c.offer.name, c.probability) for c in router.route(text).candidates] for text in OFFICE_REQUESTS]


def test_with_no_skills_nothing_is_routed(encoders):
    routing = fit([], encoders).route("hello")
    assert (routing.verdict, routing.candidates) == ("no_route", ())


def test_one_description_is_enough_to_route_and_to_refuse(encoders):
    router = fit([ORDERS], encoders)
    for text in ("帮我查一下订单T10086现在到哪了", "訂單A77812發貨了嗎", "Where is order 5531? 🙏"):
        assert chosen(router, text) == "order_query"
    for text in ("今天天气怎么样", "tell me a joke", "帮我查一下明天的天气", "", "???", "\ud83d"):
        routing = router.route(text)
        assert (routing.verdict, len(routing.candidates)) == ("no_route", 1)


def test_requests_find_skills_in_either_language_from_any_thread(encoders):
    router = fit(OFFICE, encoders)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: chosen(router, text), OFFICE_REQUESTS)) == list(OFFICE_REQUESTS.values())


def test_a_skill_with_no_examples_holds_its_own_beside_one_with_many(encoders):
    frames = ("where is my {}", "can you track my {}", "I want to know when my {} arrives", "has my {} shipped")
    examples = [frame.format(thing) for frame in frames for thing in ("order", "parcel", "package", "purchase")]
    track = Skill(name="track", description="Track an order", examples=examples)
    router = fit([track, Skill(name="refund", description="Refund an order")], encoders)
    assert chosen(router, "I want a refund for my order") == "refund"
    assert chosen(router, "where has my delivery got to") == "track"


def test_skills_that_share_a_noun_are_told_apart_by_the_verb(encoders):
    skills = [
        Skill(
            name="s1", description="为员工申请年假 / Apply for annual leave", examples=["我要休假", "I need a day off"]
        ),
        Skill(
            name="s2",
            description="查询年假余额 / Check the leave balance",
            examples=["年假还剩几天", "我的年假用完了吗"],
        ),
    ]
    requests = {"王芳申请年假": "s1", "查询王芳的年假": "s2", "apply for leave": "s1", "check my leave": "s2"}
    router = fit(skills, encoders)
    assert {text: chosen(router, text) for text in requests} == requests


def test_skills_written_in_english_alone_are_found_from_other_languages(encoders):
    router = fit([OFFICE[0], Skill(name="s2", description="Reset a password")], encoders)
    for text in ("I forgot my password", "我忘记密码了"):
        assert chosen(router, text) == "s2"


def test_an_example_teaches_what_the_description_does_not_say(encoders):
    bare = Skill(name="s9", description="Facilities desk")
    taught = Skill(name="s9", description="Facilities desk", examples=["the air conditioning is too cold"])
    assert chosen(fit([bare, *OFFICE], encoders), "the aircon is freezing") is None
    assert chosen(fit([taught, *OFFICE], encoders), "the aircon is freezing") == "s9"


def test_not_for_turns_a_request_away_and_leaves_the_rest(encoders):
    narrow = fit([ORDERS.model_copy(update={"not_for": ["取消订单"]})], encoders)
    assert chosen(fit([ORDERS], encoders), "帮我取消这个订单") == "order_query"
    assert chosen(narrow, "帮我取消这个订单") is None
    assert chosen(narrow, "查一下订单B552的物流") == "order_query"


def test_a_skill_on_a_subject_of_the_background_is_still_found(encoders):
    assert chosen(fit([Skill(name="s", description="Play music"), *OFFICE], encoders), "put on some jazz") == "s"


@pytest.mark.parametrize("other_name", ["order_query", "lookup"])
def test_two_agents_with_the_same_text_are_ambiguous_until_one_is_dropped(encoders, other_name):
    router = fit([ORDERS, ORDERS.model_copy(update={"name": other_name})], encoders, agents="ab")
    assert router.route("Where is order 5531?").verdict == "ambiguous"
    assert router.route("Where is order 5531?", lambda offer: offer.agent_id == "b").verdict == "routed"


@pytest.mark.parametrize("description", ["", "Get the details"])
def test_names_tell_apart_one_agents_skills_when_descriptions_do_not(encoders, description):
    router = fit([Skill(name=name, description=description) for name in ("getInvoice", "flight_status")], encoders)
    assert router.route("what is the status of flight 77").candidates[0].offer.name == "flight_status"
    assert router.route("get me invoice 77").candidates[0].offer.name == "getInvoice"


def test_a_fit_is_reused_in_any_order_until_a_skill_changes(encoders, tmp_path, monkeypatch):
    monkeypatch.setattr(scorer, "cache_dir", lambda: tmp_path)
    fits = []
    monkeypatch.setattr(scorer, "fit_weights", lambda table: fits.append(table) or classifier.fit_weights(table))
    assert scores(fit(OFFICE, encoders)) == scores(fit(OFFICE[::-1], encoders))
    assert len(fits) == 1
    fit([*OFFICE[1:], OFFICE[0].model_copy(update={"not_for": ["hotel rooms"]})], encoders)
    assert len(fits) == 2


@pytest.mark.parametrize("limits", [{"_GROUP": 3, "_NEIGHBOURS": 1}, {"_GRAM_ROWS": 0}], ids=["groups", "no matrix"])
def test_the_ways_of_fitting_large_registries_route_the_same(encoders, tmp_path, monkeypatch, limits):
    monkeypatch.setattr(scorer, "cache_dir", lambda: tmp_path)
    for name, value in limits.items():
        monkeypatch.setattr(classifier, name, value)
    router = fit(OFFICE, encoders)
    assert {text: chosen(router, text) for text in OFFICE_REQUESTS} == OFFICE_REQUESTS


def test_exported_encoders_route_identically(encoders, tmp_path):
    exported = load_encoders(str(export_encoders(None, tmp_path / "encoder")))
    assert scores(fit(OFFICE, exported)) == scores(fit(OFFICE, encoders))

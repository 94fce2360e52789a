from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach.contracts.schema import Checker
from agent_reach.contracts.skill import Skill
from agent_reach.planning.arguments import Reader, Reading

NOW = datetime(2025, 6, 18, 9)
DATE = {"type": "string", "format": "date"}
NAME = {"type": "string", "examples": ["张三", "Lee, Ann"]}
FIND = Skill(name="find_customer", description="查找客户", input_schema={"customer_name": NAME})
ORDERS = Skill(name="list_orders", description="列出近期订单", input_schema={"customer_id": "integer"})
TRACK = Skill(name="track", description="查询物流", input_schema={"order_id": {"pattern": r"^T\d+$"}})
EVERYTHING = Skill(
    name="search_orders",
    description="Search orders",
    input_schema={
        "order_id": {"type": "string", "pattern": r"^T\d+$"},
        "user_id": "integer",
        "customer_name": NAME,
        "city": "string",
        "start_date": DATE,
        "end_date": DATE,
        "at": {"type": "string", "format": "time"},
        "min_amount": {"type": "number", "minimum": 0},
        "limit": {"type": "integer", "maximum": 50},
        "tags": {"type": "array", "items": {"enum": ["red", "加急"]}},
        "gift": "boolean",
        "reason": "string",
        "title": "string",
        "email": "string",
    },
)
READER = Reader([FIND, ORDERS, TRACK, EVERYTHING])
WORDS = "not only and to from since March last days ago pm one Ann red gift title is for via late outside midnight"
PIECES = [
    *'0123一两十万亿半点年月日号元到前下周天-/.:,，。"“”丰的不只和是😀İ²٣㈱\ud800\0\n',
    *("12", "31", "2024", "9999999999", "以上", "最近", "T1", "张三", "客户", "除了", "因为", "加急", "a@b.co"),
    *("以前", "底", "中旬", "今晚", "超过", "经"),
    *(f" {word} " for word in WORDS.split()),
]


def test_a_chain_accounts_for_what_any_of_its_skills_reads():
    request = READER.scan("查询客户张三的近期订单", NOW)
    chain = [(FIND, READER.read(request, FIND)), (ORDERS, Reading())]
    assert READER.unread(request, chain) == ()
    assert [phrase.text for phrase in READER.unread(request, chain[1:])] == ["张三"]


def test_a_clause_is_read_alone_with_spans_in_the_whole_text():
    request = READER.scan("查T1，再查t22", NOW)
    reading = READER.read(request, TRACK, (4, 9))
    found = reading.values["order_id"]
    assert (found.value, found.start, found.end, found.how) == ("T22", 6, 9, "pattern")
    assert READER.unread(request, [(TRACK, reading)], (4, 9)) == ()


def test_values_that_hold_commas_or_conjunctions_are_protected():
    text = 'lee, ann paid 1,200 on March 5, 2024 for "a, b" between 3 and 5'
    spans = [text[start:end] for start, end in READER.scan(text, NOW).protected]
    assert spans == ["lee, ann", "1,200", "March 5, 2024", '"a, b"', "between 3 and 5"]


def test_a_value_for_another_skills_argument_of_the_same_name_is_refused(read):
    ours, theirs = {"id": {"pattern": r"^A\d+$"}}, {"id": {"pattern": r"^B\d+$"}}
    assert read("show b12", ours, beside=theirs).reading.refused["id"].value == "B12"
    assert read("show C12", ours, beside=theirs).reading.refused == {}
    assert read("show A1 and B12", ours, beside=theirs).reading.refused == {}
    ours, theirs = {"colour": {"enum": ["red"]}}, {"colour": {"enum": ["blue"]}}
    assert list(read("a blue car", ours, beside=theirs).reading.refused) == ["colour"]
    assert read("not blue", ours, beside=theirs).reading.refused == {}
    assert read("a car", ours, beside=theirs).reading.refused == {}


def test_a_changed_skill_is_read_by_its_new_schema():
    for value in ("red", "blue"):
        skill = Skill(name="paint", description="Paint", input_schema={"colour": {"enum": [value]}})
        reader = Reader([skill])
        assert reader.read(reader.scan("red or blue", NOW), skill).values["colour"].value == value


def test_one_of_a_hundred_thousand_known_values_is_found(read):
    inputs = {"part": {"type": "string", "examples": [f"零件{number}型" for number in range(100_000)]}}
    assert read("查一下零件99999型", inputs).values == {"part": "零件99999型"}


def test_threads_share_a_reader():
    def order_of(number):
        return READER.read(READER.scan(f"订单T{number}", NOW), EVERYTHING).values["order_id"].value

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(order_of, range(50))) == [f"T{number}" for number in range(50)]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.integers(0, 5))
def test_any_text_gives_values_that_fit_the_schema_and_spans_inside_the_clause(text, skipped):
    request, span = READER.scan(text, NOW), (min(skipped, len(text)), len(text))
    reading = READER.read(request, EVERYTHING, span)
    assert Checker(EVERYTHING.input_schema).accepts({name: found.value for name, found in reading.values.items()})
    assert all(span[0] <= found.start < found.end <= span[1] for found in reading.values.values())
    assert set(reading.doubts) <= reading.values.keys()
    for phrase in READER.unread(request, [(EVERYTHING, reading)], span):
        assert phrase.text == text[phrase.start : phrase.end] != ""


@pytest.mark.parametrize("text", ["Dec 30 to Jan 2", "12月30日到1月2日"])
@pytest.mark.parametrize("now", [datetime(2026, 12, 26), datetime(2027, 1, 10)])
def test_a_range_spans_the_nearest_new_year(text, now):
    reading = READER.read(READER.scan(text, now), EVERYTHING)
    assert ([found.value for found in reading.values.values()], reading.doubts) == (["2026-12-30", "2027-01-02"], ())


@pytest.mark.parametrize("text", ["1月5日", "January 5 to January 7"])
def test_a_write_doubts_a_date_that_is_nearer_in_next_year(text):
    period = {"type": "object", "properties": {"start": DATE, "end": DATE}, "required": ["start", "end"]}
    skill = Skill(name="leave", description="Leave", input_schema=period, effect="write")
    assert READER.read(READER.scan(text, datetime(2026, 12, 26)), skill).doubts
    assert not READER.read(READER.scan(text, datetime(2026, 1, 2)), skill).doubts


@pytest.mark.parametrize(
    ("text", "values", "certain"),
    [
        ("whether encrypted or not", {}, True),
        ("encrypted or not", {}, True),
        ("不管是否加密", {}, True),
        ("加密不加密都行", {}, True),
        ("are there encrypted devices or not", {"encrypted": True}, False),
        ("check whether there are encrypted devices", {"encrypted": True}, True),
    ],
)
def test_a_flag_that_may_be_either_way_is_not_set(read, text, values, certain):
    outcome = read(text, {"encrypted": {"type": "boolean", "description": "是否加密"}}, "List devices")
    assert (outcome.values, outcome.certain) == (values, certain)


@pytest.mark.parametrize(
    ("text", "origin", "stop"),
    [
        ("from Paris via Rome", "Paris", "Rome"),
        ("从北京经上海", "北京", "上海"),
        ("从北京出发，上海转机", "北京", "上海"),
    ],
)
def test_a_stopover_is_no_destination(read, text, origin, stop):
    city = {"type": "string", "examples": ["Paris", "Rome", "北京", "上海"]}
    outcome = read(text, {"origin": city, "destination": city})
    assert (outcome.values, outcome.unread) == ({"origin": origin}, [stop])
    assert read(text, {"origin": city, "destination": city, "via": city}).values == {"origin": origin, "via": stop}
    unlisted = read(text, {"origin": "string", "destination": "string"})
    assert "destination" not in unlisted.values
    assert unlisted.values["origin"] == origin or not unlisted.certain


@pytest.mark.parametrize(
    ("text", "dept", "certain"),
    [
        ("Move him from IT to Sales", "Sales", True),
        ("Move him to Sales from IT", "Sales", True),
        ("从财务部调到研发部", "研发部", True),
        ("Move him from IT", "IT", False),
    ],
)
def test_a_change_takes_the_new_value(read, text, dept, certain):
    inputs = {"dept": {"enum": ["IT", "Sales", "财务部", "研发部"]}}
    outcome = read(text, inputs, "Move an employee from one department to another", effect="write")
    assert (outcome.values, outcome.certain) == ({"dept": dept}, certain)


def test_the_source_of_a_transfer_is_not_dropped_in_silence(read):
    outcome = read("pay from A1 to A2", {"account_id": {"pattern": r"^A\d$"}}, "Pay to an account", effect="write")
    assert (outcome.values, outcome.unread) == ({"account_id": "A2"}, ["A1"])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("把张三调到研发部", "张三"),
        ("张三休了几天年假", "张三"),
        ("张三歇了几天", "张三"),
        ("张三丰的订单", "张三丰"),
        ("把张三丰调到研发部", "张三丰"),
        ("张三丰休了几天年假", "张三丰"),
    ],
)
def test_a_verb_is_no_part_of_a_name(read, text, name):
    outcome = read(text, {"customer_name": NAME})
    assert (outcome.values, bool(outcome.reading.doubts)) == ({"customer_name": name}, name != "张三")

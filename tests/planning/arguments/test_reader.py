from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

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
WORDS = "not only and to from since March last days ago pm one Ann red gift title is for"
PIECES = [
    *'0123一两十万亿半点年月日号元到前下周天-/.:,，。"“”丰的不只和是😀İ²٣㈱\ud800\0\n',
    *("12", "31", "2024", "9999999999", "以上", "最近", "T1", "张三", "客户", "除了", "因为", "加急", "a@b.co"),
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

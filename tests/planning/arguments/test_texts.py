import pytest

CUSTOMER = {"customer_name": {"type": "string", "examples": ["张三", "Alan"]}}
REFUND = {"order_id": {"type": "string", "pattern": r"^T\d+$"}, "reason": "string"}
CITY = {"type": "string", "examples": ["北京", "上海", "Paris", "Oslo"]}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("查询客户赵六六的优惠券", "赵六六"),
        ("李有才的优惠券", "李有才"),
        ("客户宏达贸易有限公司的优惠券", "宏达贸易有限公司"),
        ("coupons of customer Alan Poe", "Alan Poe"),
        ("Show Mary Shelley's coupons", "Mary Shelley"),
        ("查询客户“x y”的优惠券", "x y"),
        ("查询客户的优惠券", None),
        ("客户信息", None),
    ],
)
def test_a_name_outside_the_list_is_caught_where_it_is_marked(read, text, name):
    outcome = read(text, CUSTOMER, "查询客户的优惠券")
    assert outcome.values.get("customer_name") == name
    assert outcome.certain


def test_a_longer_name_is_not_mistaken_for_a_known_one(read):
    outcome = read("张三丰的优惠券", CUSTOMER, "查询客户的优惠券")
    assert (outcome.values, outcome.reading.doubts) == ({"customer_name": "张三丰"}, ("customer_name",))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("订单T1申请退款，原因是屏幕有划痕", "屏幕有划痕"),
        ("订单T1退款，因为不亮，而且3天就坏了，谢谢", "不亮，而且3天就坏了"),
        ("因为尺码不对，订单T1申请退款", "尺码不对"),
        (
            "refund order T1 because the screen is cracked, and it won't boot.",
            "the screen is cracked, and it won't boot",
        ),
        ("refund T1 since it arrived broken", "it arrived broken"),
        ('refund T1, reason: "too small"', "too small"),
    ],
)
def test_a_reason_runs_over_commas_to_the_next_request(read, text, reason):
    outcome = read(text, REFUND, "为订单申请退款", effect="write")
    assert outcome.values == {"order_id": "T1", "reason": reason}
    assert outcome.certain


def test_a_reason_that_nothing_marks_is_a_doubt(read):
    outcome = read("订单T1退款，屏幕碎了", REFUND, "为订单申请退款", effect="write")
    assert (outcome.values["reason"], outcome.reading.doubts) == ("屏幕碎了", ("reason",))


def test_free_text_ends_where_another_field_is_named(read):
    outcome = read("title is Printer jam, priority high", {"title": "string", "priority": {"enum": ["low", "high"]}})
    assert outcome.values == {"title": "Printer jam", "priority": "high"}


@pytest.mark.parametrize(
    ("text", "origin", "destination"),
    [("to Oslo from Paris", "Paris", "Oslo"), ("北京飞上海", "北京", "上海"), ("去北京，从上海出发", "上海", "北京")],
)
def test_two_arguments_of_one_type_are_told_apart_by_context(read, text, origin, destination):
    outcome = read(text, {"origin": CITY, "destination": CITY})
    assert outcome.values == {"origin": origin, "destination": destination}
    assert outcome.certain


def test_examples_teach_which_argument_a_word_introduces(read):
    inputs, text = {"a": CITY, "b": CITY}, "avoiding Oslo, via Paris"
    examples = [{"text": "go via Oslo avoiding Paris", "args": {"a": "Oslo", "b": "Paris"}}]
    assert read(text, inputs).reading.doubts
    taught = read(text, inputs, examples=examples)
    assert (taught.values, taught.reading.doubts) == ({"a": "Paris", "b": "Oslo"}, ())

import pytest

BARE = {"order_id": "string", "user_id": "string"}
TRACKS = "查询订单状态、物流信息、支付信息"
STATUS = {"type": "integer", "enum": [1, 2], "labels": {1: ["待支付", "unpaid"], 2: ["已支付", "已付款", "paid"]}}


def patterned(pattern):
    return {"code": {"type": "string", "pattern": pattern}}


@pytest.mark.parametrize(
    ("pattern", "text", "value"),
    [
        (r"^T\d{5}$", "查一下t10086到哪了", "T10086"),
        (r"T\d{5}", "查一下Ｔ１００８６", "T10086"),
        (r"\bInv-[a-f]\d+\b", "看看INV-A12吧", "Inv-a12"),
        (r"^(A\d+|B\d+)$", "show b7, please", "B7"),
        (r"^[^\W_]\d{3}$", "show k123", "k123"),
        (r"^[A-Z]{3}$", "the fee in EUR", "EUR"),
        (r"^[京沪][A-Z]\d{5}$", "车牌沪a12345的违章", "沪A12345"),
        (r"^T\d{5}$", "XT10086", None),
        (r"^T\d{5}$", "T100867", None),
        (r"^T\d{5}$", "T10086-2", None),
        (r"^\d{4}$", "on 2024-03-05", None),
    ],
)
def test_a_pattern_is_found_whole_and_in_its_own_spelling(read, pattern, text, value):
    assert read(text, patterned(pattern)).values.get("code") == value


def test_a_pattern_that_backtracks_for_ever_finds_nothing(read):
    assert read("a" * 3000 + "1", patterned(r"^(a|aa)+(a+)+b$")).values == {}


@pytest.mark.parametrize(
    "text",
    ["帮我查一下订单T10086现在到哪了", "Where is order T10086?", "T10086发货了没有", "訂單號：T10086 😀"],
)
def test_a_bare_id_goes_to_the_field_that_the_skill_is_about(read, text):
    outcome = read(text, BARE, TRACKS)
    assert outcome.values == {"order_id": "T10086"}
    assert outcome.certain


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("工单INC-2024-001处理得怎么样", {"ticket_no": "INC-2024-001"}),
        ("ticket 12-34", {"ticket_no": "12-34"}),
        ("status of ticket #4521", {"ticket_no": "4521"}),
        ("发票F77对应的工单W3", {"invoice_id": "F77", "ticket_no": "W3"}),
        ("tracking number 1Z999AA10", {"tracking_number": "1Z999AA10"}),
    ],
)
def test_ids_are_told_apart_by_their_labels_in_either_language(read, text, values):
    outcome = read(text, {"invoice_id": "string", "ticket_no": "string", "tracking_number": "string"})
    assert outcome.values == values
    assert outcome.certain


def test_an_id_that_nothing_places_is_a_doubt(read):
    assert read("look at X12", {"invoice_id": "string", "ticket_no": "string"}).reading.doubts == ("invoice_id",)


def test_the_id_of_another_thing_is_left_unread(read):
    outcome = read("用户U7的订单", {"order_id": "string"}, TRACKS)
    assert (outcome.values, outcome.unread) == ({}, ["U7"])


def test_listed_values_for_one_argument_are_kept_in_order(read):
    outcome = read("订单T10086、T10087和T10088", BARE, TRACKS)
    assert outcome.values == {"order_id": "T10086"}
    assert [found.value for found in outcome.reading.others["order_id"]] == ["T10087", "T10088"]
    assert outcome.certain


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("in NEW YORK", "New York"),
        ("in york", "York"),
        ("in Yorkshire", None),
        ("去臺北", "台北"),
        ("bus in town", None),
    ],
)
def test_the_longest_known_value_wins_at_word_boundaries(read, text, value):
    outcome = read(text, {"stop": {"enum": ["York", "New York", "台北", "IN"]}})
    assert outcome.values.get("stop") == value


def test_a_label_gives_its_code_in_the_declared_type(read):
    assert read("已付款的订单", {"status": STATUS}).values == {"status": 2}
    assert read("unpaid orders", {"status": STATUS}).values == {"status": 1}


def test_an_array_takes_every_value_but_not_the_words_between(read):
    inputs = {"tags": {"type": "array", "items": {"enum": ["red", "blue", "green"]}}}
    outcome = read("blue before March and red", inputs)
    assert (outcome.values, outcome.unread) == ({"tags": ["blue", "red"]}, ["before March"])


@pytest.mark.parametrize(
    "text", ["不是已支付的", "除了已支付的", "已支付的除外", "not paid", "orders except paid or unpaid ones"]
)
def test_a_negated_value_is_never_given(read, text):
    outcome = read(text, {"status": STATUS})
    assert outcome.values == {}
    assert outcome.unread


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("direct flights", {"direct": True}),
        ("non-direct flights", {"direct": False}),
        ("flights with free wifi", {"free_wifi": True}),
        ("flights", {}),
    ],
)
def test_a_flag_is_set_by_its_own_word(read, text, values):
    outcome = read(text, {"direct": "boolean", "free_wifi": "boolean"}, "Search flights")
    assert outcome.values == values
    assert outcome.certain


def test_an_optional_field_as_pydantic_writes_it_is_read(read):
    inputs = {"size": {"anyOf": [{"type": "string", "enum": ["small", "extra_large"]}, {"type": "null"}]}}
    assert read("an extra large one", inputs).values == {"size": "extra_large"}


@pytest.mark.parametrize(
    ("text", "values", "certain"),
    [
        ("查订单A20417里Mate60的物流", {"order_id": "A20417"}, False),
        ("Where is my RX7 order?", {}, False),
        ("Where is order RX7?", {"order_id": "RX7"}, True),
        ("Where is SO20417?", {"order_id": "SO20417"}, True),
    ],
)
def test_a_product_name_is_no_id_unless_it_is_introduced_as_one(read, text, values, certain):
    outcome = read(text, {"order_id": "string", "user_id": "string"}, "查询订单的物流")
    assert (outcome.values, outcome.certain) == (values, certain)


@pytest.mark.parametrize(
    ("text", "values"), [("Please open a new case", {}), ("Open cases", {"state": "open"})], ids=["verb", "state"]
)
def test_a_choice_that_is_used_as_a_verb_is_no_filter(read, text, values):
    outcome = read(text, {"state": {"enum": ["open", "shut"]}}, "List cases")
    assert (outcome.values, outcome.certain) == (values, bool(values))

import pytest

CUSTOMER = {"customer_name": {"type": "string", "examples": ["张三", "Ann Lee"]}}
ELSEWHERE = {"city": {"examples": ["北京"]}, "status": {"enum": [1], "labels": {1: ["已发货", "shipped"]}}}
LISTS = "查询客户的近期订单"
LEADER = "查询市场份额最高的竞争对手"


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("Ann Lee's orders, only paid ones", "only paid ones"),
        ("Ann Lee's orders except March", "except March"),
        ("Ann Lee's gift orders", "gift"),
        ("Ann Lee's shipped orders", "shipped"),
        ("Ann Lee's orders with a voucher", "with a voucher"),
        ("Ann Lee's oldest order", "oldest"),
        ("张三最近一笔订单", "最近一笔"),
        ("华东地区张三的订单", "华东"),
        ("张三上个月的订单", "上个月"),
        ("张三已取消的订单", "已取消的"),
        ("张三退货的订单", "退货"),
        ("张三在北京的订单", "北京"),
        ("张三超过５００元的订单", "超过５００元"),
        ("张三的订单T77", "T77"),
        ("不要退款，只查张三的订单", "不要退款"),
    ],
)
def test_a_condition_that_no_argument_takes_is_named_as_written(read, text, unread):
    assert read(text, CUSTOMER, LISTS, beside=ELSEWHERE).unread == [unread]


@pytest.mark.parametrize(
    "text",
    [
        "你好，麻烦帮我看一下张三最近的订单，谢谢",
        "张三有没有订单",
        "不好意思，张三的订单一共花了多少钱",
        "Hi Sam, I'm not feeling well. Could you pull up the latest orders of Ann Lee?",
    ],
)
def test_greetings_background_and_rewordings_are_not_unread(read, text):
    assert read(text, CUSTOMER, LISTS, beside=ELSEWHERE).certain


@pytest.mark.parametrize(
    "text",
    ["T1退款到账了没有", "T1是不是已发货", "T1已支付吗", "T1还没收到", "Has order T1 shipped?", "is T1 paid or not"],
)
def test_a_question_about_one_thing_is_no_filter_or_negation(read, text):
    outcome = read(text, {"order_id": "string"}, "查询订单状态", beside=ELSEWHERE)
    assert outcome.values == {"order_id": "T1"}
    assert outcome.certain


@pytest.mark.parametrize("text", ["refund T1 if it hasn't shipped", "don't refund T1", "T1没发货的话就退款"])
def test_a_condition_on_a_write_is_unread(read, text):
    assert read(text, {"order_id": "string"}, "Refund an order", effect="write").unread


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("谁是市场份额最高的竞争对手？", []),
        ("Who has the largest market share?", []),
        ("市场份额最低的竞争对手", ["最低"]),
        ("价格最高的竞争对手", ["价格最高"]),
        ("the second largest competitor", ["second"]),
    ],
)
def test_only_the_skills_own_superlative_is_read(read, text, unread):
    assert read(text, {}, LEADER).unread == unread


def test_a_skill_with_no_schema_takes_the_request_whole(read):
    assert read("not T1, only March", None).certain


def test_a_word_glued_to_a_known_value_is_unread(read):
    outcome = read("星云手表Pro的价格", {"product": {"examples": ["星云手表"]}}, "Check a product's price")
    assert outcome.unread == ["Pro"]


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("bake a vegan cookie", "vegan"),
        ("cookies, something crunchy", "crunchy"),
        ("a generously sized box", "generously"),
    ],
)
def test_an_unknown_word_that_describes_what_is_wanted_is_unread(read, text, unread):
    assert read(text, {"size": {"enum": ["S", "XL"]}}, "Bake cookies").unread == [unread]


def test_a_choice_that_describes_another_thing_is_a_guess(read):
    inputs = {"tier": {"enum": ["family", "solo"]}}
    assert read("show the family rooms", inputs, "List rooms").certain
    assert read("we have a family reunion, show the rooms", inputs, "List rooms").reading.doubts == ("tier",)


def test_a_word_that_is_both_a_value_and_a_flag_is_a_guess(read):
    inputs = {"style": {"enum": ["organic", "classic"]}, "is_organic": "boolean"}
    assert read("organic teas", inputs, "List teas").reading.doubts == ("style",)


PERSON = {"user_name": {"type": "string", "examples": ["林岚", "Dana Reyes"]}}


@pytest.mark.parametrize(
    ("text", "description", "unread"),
    [
        ("林岚丈夫的近期借阅", "查询用户的近期借阅", ["丈夫"]),
        ("林岚的室友有哪些借阅", "查询用户的借阅", ["室友"]),
        ("Show the loans of Dana Reyes's boss", "List the loans of a user", ["boss"]),
        ("Show Dana Reyes's loans", "List the loans of a user", []),
        ("林岚用掉多少积分", "查询用户的剩余积分", ["用掉"]),
        ("林岚用掉多少积分", "Show the points that a user has redeemed", []),
        ("How many study days does Dana Reyes have?", "Show the holiday days of a user", ["study"]),
        ("List loans regarding atlases", "List the loans of a user", ["regarding atlases"]),
        ("列出地图相关的借阅", "查询用户的借阅", ["地图"]),
        ("哪个是海外销量冠军", "查询销量冠军", ["海外"]),
    ],
)
def test_a_word_that_changes_whose_or_which_records_are_meant_is_unread(read, text, description, unread):
    assert read(text, PERSON, description).unread == unread

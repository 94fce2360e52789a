import json
import random
import uuid
from datetime import datetime, timedelta
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach.masking import mask
from tests.masking import samples

PERSONAL = {
    "phone": [
        *("13800138000", "138 0013 8000", "138-0013-8000", "138.0013.8000", "1380 013 8000", "１３８００１３８０００"),
        *("+8613800138000", "+86 138 0013 8000", "(+86) 13800138000", "0086-13800138000", "＋８６ 138－0013－8000"),
        *("010-12345678", "01062345678", "(010) 6234 5678", "（0755）8234567", "0571 8823 4567", "+86 10 6234 5678"),
        *("+1 (415) 555-0132", "415-555-0132", "(415) 555-0132", "+44 20 7946 0958", "+33 1 23 45 67 89"),
        *("+44 (0)20 7946 0958", "0044 20 7946 0958", "+852 2123 4567", "400-820-8820", "07700 900123"),
    ],
    "id": ["11010519491231002X", "11010519491231002x", "440524198001010014", "110105 19491231 002X"],
    "card": ["4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005", "6200000000000005"],
    "email": ["alice@example.com", "a.b+c@mail.example.com.cn", "13800138000@example.com", "alice＠example．com"],
}
CASES = [(kind, value) for kind, values in PERSONAL.items() for value in values]


@pytest.mark.parametrize(("kind", "value"), CASES)
def test_the_whole_value_becomes_its_kind(kind, value):
    for sentence in ("{}", "电话{}谢谢", "It is {}.", "联系：{}，或（{}）", "a={}&b", "'{}'", "{}\n2"):
        assert mask(sentence.replace("{}", value)) == sentence.replace("{}", f"[{kind}]")


@pytest.mark.parametrize(("kind", "value"), [case for case in CASES if case[0] != "email"])
def test_a_number_in_a_url_is_masked_however_it_is_escaped(kind, value):
    for escape in (quote, quote_plus):
        for before, after in (("", ""), ("It is ", ", thanks"), ("😀电话", "谢谢")):
            url = f"400 for url 'http://crm/find?q={escape(before)}{{}}{escape(after)}&page=2'"
            assert mask(url.format(escape(value))) == url.format(f"[{kind}]")


@pytest.mark.parametrize(("kind", "value"), [case for case in CASES if case[0] != "email"])
def test_a_number_in_quoted_json_or_bytes_is_masked(kind, value):
    for quoted in (json.dumps, lambda text: repr(text.encode())):
        assert mask(quoted(f"😀我的是{value}，谢谢")) == quoted(f"😀我的是[{kind}]，谢谢")


@pytest.mark.parametrize("text", ["/find?q=order%2013800138000", "sum=212+555+1234", "%E8%AF%ZZ%20123456%ED%A0%80"])
def test_escapes_that_hide_no_personal_number_stay(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("13800138000/13900139000 13700137000", "[phone]/[phone] [phone]"),
        ("13800138000-13900139000", "[phone]-[phone]"),
        ("1.13800138000 2.13900139000", "1.[phone] 2.[phone]"),
        ("tel13800138000 TEL:13800138000", "tel[phone] TEL:[phone]"),
        ("2024 4111 1111 1111 1111 12/30", "2024 [card] 12/30"),
        ("卡号6205 5000 0000 0000 004", "卡号[card]"),
        ("旧证110105491231002", "旧证[id]"),
    ],
)
def test_values_are_told_from_their_neighbours(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        *("T10086", "T13800138000", "ORD-13800138000", "20240501-13800138000", "202405011230450001"),
        *("13800138000.50", "¥15000000000", "15000000000元", "1,380,013,800.00", "+12345678.90", "0.13800138000"),
        *("2024-05-01 12:30:45.123456+08:00", "1714566645", "1714566645123", "135 2024-01-15", "192.168.100.200"),
        *("4111111111111112", "ab13800138000cdef0123456", "12345678-1234-4234-8234-a13800138000", "@alice", "3@4.50"),
    ],
)
def test_other_numbers_stay_whole(text):
    assert mask(f"见 {text} 。") == f"见 {text} 。"


def test_generated_ids_amounts_and_times_stay_whole():
    rng = random.Random(0)
    for _ in range(2000):
        moment = datetime(2020, 1, 1) + timedelta(seconds=rng.randrange(3 * 10**8))
        values = [
            str(uuid.UUID(int=rng.getrandbits(128))),
            *(f"{rng.getrandbits(128):032x}", f"{rng.getrandbits(128):032X}", f"{rng.uniform(0, 1e11):.2f}"),
            *(str(moment), int(moment.timestamp() * 1000), f"{moment:%Y%m%d%H%M%S}{rng.randrange(100):02}"),
            *(f"{moment:%y%m%d}{rng.randrange(10**10):010}", str(rng.random())),
        ]
        assert mask(values) == values


def test_nested_values_keys_and_integers_are_masked_in_a_copy():
    value = {"to": [{"tel": 13800138000, "card": 4111111111111111}], "a@example.com": 1, "b@example.com": 2.5}
    before = json.dumps(value)
    assert mask(value) == {"to": [{"tel": "[phone]", "card": "[card]"}], "[email]": 1, "[email] 3": 2.5}
    assert json.dumps(value) == before


@pytest.mark.parametrize("unit", samples.HOSTILE)
def test_a_long_run_of_near_misses_is_got_through(unit):
    assert mask(f"@{unit * (50_000 // len(unit))}，13800138000").endswith("，[phone]")


@settings(derandomize=True, deadline=None)
@given(st.from_regex(r"1[3-9][0-9]{9}", fullmatch=True), st.sampled_from(["", " ", "-"]), st.text("电话 ，。:ab\n"))
def test_no_mobile_number_survives(number, gap, words):
    typed = gap.join([number[:3], number[3:7], number[7:]])
    assert mask(f"{words}号{typed}，{words}") == f"{words}号[phone]，{words}"


@pytest.mark.parametrize("kind", samples.PERSONAL)
def test_generated_personal_data_leaves_nothing_in_a_sentence(kind):
    rng = random.Random(0)
    for _ in range(1500):
        (label, value), sentence = samples.PERSONAL[kind](rng), rng.choice(samples.SENTENCES)
        masked = mask(sentence.format(label + value))
        assert masked in [sentence.format(f"{label}[{each}]") for each in samples.PERSONAL], label + value
        assert mask(masked) == masked


def test_under_half_a_percent_of_order_numbers_amounts_and_times_are_masked():
    assert sum(mask(text) != text for text in samples.impersonal(random.Random(0), 10_000)) < 50


@pytest.mark.parametrize(
    "text",
    [
        *("订单号13800138000", "快递单号是 13800138000", "order #13800138000", "Order number is 4111111111111111"),
        *("金额15000000000", "HOTEL13800138000", "手机 2024-05-01 到货", "iPhone 12345678", "手机销售额12345678"),
        *("I forgot my password", "the password is wrong", "password reset link", "password: is required"),
        *("密码是多少", "密码是8位的", "密码错误3次", "the token is expired", "max_tokens=100000", "token: 512"),
        *("bearer of bad news", "password=${DB_PASSWORD}", "task-force-meeting-notes-2024", "二〇二四年五月一日"),
        *("How do I change my password to something safer", "see page#section.two", "meet @ 10.30"),
    ],
)
def test_the_words_beside_a_value_can_show_that_it_is_harmless(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("13800138000的订单", "[phone]的订单"),
        ("refund 13800138000, payment: 4111111111111111", "refund [phone], payment: [card]"),
        ("057188234567 或 电话031688234567", "[phone] 或 电话[phone]"),
        (r"{\"pwd\": \"two words\"}", r"{\"pwd\": \"[key]\"}"),
        ("订单手机号13800138000", "订单手机号[phone]"),
        ("the number on my order is 13800138000", "the number on my order is [phone]"),
        ("phone for the order: 13800138000", "phone for the order: [phone]"),
        ("订单 138 0013 8000", "订单 [phone]"),
        ("电话13800138000订单号13900139000", "电话[phone]订单号13900139000"),
        ("TEL13800138000 13900139000", "TEL[phone] [phone]"),
        ("my password is swordfish.", "my password is [key]."),
        ("密码是abc，电话13800138000", "密码是[key]，电话[phone]"),
        ('{"password": "two words", "n": 1}', '{"password": "[key]", "n": 1}'),
        ("mysql://ada:p@ss@db.example.com/shop", "mysql://ada:[key]@db.example.com/shop"),
        ("/send?access_token=0a1b2c3d4e&to=a%40example.com", "/send?access_token=[key]&to=[email]"),
        ("/login?pwd=abc&n=1", "/login?pwd=[key]&n=1"),
        ("私钥 -----BEGIN EC PRIVATE KEY-----\nMHcCAQ 被截断了", "私钥 [key]被截断了"),
    ],
)
def test_the_words_beside_a_value_can_show_that_it_is_personal(text, masked):
    assert mask(text) == masked


def test_a_fields_name_says_what_its_value_is():
    kept = {"order_id": "13800138000", "orderNo": [13800138000], "金额": 15000000000, "idempotency_key": "abcdef"}
    kept |= {"has_password": True, "password": "", "phone_id": 12345678, "phone": "none", "tokens": 123456}
    assert mask(kept) == kept
    given = {"order_phone": "13800138000", "homePhone": 62345678, "手机号": 13800138000.0, "order": "tel 13800138000"}
    assert list(mask(given).values()) == ["[phone]", "[phone]", "[phone]", "tel [phone]"]
    assert set(mask({"password": 1234, "X-API-Key": "abcdef", "clientSecret": "abcdef"}).values()) == {"[key]"}


@given(st.lists(st.sampled_from(samples.HOSTILE) | st.text(max_size=3)).map("".join))
def test_any_text_can_be_masked_as_a_value_and_under_any_name(text):
    assert not mask(f"{text}\ud800。\n13800138000").endswith("8000")
    assert len(mask({"order": text, "phone": text, "password": text, "n": {text: 1}})) == 4

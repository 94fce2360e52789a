import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

DATE = {"type": "string", "format": "date"}
AMOUNTS = {"min_amount": "number", "max_amount": "number", "limit": {"type": "integer", "maximum": 100}}
PERIOD = {"start_date": DATE, "end_date": DATE}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("三百五十元", 350),
        ("一百零五块", 105),
        ("两万三元", 23000),
        ("一亿二千万元", 120_000_000),
        ("1.5万元", 15000),
        ("四点五元", 4.5),
        ("$1,200.50", 1200.5),
        ("5k dollars", 5000),
        ("two thousand and twenty-five dollars", 2025),
        ("amount -3", -3),
    ],
)
def test_numerals_are_read_in_digits_chinese_and_english(read, text, value):
    outcome = read(text, {"amount": "number"})
    assert outcome.values == {"amount": value}
    assert outcome.certain


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**15))
def test_an_amount_with_separators_keeps_every_digit(read, amount):
    assert read(f"{amount:,}元", {"amount": "number"}).values == {"amount": amount}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("150到500元", {"min_amount": 150, "max_amount": 500}),
        ("三四百元", {"min_amount": 300, "max_amount": 400}),
        ("十五六元", {"min_amount": 15, "max_amount": 16}),
        ("the top-3", {"limit": 3}),
        ("3到5万元", {"min_amount": 30000, "max_amount": 50000}),
        ("between $10 and $20", {"min_amount": 10, "max_amount": 20}),
        ("100元以上500元以下的前十条", {"min_amount": 100, "max_amount": 500, "limit": 10}),
        ("金额不超过200", {"max_amount": 200}),
        ("no less than 40 dollars", {"min_amount": 40}),
        ("帮我找一个，看一下", {}),
    ],
)
def test_ranges_and_bounds_go_to_their_ends(read, text, values):
    outcome = read(text, AMOUNTS)
    assert outcome.values == values
    assert outcome.certain


def test_a_range_is_never_half_taken_in_silence(read):
    assert not read("150到500元", {"min_amount": "number"}).certain
    assert not read("150到500元", {"amount": "number"}).certain


def test_a_number_in_the_wrong_unit_is_left_unread(read):
    outcome = read("over 4 stars", AMOUNTS)
    assert (outcome.values, outcome.unread) == ({}, ["over 4 stars"])


def test_a_number_beyond_the_maximum_is_refused(read):
    reading = read("top 500", AMOUNTS).reading
    assert (reading.values, reading.refused["limit"].value) == ({}, 500)


def test_counts_are_told_apart_by_what_they_count(read):
    inputs = {"number_of_rooms": "integer", "guests": "integer"}
    assert read("one room for 3 people", inputs).values == {"number_of_rooms": 1, "guests": 3}
    assert read("两个人，3间客房", inputs).values == {"number_of_rooms": 3, "guests": 2}


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("2024-03-05", "2024-03-05"),
        ("二〇二四年三月五日", "2024-03-05"),
        ("去年12月1号", "2024-12-01"),
        ("后天", "2025-06-20"),
        ("下周一", "2025-06-23"),
        ("三天前", "2025-06-15"),
        ("on the 5th of March", "2025-03-05"),
        ("March 5th, 2023", "2023-03-05"),
        ("Friday next week", "2025-06-27"),
        ("the day after tomorrow", "2025-06-20"),
        ("25/12/2024", "2024-12-25"),
    ],
)
def test_a_date_is_read_against_now(read, text, day):
    outcome = read(text, {"day": DATE})
    assert outcome.values == {"day": day}
    assert outcome.certain


def test_a_date_with_two_readings_is_a_doubt(read):
    assert read("01/02/2024", {"day": DATE}).reading.doubts == ("day",)


@pytest.mark.parametrize("text", ["2024-02-30", "上个月"])
def test_what_is_no_single_day_is_left_unread(read, text):
    outcome = read(text, {"day": DATE})
    assert (outcome.values, outcome.unread) == ({}, [text])


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("上个月", "2025-05-01", "2025-05-31"),
        ("去年第四季度", "2024-10-01", "2024-12-31"),
        ("2024年2月", "2024-02-01", "2024-02-29"),
        ("2024年3月1日到5日", "2024-03-01", "2024-03-05"),
        ("昨天", "2025-06-17", "2025-06-17"),
        ("in the last 7 days", "2025-06-12", "2025-06-18"),
        ("from 2024-01-01 to 2024-02-01", "2024-01-01", "2024-02-01"),
        ("since March", "2025-03-01", None),
        ("before 2025-03-01", None, "2025-02-28"),
    ],
)
def test_a_period_fills_its_two_ends(read, text, first, last):
    outcome = read(text, PERIOD)
    assert (outcome.values.get("start_date"), outcome.values.get("end_date")) == (first, last)
    assert outcome.certain


def test_a_period_also_serves_a_count_of_days_or_a_year_and_month(read):
    assert read("最近30天", {"days": "integer"}).values == {"days": 30}
    assert read("2024年3月", {"year": "integer", "month": "integer"}).values == {"year": 2024, "month": 3}
    assert read("last month", {"month": "string"}).values == {"month": "2025-05"}


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("明天下午3点半", "15:30"),
        ("明晚8点", "20:00"),
        ("tomorrow at 12 am", "00:00"),
        ("tomorrow, quarter to 5 in the evening", "16:45"),
        ("tomorrow 09:05", "09:05"),
    ],
)
def test_a_time_is_read_beside_its_date(read, text, clock):
    outcome = read(text, {"day": DATE, "at": {"type": "string", "format": "time"}})
    assert outcome.values == {"day": "2025-06-19", "at": clock}
    assert outcome.certain


def test_a_date_and_a_time_make_one_instant(read):
    outcome = read("明天下午3点", {"at": {"type": "string", "format": "date-time"}})
    assert outcome.values == {"at": "2025-06-19T15:00:00"}


def test_an_open_period_runs_to_today_where_its_end_is_required(read):
    outcome = read("今年以来", {"type": "object", "properties": PERIOD, "required": list(PERIOD)})
    assert outcome.values == {"start_date": "2025-01-01", "end_date": "2025-06-18"}
    assert outcome.certain


def test_a_rank_is_no_page(read):
    assert read("the top-1 book", {"page": "integer"}).values == {}
    assert read("page 2 of the books", {"page": "integer"}).values == {"page": 2}
    assert read("看第2页", {"page": "integer"}).values == {"page": 2}


def test_a_numeral_in_the_skills_own_phrase_counts_nobody(read):
    assert read("look for one time passes", {"guests": "integer"}, "Sell one-time passes").values == {}


def required(inputs):
    return {"type": "object", "properties": inputs, "required": list(inputs)}


def ends(outcome):
    return outcome.values.get("start_date"), outcome.values.get("end_date")


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("bought more than 30 days ago", None, "2025-05-18"),
        ("at least 2 years ago", None, "2023-06-18"),
        ("over a year ago", None, "2024-06-17"),
        ("3 days ago or earlier", None, "2025-06-15"),
        ("less than 3 days ago", "2025-06-16", "2025-06-18"),
        ("三个月以前的", None, "2025-03-18"),
        ("超过半年前", None, "2024-12-17"),
        ("二〇二四年以前", None, "2023-12-31"),
        ("3月中旬", "2025-03-11", "2025-03-20"),
        ("去年2月下旬", "2024-02-21", "2024-02-29"),
        ("3月底前", None, "2025-03-31"),
        ("by the end of March", None, "2025-03-31"),
        ("从3月初到4月底", "2025-03-01", "2025-04-30"),
        ("the first half of 2024", "2024-01-01", "2024-06-30"),
        ("from March last year", "2024-03-01", "2024-03-31"),
        ("from yesterday", "2025-06-17", "2025-06-17"),
        ("from March onwards", "2025-03-01", None),
        ("from March 5", "2025-03-05", None),
        ("from next month", "2025-07-01", None),
        ("Dec 30 to Jan 2, 2025", "2024-12-30", "2025-01-02"),
        ("2023年11月到2月", "2023-11-01", "2024-02-29"),
        ("上周一到周三", "2025-06-09", "2025-06-11"),
    ],
)
def test_distances_portions_and_ranges_give_the_ends_that_they_state(read, text, first, last):
    outcome = read(text, PERIOD)
    assert ends(outcome) == (first, last)
    assert outcome.certain


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("3月底", "2025-03-21", "2025-03-31"),
        ("late March", "2025-03-21", "2025-03-31"),
        ("from mid-March", "2025-03-11", "2025-03-20"),
        ("上个月初", "2025-05-01", "2025-05-10"),
        ("2 years ago", "2023-06-18", "2023-06-18"),
        ("March 5 to March 1", "2025-03-05", "2026-03-01"),
        ("start Dec 30, end Jan 2", "2025-12-30", "2025-01-02"),
    ],
)
def test_a_period_with_no_clear_ends_is_a_doubt(read, text, first, last):
    outcome = read(text, PERIOD)
    assert ends(outcome) == (first, last)
    assert outcome.reading.doubts


def test_a_distance_is_one_day_to_a_field_that_takes_one(read):
    outcome = read("三天之后", {"day": DATE})
    assert (outcome.values, outcome.certain) == ({"day": "2025-06-21"}, True)


@pytest.mark.parametrize(
    ("text", "instant", "certain"),
    [
        ("今晚12点", "2025-06-19T00:00:00", True),
        ("明天晚上12点半", "2025-06-20T00:30:00", True),
        ("今天24点", "2025-06-19T00:00:00", True),
        ("tonight at 1 am", "2025-06-19T01:00:00", True),
        ("midnight tonight", "2025-06-19T00:00:00", True),
        ("Friday at midnight", "2025-06-21T00:00:00", False),
        ("明天凌晨1点", "2025-06-19T01:00:00", True),
    ],
)
def test_a_night_runs_into_the_next_day(read, text, instant, certain):
    outcome = read(text, {"at": {"type": "string", "format": "date-time"}})
    assert (outcome.values, outcome.certain) == ({"at": instant}, certain)


@pytest.mark.parametrize("text", ["请明天的假", "Book leave on 2025-06-19"])
def test_one_day_fills_a_required_start_and_end(read, text):
    outcome = read(text, required(PERIOD), "请假 / Book leave", effect="write")
    assert (ends(outcome), outcome.certain) == (("2025-06-19", "2025-06-19"), True)


@pytest.mark.parametrize(
    "text", ["请假到明天", "明天开始请假", "明天请三天假", "leave from tomorrow", "leave on Monday for a week"]
)
def test_a_day_that_is_one_end_does_not_fill_the_other(read, text):
    assert len(read(text, required(PERIOD), "请假 / Book leave", effect="write").values) == 1


@pytest.mark.parametrize(
    ("inputs", "description", "effect"),
    [
        (required({"check_in": DATE, "check_out": DATE}), "Book", "write"),
        ({"check_in": DATE, "check_out": DATE}, "Search", "read"),
        (required(PERIOD), "预订酒店", "write"),
    ],
)
def test_one_day_is_no_stay(read, inputs, description, effect):
    assert len(read("tomorrow", inputs, description, effect=effect).values) == 1


@pytest.mark.parametrize("text", ["outside 100 to 500 dollars", "outside the range of $1 to $5", "1到5元的范围外"])
def test_what_lies_outside_a_range_is_left_unread(read, text):
    outcome = read(text, AMOUNTS)
    assert (outcome.values, outcome.certain) == ({}, False)


def test_a_number_before_the_skills_noun_is_how_many_to_list(read):
    prices, about = {"min_price": "number", "max_price": "number"}, "List devices / 列出设备"
    for text in ("List 5 devices", "列出5台设备"):
        outcome = read(text, prices | {"limit": "integer"}, about)
        assert (outcome.values, outcome.certain) == ({"limit": 5}, True)
    assert read("List 5 devices", prices, about).unread == ["5"]
    for text in ("List 2024 devices", "List 27 inch devices"):
        assert not read(text, prices | {"limit": "integer"}, about).certain

"""Verdicts on pages that are laid out by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach.compliance.judging import check
from agent_reach.contracts.compliance import Requirement
from agent_reach.contracts.page import Box, Line, Mark, Reading
from agent_reach.language.words import words


def line(text, left, top, confidence=1):
    width = sum(10 if letter > "\u2e80" else 5 for letter in text)
    return Line(text=text, box=Box(left=left, top=top, right=left + width, bottom=top + 10), confidence=confidence)


def mark(kind, left, top, right, bottom, confidence=1):
    return Mark(kind=kind, box=Box(left=left, top=top, right=right, bottom=bottom), confidence=confidence)


def page(text="", *extra, number=1, top=100, **state):
    """Rows are parted by // and cells by |. A cell `~` is handwriting, `@` a stamp, and `?text` is read unsurely."""
    items = list(extra)
    for row, cells in enumerate(text.split("//")):
        for column, cell in enumerate(map(str.strip, cells.split("|"))):
            x, y = 50 + 130 * column, top + 26 * row
            if cell in ("~", "@"):
                items.append(mark("handwriting" if cell == "~" else "stamp", x, y - 5, x + 55, y + 15))
            elif cell:
                items.append(line(cell.removeprefix("?"), x, y, 0.7 if cell[0] == "?" else 1))
    lines, marks = ([one for one in items if isinstance(one, kind)] for kind in (Line, Mark))
    return Reading(**{"state": "read", **state}, number=number, width=595, height=842, lines=lines, marks=marks)


def need(kind, *labels, rule="must_exist", form=None):
    return Requirement(
        clause_id="7.2", required_element=labels[0], kind=kind, labels=labels, validation_rule=rule, form=form
    )


def judge(requirement, *pages):
    return check(requirement, [page(one) if isinstance(one, str) else one for one in pages], "en")


def cases(**by_status):
    return pytest.mark.parametrize(
        ("text", "status"), [(text, status.rstrip("_")) for status, texts in by_status.items() for text in texts]
    )


BATCH = need("field", "批号", "batch number", "batch no", "lot no", form="batch_number")
PRODUCT = need("field", "产品名称", "product name")
HEAT = need("value", "灭菌温度", "sterilization temperature", rule="must_be >= 121 ℃ and <= 124 ℃")
REVIEWER = need("signature", "复核人", "reviewer", "reviewed by")
CURVE = need("chart", "温度曲线图", "temperature curve")
RELEASED = need("text", "合格", "released")
LOG = need("table", "灭菌参数表", "cycle log")


@cases(
    pass_=[
        "批号：B2024-001",
        "产品批号: 20240301",
        "批 號： | Ｂ２０２４",
        "Batch No. | LOT-77 | Date | 2024-03-01",
        "Product: Syringe Batch No.: B123 Date: 2024-03-01",
        "批号 Batch No.: B123",
        "Product | Batch number | Quantity // Syringe | B123 | 500",
        "Batch number // B123",
        "Batch number B123 was sterilized today.",
        "Lot No: __B123__",
        "品名 | 棉垫 | 批号 | B-2603 // 灭菌日期 2026/03/29 | | 班次 白班",
        "批号：B123生产日期：2024-03-01",
    ],
    fail=[
        *(f"批号：{blank}" for blank in ("", "______", "/", "N/A", "见附件", "见附件3", "待填", "—", "XXXX")),
        "批号： | 生产日期：2024-03-01",
        "批号： 生产日期：2024-03-01",
        "Batch No.: ____ Expiry date: 2026-01-01",
        "批号 | | 数量 | 500 // 日期 | 2024-03-01",
        "Product | Batch number | Quantity // Syringe | | 500",
        "Batch number: // 2. Sterilization",
        "The batch number is recorded on the label.",
        "原料批号：M123",
        "Batch No.: see attachment 2",
    ],
    review=[
        "批号： | ?B123",
        "批号： // 2024-03-01",
        "批号 | 121℃",
        "?批号：B123",
        "批号： | ~",
        "Batch No.: good",
        "包装袋批号：P123",
        "批号：B123 // 批号：____",
    ],
)
def test_a_field_needs_a_value_of_its_own(text, status):
    assert judge(BATCH, text).status == status


@cases(
    pass_=[
        "产品名称：一次性注射器",
        "Product name | Syringe | Operator | Li Ming",
        "产品名称 | 规格 | 数量 // 注射器 | 5 mL | 9",
    ],
    fail=[
        "Product name: Batch number: B1",
        "Product name | | Model | A1",
        "产品名称 | 规格 | 数量 // | 5 mL | 9",
        "Product name // Lumen gauge | 5",
        "产品名称：（请填写）",
        "Product name: [product name]",
        "产品名称：____ 规格型号 ____",
    ],
)
def test_the_next_label_is_no_value(text, status):
    assert judge(PRODUCT, text).status == status


@cases(
    pass_=[
        "灭菌温度：121.5℃",
        "灭菌温度（℃） | 121",
        "本批灭菌温度为122摄氏度，时间30分钟。",
        "Sterilisation temperature: 251.6 °F",
        "Sterilization temperature: 122,5 °C",
        "The sterilization temperature was held at 122 °C for 30 min.",
        "灭菌温度：121.2~123.8 ℃",
        "灭菌温度：122℃（标准：121~124℃）",
        "设定灭菌温度：125℃ // 实际灭菌温度：122℃",
        "项目 | 设定值 | 实测值 | 结论 // 灭菌温度 | 125 ℃ | 122 ℃ | 合格",
        "Parameter | Unit | Actual // Sterilization temperature | °C | 122",
        "时间 | 灭菌温度(℃) | 压力(kPa) // 08:00 | 121.3 | 205 // 08:10 | 122.0 | 206 // 操作人：张三",
        "灭菌温度 | 121±3℃ | 122℃",
        "灭菌温度：122℃（规定：不低于121℃）",
        "灭菌温度：122℃ 灭菌时间：30 min",
    ],
    fail=[
        "灭菌温度：120.9℃",
        "灭菌温度：-122℃",
        "Sterilization temperature: 122 °F",
        "灭菌温度：119-123℃",
        "灭菌温度：122℃ // 灭菌温度：118℃",
        "灭菌温度：122℃、118℃",
        "灭菌温度设定值：122℃",
        "灭菌温度应为121℃",
        "Sterilization temperature shall be 122 °C.",
        "Sterilization temperature (set point): 122 °C",
        "Sterilization temperature: set point 122 °C, actual 118 °C",
        "灭菌温度：设定值：122℃ 实测值：118℃",
        "Acceptance criteria: sterilization temperature 122 °C",
        "项目 | 标准 | 实测值 // 灭菌温度 | 122 ℃ | ",
        "项目 | 标准 | 实测值 // 灭菌温度 | 121~124 ℃ | 118 ℃",
        "时间 | 灭菌温度(℃) // 08:00 | 121.3 // 08:10 | 119.0 // 08:20 | 122",
        "灭菌温度：____℃",
        "灭菌温度：122℃ 最低：118℃",
        "Parameter | Min | Max | Actual // Sterilization temperature | 121 °C | 124 °C |",
    ],
    review=[
        "灭菌温度：122",
        "灭菌温度：122 kPa",
        "灭菌温度：121~124℃",
        "灭菌温度：122±1℃",
        "灭菌温度：≥121℃",
        "灭菌温度： | ?118℃",
        "灭菌温度：122℃ // ?灭菌温度：118℃",
        "灭菌温度： | ~",
        "工艺要求 // 灭菌温度：122℃",
        "灭菌温度：未达到121℃",
        "Sterilization temperature: did not reach 121 °C",
        "灭菌温度：122℃ // 最低温度：118℃",
        "灭菌温度 | 122℃ // | 118℃",
        "序号 | 灭菌温度 // 1 | 122℃ // 2 | 不合格",
        "时间 | 灭菌温度(℃) | 压力 // 08:00 | 121.3 | 205 // 08:10 | | 206",
        "时间 | 灭菌温度(℃) // 08:00 | 121.3 // 08:10 | ?122",
        "灭菌温度：122℃ // 期间灭菌温度一度跌到118℃。",
    ],
)
def test_every_measured_value_must_be_within_limits(text, status):
    assert judge(HEAT, text).status == status


@pytest.mark.parametrize(
    ("limits", "value", "status"),
    [
        (">= 90 min", "1 h 30 min", "pass"),
        (">= 90 分钟", "1小时29分", "fail"),
        (">= 30 min", "1,800 s", "pass"),
        ("<= 0.21 MPa", "210 kPa", "pass"),
        ("< 0.21 MPa", "210 kPa", "fail"),
        (">= -25 ℃ and <= -15 ℃", "−22 ~ −18 °C", "pass"),
        ("<= -15 ℃", "零下18度", "pass"),
        ("<= 10 μg/g", "4.2 µg/g", "pass"),
        ("<= 10 μg/g", "<0.5 ppm", "pass"),
        ("<= 10 μg/g", "≤10 μg/g", "review"),
        ("<= 10 μg/g", "4 μg/cm2", "review"),
        ("<= 100 CFU/件", "35 CFU/件", "pass"),
        ("<= 100 CFU", "1.2×10³ CFU", "fail"),
        ("<= 100 CFU", "1,200 CFU", "fail"),
        ("<= 5 μm", "0.006 mm", "fail"),
        ("<= 60 %", "55 %RH", "pass"),
        (">= 5 and <= 7", "6.2", "pass"),
    ],
)
def test_numbers_are_read_as_written_and_units_converted(limits, value, status):
    assert judge(need("value", "level", rule=f"must_be {limits}"), f"Level: {value}").status == status


def test_a_column_counts_where_it_runs_onto_the_next_page():
    first = page("时间 | 灭菌温度(℃) // 08:00 | 122 // 08:10 | 122", top=700)
    result = judge(HEAT, first, page("08:20 | 122 // 08:30 | 117", number=2))
    assert (result.status, result.evidence_page) == ("fail", 2)


@cases(
    pass_=[
        "复核人： | ~",
        "操作人： | | 复核人签名： | ~",
        "Reviewed by: | ~ | Date: | ~",
        "Operator | Reviewer // | ~",
        "Role | Name | Signature | Date // Operator | Li Ming // Reviewer | Ann Lee | ~ | ~",
        "Reviewer: Ann Lee | Signature: | ~",
        "Reviewer: Ann Lee // Signature: | ~",
        "操作人 | ~ | 日期 | ~ // 复核人 | ~ | 日期 | ~",
        "~ // Reviewer signature",
    ],
    fail=[
        "复核人：________",
        "操作人： | ~ | 复核人：",
        "复核人： | | 批准人： | ~",
        "操作人： | ~ // 复核人： // 批准人： | ~",
        "Reviewed by: | | Date: | ~",
        "Operator | Reviewer // ~ |",
        "Role | Signature | Date // Operator | ~ | ~ // Reviewer | | ~",
        "The reviewer signs each page. | ~",
        "复核人：见附件",
        "Reviewer signature: // Night supervisor signature: | ~",
        "Reviewer: // Warehouse signature: | ~",
    ],
    review=[
        "复核人：李四",
        "Reviewed by: electronically signed by Ann Lee",
        "复核人： | @",
        "复核人 | 仓库 | ~",
        "工序 | 操作人 | 复核人 // 清洗 | ~ | ~ // 灭菌 | ~ |",
        "Reviewer name: | ~ | Signature:",
        "复核人： | ~ // // 复核人：____",
    ],
)
def test_a_signature_is_ink_in_the_signers_own_place(text, status):
    assert judge(REVIEWER, text).status == status


def test_ink_after_a_date_label_on_the_same_line_is_no_signature():
    text = "Reviewer: ____________________ Date: ____________"
    assert judge(REVIEWER, page(text, mark("handwriting", 240, 95, 290, 112))).status == "fail"
    assert judge(REVIEWER, page(text, mark("handwriting", 110, 95, 170, 112))).status == "pass"
    assert judge(REVIEWER, page(text, mark("handwriting", 110, 95, 170, 112, 0.6))).status == "review"


@cases(
    pass_=["质量部（盖章）： | @"],
    fail=["质量部（盖章）：", "质量部盖章： | ~", "质量部盖章： | | 生产部盖章： | @"],
    review=["@"],
)
def test_a_stamp_belongs_to_its_label(text, status):
    assert judge(need("stamp", "质量部盖章"), text).status == status


def test_anyones_mark_counts_where_no_one_is_named():
    assert judge(need("stamp", "公章"), "@").status == "pass"
    assert judge(need("signature", "signature"), "Operator: | ~").status == "pass"
    assert judge(need("signature", "signature"), "Signature: | | Date: | ~").status == "fail"


@cases(
    pass_=["复核人： | ~ | 日期：2024-03-01", "复核人： | ~ // 日期： | 2024年3月1日"],
    fail=["复核人： | ~ | 日期：", "复核人： | ~ | 日期： // 批准人： | ~ | 日期：2024-03-01"],
    review=["复核人： | ~ | 日期： | ~", "复核人： | ~"],
)
def test_a_signature_may_need_a_date_of_its_own(text, status):
    assert judge(need("signature", "复核人", form="date"), text).status == status


def test_a_stamp_does_for_a_signature_where_the_clause_allows_it():
    either = REVIEWER.model_copy(update={"required_element": "复核人签名或盖章"})
    assert judge(either, "复核人： | @").status == "pass"


@cases(
    pass_=[
        "二、灭菌记录 // 温度：122℃",
        "灭菌温度：122℃ // 二、包装 // 温度：22℃",
        "灭菌温度：122℃ // 灭菌过程 // 时间 | 温度(℃) // 0 | 25 // 10 | 122 // 20 | 122 // 30 | 60",
    ],
    fail=["二、灭菌记录 // 温度：118℃", "环境温度：122℃"],
    review=["温度：122℃", "灭菌温度：122℃ // 灭菌过程 // 时间 | 温度(℃) // 0 | 122 // 10 | 117 // 20 | 122"],
)
def test_a_bare_noun_is_the_label_only_under_its_subjects_heading(text, status):
    assert judge(HEAT, text).status == status


def figure(caption="", axis="", title="", kind="line_chart", confidence=1, top=200):
    turned = Line(text=axis, box=Box(left=105, top=top + 40, right=115, bottom=top + 110))
    plot = mark(kind, 150, top, 450, top + 150, confidence)
    return [plot, turned, line(title, 230, top - 18), line("Time (min)", 280, top + 168), line(caption, 220, top + 190)]


@pytest.mark.parametrize(
    ("parts", "status"),
    [
        (figure("图1 灭菌温度曲线"), "pass"),
        (figure(axis="Temperature (°C)"), "pass"),
        (figure("Figure 2. Cycle 14", axis="°C"), "pass"),
        (figure(title="Chamber temperature"), "pass"),
        (figure("图1 温度曲线", kind="other_chart"), "fail"),
        (figure("图1 温度曲线", kind="empty_axes"), "fail"),
        (figure("图1 压力曲线", axis="压力 (kPa)"), "fail"),
        (figure("图1 温度曲线", axis="压力 (kPa)"), "fail"),
        (figure("温度曲线图见附件", axis="kPa"), "fail"),
        ([line("温度曲线图见附件", 50, 100)], "fail"),
        ([line("图1 温度曲线", 50, 100)], "fail"),
        (figure(title="The temperature was stable."), "review"),
        (figure("温度曲线图见附件"), "review"),
        (figure("图1 压力曲线", title="温度曲线"), "review"),
        (figure("图1 环境温度曲线"), "review"),
        (figure("图1 温度曲线", confidence=0.6), "review"),
        (figure("图1 温度曲线", kind="picture"), "review"),
        ([*figure("图1 温度曲线", kind="empty_axes"), *figure(top=420)], "review"),
    ],
)
def test_a_curve_is_a_line_chart_that_its_own_words_name(parts, status):
    assert judge(CURVE, page("", *parts)).status == status


def test_the_region_covers_a_chart_with_its_caption():
    region = judge(CURVE, page("", *figure("图1 温度曲线"))).region
    assert (region.top, region.bottom) == (200, 400)


@cases(
    pass_=["表1 灭菌参数 // 时间 | 温度 // 08:00 | 121", "Cycle log // Time | Phase // 08:00 | Heating"],
    fail=[
        "表1 灭菌参数 // 时间 | 温度",
        "表1 灭菌参数 // 序号 | 温度 // 1 | / // 2 | ",
        "表1 灭菌参数 // 项目 | 标准 | 实测 // 温度 | 121 | ",
        "灭菌参数表见附件 // 时间 | 温度 // 08:00 | 121",
        "表1 物料清单 // 名称 | 数量 // 针管 | 5",
    ],
    review=["表1 灭菌参数 // 时间 | 温度 // 08:00 | ~", "表1 灭菌参数 // 时间 | 温度 // 08:00 | ?121"],
)
def test_a_table_is_named_and_holds_data(text, status):
    assert judge(LOG, page(text, mark("table", 45, 118, 500, 200))).status == status


@cases(
    pass_=["结论：合格", "The batch is released.", "☑合格 □不合格", "结论：合格 // 不合格品数量：0", "无菌检验合格"],
    fail=[
        "结论：不合格",
        "The batch was not released.",
        "Unreleased",
        "The batch has not yet been released",
        "Released: No",
        "Released | No",
        "是否合格：",
        "合格后方可放行",
        "The batch will be released after review.",
        "□合格 ☑不合格",
        "合格证见附件",
        "未经检验合格",
        "合格□ 不合格☑",
    ],
    review=["□合格 □不合格", "?结论：合格", "外观：合格 // 无菌：不合格"],
)
def test_text_must_be_stated(text, status):
    assert judge(RELEASED, text).status == status


def test_a_table_without_rules_is_known_by_its_columns():
    assert judge(LOG, "Cycle log // Time | Reading // 08:00 | 121 // 08:10 | 122").status == "pass"
    assert judge(LOG, "Cycle log // Lot: B1 | Shift: 2 // Load: 4 | Line: 1 // Door: 1 | Bay: 3").status == "review"


def test_a_label_may_wrap_in_its_cell():
    cells = [line("Batch", 50, 100), line("number", 50, 112), line("B123", 180, 112)]
    assert judge(BATCH, page("", *cells, mark("table", 45, 95, 300, 130))).status == "pass"


def test_a_row_of_fields_does_not_head_the_next():
    rows = "Product | Infusion set | Batch No. | IS-2409 // Date | 2024-09-17 | Equipment | AC-02"
    assert judge(need("field", "date", form="date"), rows).status == "pass"


def test_the_ticks_of_an_axis_are_no_measured_values():
    axis = [line("灭菌温度(℃)", 110, 184), line("160", 128, 200), line("120", 128, 225)]
    assert judge(HEAT, page("灭菌温度：122℃", *axis, *figure())).status == "pass"


def test_a_space_may_part_a_label_from_its_value():
    assert judge(need("field", "cycle date", form="date"), "Cycle date Apr 22, 2026").status == "pass"
    assert judge(need("field", "灭菌日期", form="date"), "灭菌日期 | 班次 白班").status == "fail"
    assert judge(PRODUCT, "产品名称 医用棉垫").status == "pass"
    assert judge(PRODUCT, "Product name | Shift Day").status == "review"


def test_a_phrase_and_its_denial_may_wrap():
    first, second = line("After review by the quality unit the batch was not", 50, 100), line("released.", 50, 113)
    assert judge(RELEASED, page("", first, second)).status == "fail"
    assert judge(need("text", "was not released"), page("", first, second)).status == "pass"


@pytest.mark.parametrize("state", ["unreadable", "broken"])
def test_an_unreadable_page_passes_nothing_and_may_hold_anything(state):
    lost = page("批号：B123", number=2, state=state)
    result = judge(BATCH, "批号：", lost)
    assert (result.status, result.evidence_page) == ("review", 2)
    assert judge(BATCH, "批号：B7001", lost).status == "pass"
    assert judge(HEAT, "灭菌温度：122℃", lost).status == "review"
    assert judge(HEAT, "灭菌温度：118℃", lost).status == "fail"
    assert judge(need("field", "批号", rule="must_exist_in_page_1"), "批号：", lost).status == "fail"


def test_a_named_page_is_the_only_one_that_counts():
    pages = page("封面"), page("批号：B123", number=2)
    results = [judge(need("field", "批号", rule=f"must_exist_in_page_{number}"), *pages) for number in (1, 2, 3)]
    assert [one.status for one in results] == ["fail", "pass", "fail"]
    assert results[0].reason == "“批号” must be on page 1, but is on page 2."


def test_a_second_look_is_asked_only_where_it_could_change_a_fail():
    scans = [page(text, number=n, by_ocr=True) for n, text in enumerate(["封面", "灭菌温度：118℃", "?模糊"], 1)]
    assert judge(HEAT, *scans).look_again == [2]
    assert judge(BATCH, *scans).look_again == [3]
    assert judge(HEAT, page("灭菌温度：118℃", by_ocr=True, precise=True)).look_again == []
    assert judge(HEAT, "灭菌温度：117℃", *scans[1:]).look_again == []


def test_what_no_rule_can_check_goes_to_a_person():
    assert judge(need("manual", "合格"), "合格").status == "review"
    assert judge(need("text", "合格", rule="needs_review"), "合格").status == "review"


def test_values_are_extracted_with_their_units():
    result = judge(BATCH, "批号：Ab-2024/07 日期：2024年3月5日 温度：121.50°C 时间：1小时30分钟")
    assert [(one.kind, one.value, one.unit) for one in result.values] == [
        ("batch_number", "Ab-2024/07", ""),
        ("date", "2024-03-05", ""),
        ("temperature", "121.5", "℃"),
        ("duration", "90", "min"),
    ]


def test_both_languages_give_every_reason():
    assert words("zh", "judging")["reasons"].keys() == words("en", "judging")["reasons"].keys()
    assert check(BATCH, [page("批号：")], "zh").reason == "第 1 页的“批号”未填写。"


@given(st.lists(st.integers(1150, 1300), min_size=1, max_size=12), st.booleans())
def test_a_column_passes_exactly_when_every_row_is_within_limits(tenths, in_fahrenheit):
    shown = [f"{one * 0.18 + 32:.2f}" if in_fahrenheit else one / 10 for one in tenths]
    rows = "".join(f"// {number} | {one}" for number, one in enumerate(shown, 1))
    result = judge(HEAT, f"序号 | 灭菌温度({'°F' if in_fahrenheit else '℃'}) {rows}")
    assert result.status == ("pass" if all(1210 <= one <= 1240 for one in tenths) else "fail")


@given(
    st.dates().filter(lambda day: day.year > 1900),
    st.sampled_from(["%Y-%m-%d", "%Y年%m月%d日", "%d %b %Y", "%B %d, %Y"]),
)
def test_a_date_is_extracted_as_iso_8601(day, spelling):
    result = judge(need("field", "date", form="date"), f"Date: {day.strftime(spelling)}")
    assert (result.status, result.values[0].value) == ("pass", day.isoformat())


PIECES = [
    "批号",
    "灭菌温度",
    "复核人",
    "合格",
    "灭菌参数",
    "温度曲线",
    "Reviewer",
    "实测",
    "标准",
    "122",
    "℃",
    "1,",
    "e9",
    "B123",
]
SCRAPS = st.lists(st.sampled_from([*PIECES, *":：()_-~@?±. |", "|", "//"]) | st.text(max_size=2), max_size=25).map(
    "".join
)
ANY = st.sampled_from(
    [BATCH, PRODUCT, HEAT, REVIEWER, CURVE, RELEASED, LOG, need("stamp", "复核人"), need("signature", "签名")]
)


@given(ANY, SCRAPS)
def test_any_text_gets_a_verdict_and_unknown_text_never_passes(requirement, text):
    reading = page(text, mark("table", 45, 118, 500, 200), mark("line_chart", 150, 230, 450, 400), by_ocr=True)
    assert judge(requirement, reading).reason.endswith(".")
    unknown = [one.model_copy(update={"confidence": 0.84}) for one in reading.lines]
    assert judge(requirement, reading.model_copy(update={"lines": unknown})).status != "pass"
    assert judge(requirement, reading.model_copy(update={"state": "unreadable"})).status == "review"


@cases(
    pass_=[
        "灭菌温度：122℃（合格）",
        "Sterilization temperature: 122 °C maximum 123 °C",
        "灭菌温度 | 122℃ | 备注 | 约定值",
    ],
    fail=["灭菌温度：122℃ -> 110℃", "产品批号 | | 规格 | 大号 // 灭菌温度 | | 干燥温度 | 122℃"],
    review=[
        *(f"灭菌温度：{said}" for said in ("122℃以下", "122℃以上", "约122℃", "122℃（未达到）", "122℃（待确认）")),
        *(f"Sterilization temperature: 122 °C{said}" for said in (" or less", " max", " not reached", " (estimated)")),
        "Sterilization temperature: e.g. 122 °C",
        "灭菌温度：122℃，波动110~123℃",
    ],
)
def test_a_figure_passes_only_as_a_measurement_of_its_own_label(text, status):
    assert judge(HEAT, text).status == status


@cases(
    pass_=["Equipment ID: AC-7", "设备编号：MJ-02"],
    fail=[
        *(f"Equipment ID: {blank}" for blank in ("{{id_1}}", "#N/A", "#REF!", "not yet assigned", "Choose an item.")),
        "Equipment ID: Click or tap here to enter text.",
        *(f"设备编号：{blank}" for blank in ("单击或点击此处输入文字。", "由操作人填写", "漏填")),
    ],
    review=["Equipment ID: ALPHA", "Equipment ID: ask the supervisor", "设备编号：忘了", "Equipment ID: e.g. AC-7"],
)
def test_what_a_template_leaves_in_a_field_is_no_entry(text, status):
    assert judge(need("field", "设备编号", "equipment id"), text).status == status


@cases(
    pass_=["温度曲线图", "设定与实测温度曲线"],
    review=["温度曲线图（示例）", "设定温度曲线", "Typical temperature curve"],
)
def test_a_specimen_or_programmed_curve_is_no_measurement(text, status):
    assert judge(CURVE, page("", line(text, 200, 180), mark("line_chart", 100, 200, 400, 380))).status == status


@cases(fail=["合格品区"], review=["结论：基本合格，需返工", "Status: conditionally released"])
def test_a_phrase_that_holds_only_in_part_does_not_pass(text, status):
    assert judge(RELEASED, text).status == status

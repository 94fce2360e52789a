"""The ordinary ways in which forms set out a label and its value, a signer and a seal."""

import pytest

from agent_reach.contracts.page import Box, Line
from tests.compliance.test_judging import (
    BATCH,
    CURVE,
    HEAT,
    PRODUCT,
    REVIEWER,
    cases,
    figure,
    judge,
    line,
    mark,
    need,
    page,
)

DAY = need("field", "灭菌日期", "sterilization date", form="date")
TIME = need("value", "灭菌时间", "sterilization time", rule="must_be >= 30 min")
PREPARER = need("signature", "编制人", "preparer", "prepared by")
SEAL = need("stamp", "company", "公章", "公司", "单位")


@cases(
    pass_=[
        "BATCH NO. .......... B2403",
        "批号 ………… | B2403",
        "Lot no . . . . . : B2403",
        "Batch number ------ B2403",
        "BATCH NO B2403",
        "Batch # B2403",
        "Batch No. - B2403",
        "Batch No. = B2403",
        "批号 B2403",
        "【批号】B2403",
        "1. Batch number: B2403",
        "（2）批号 B2403",
        "1.2 | Batch number | B2403",
        "│ Batch No │ B2403 │ Qty │ 5 │",
        "批号/Batch No. | B2403",
        "批号 (Lot No.)：B2403",
        "批号 | Batch No. | B2403",
        "品名 | 批号 // Product | Batch No. // 纱布 | B2403",
        "本批产品（批号B2403）已灭菌。",
    ],
    fail=[
        "Batch number ..........",
        "Batch number .......... // Date ...... 2024-03-01",
        "Batch number ....... Date ...... 2024-03-01",
        "批号 ………… 见附件",
        "Batch number ...... | Qty 500",
        "│ Batch No │  │ Qty │ 500 │",
        "批号 | Batch No. |",
        "Product code // P2403 // Batch number",
    ],
    review=[
        "B2403 // Batch number",
        "Batch: B2403",
        "炉号：B2403",
        "Batch number for this delivery reads B2403, as labelled.",
    ],
)
def test_a_batch_number_is_found_however_it_is_set_out(text, status):
    assert judge(BATCH, text).status == status


def test_a_value_that_sits_off_its_line_is_no_sure_fail():
    assert judge(BATCH, page("批号：", line("B2403", 100, 91))).status == "review"


def test_a_label_in_two_languages_may_take_two_lines():
    assert judge(BATCH, page("批号 | B2403 // // 数量 | 5", line("Batch No.", 50, 112))).status == "pass"


def test_a_rule_of_dashes_does_not_part_a_header_from_its_row():
    assert judge(BATCH, page("Product | Batch No // Gauze | B2403", line("-" * 50, 50, 113))).status == "pass"


def test_a_table_of_contents_fills_no_field():
    assert judge(PRODUCT, "Contents // Product name ........ 3").status != "pass"


@cases(
    pass_=[
        "本批于2024年3月1日灭菌。",
        "本批产品已于2024年3月1日完成湿热灭菌。",
        "Lot B2403 was sterilised on 1 March 2024 at 122 °C for 30 min.",
        "Date of sterilization: 2024-03-01",
        "Date sterilized | 01-Mar-2024",
        "STERILIZATION DATE ..... 01-Mar-2024",
        "灭菌日期 2024 年 3 月 1 日",
    ],
    fail=["本批应于2024年3月1日灭菌。", "灭菌日期：____ // 本批于2024年3月1日入库。", "Expiry date: 2026-03-01"],
    review=[
        "本批将于2024年3月1日灭菌。",
        "本批未于2024年3月1日灭菌。",
        "本批于2024年3月1日生产，随后灭菌。",
        "The sterilizer was serviced on 1 March 2024.",
        "The batch was not sterilized on 1 March 2024.",
        "Processing date: 2024-03-01",
        "2024-03-01 // Sterilization date",
    ],
)
def test_a_date_may_be_told_in_a_sentence(text, status):
    assert judge(DAY, text).status == status


@cases(
    pass_=[
        "STERILIZATION TEMP ...... 122.1 C",
        "灭菌温度下限 ...... 121℃ // 灭菌温度 ...... 122℃",
        "本批在122℃下灭菌30分钟。",
        "The load was sterilized at 122 °C for 30 min.",
        "Parameter | Set point | Min | Max | Actual // Sterilization temperature | 125 ℃ | 121 ℃ | 124 ℃ | 122 ℃",
        "Parameter | Set point | Min | Max // Sterilization temperature | 125 ℃ | 121.4 ℃ | 123 ℃",
        "Parameter | Set | Actual // Sterilization temp: | 125 ℃ | 122 ℃",
        "灭菌温度 Sterilization temp. (℃) | 122",
        "Sterilization temperature // Set point: 125 ℃ // Actual: 122 ℃",
        "灭菌温度 // 设定 125℃ | 实测 122℃",
        "Temperature, sterilization: 122 ℃",
        "3) 灭菌温度 122 ℃",
    ],
    fail=[
        "STERILIZATION TEMP ...... 118.1 C",
        "灭菌温度：☐122℃ ☑134℃",
        "Sterilization temperature // Set point | 122 ℃ // Actual |",
        "灭菌温度设定 ...... 122℃",
        "本批在118℃下灭菌30分钟。",
        "The load shall be sterilized at 122 °C.",
        "Parameter | Set | Actual // Sterilization temp: | 122 ℃ |",
    ],
    review=[
        "Parameter | Set point | Min | Max | Actual // Sterilization temperature | 122 ℃ | 117 ℃ | 123 ℃ | 122 ℃",
        "The load can be sterilized at 122 °C.",
        "The sterilizer was at 122 °C.",
        "在122℃下灭菌30分钟。",
        "产品可在122℃下灭菌。",
        "灭菌后在122℃下干燥。",
        "Sterilization temperature - 122 ℃",
        "Drain temp: 122 °C",
        "122 °C // Sterilization temperature",
        "灭菌温度：☐121℃ ☐123℃",
    ],
)
def test_a_measured_value_is_found_however_it_is_set_out(text, status):
    assert judge(HEAT, text).status == status


@cases(
    pass_=["本批在122℃下灭菌30分钟。"],
    fail=["The load was sterilized at 122 °C for 20 min."],
    review=["Sterilized at 122 °C and aired for 40 min."],
)
def test_a_duration_may_be_told_in_a_sentence(text, status):
    assert judge(TIME, text).status == status


@cases(
    pass_=[
        "编制： | ~ | 审核：",
        "编制 | 审核 | 批准 // ~ | | ~",
        "~ // (Prepared by)",
        "编制/日期： | ~",
        "编制 | ~ | 审核 | ~",
        "Prepared: | ~ | Checked:",
        "Prepared by .......... | ~",
        "编制 Prepared by： | ~",
        "~ | ~ // Prepared by | Approved by",
        "职责 | 姓名 | 签名 | 日期 // 编制 | 张三 | ~ | ~ // 审核 | 李四",
    ],
    fail=[
        "编制： | | 审核： | ~",
        "编制 | 审核 | 批准 // | ~ | ~",
        "审核： | ~",
        "Prepared by .......... | | Approved by ....... | ~",
        "职责 | 姓名 | 签名 | 日期 // 编制 | | | ~ // 审核 | 李四 | ~",
    ],
    review=["填表人： | ~", "Signature: | ~", "编制：张三", "编制说明： | ~"],
)
def test_a_signer_may_be_named_by_the_deed(text, status):
    assert judge(PREPARER, text).status == status


@cases(
    pass_=["| Operator | Reviewer // Name | Li Ming | Ann Lee // Signature | | ~ // Date | ~ | ~"],
    review=[
        "| Operator | Reviewer // Name | ~ | ~ // Signature | ~ |",
        "~ // Ann Lee // Reviewer",
        "Signature | Role // ~ | Reviewer",
    ],
)
def test_a_role_may_stand_over_under_or_after_its_signature(text, status):
    assert judge(REVIEWER, text).status == status


def test_a_row_of_dates_signs_no_column():
    assert judge(REVIEWER, "| Operator | Reviewer // Signature | ~ | // Date | ~ | ~").status == "fail"


def test_a_stamp_may_hide_a_signature():
    form = "操作人： | 复核人："
    assert judge(REVIEWER, page(form, mark("stamp", 60, 60, 250, 150))).status == "review"
    assert judge(REVIEWER, page(form, mark("stamp", 40, 70, 120, 150))).status == "fail"


def test_doubtful_strokes_are_no_signature_even_where_they_spell_a_large_name():
    ink = mark("handwriting", 100, 90, 150, 120, 0.6)
    assert judge(REVIEWER, page("复核人：", ink, line("李四", 105, 100, 0.95))).status == "review"


@pytest.mark.parametrize(
    ("under", "own", "status"),
    [
        ("Issued by Example Services", "CERTIFIED", "pass"),
        ("Issued by Example Services", "RECEIVED", "review"),
        ("签发单位：示例中心", "财务专用章", "review"),
        ("Thank you for your order", "CERTIFIED", "review"),
    ],
)
def test_a_companys_seal_is_set_on_its_name(under, own, status):
    assert judge(SEAL, page(under, mark("stamp", 80, 60, 170, 150), line(own, 100, 125, 0.99))).status == status


@pytest.mark.parametrize(
    ("title", "status"),
    [
        ("Ideal Medical Ltd.", "pass"),
        ("示例医疗器械有限公司 灭菌批记录", "pass"),
        ("Ideal cycle", "review"),
        ("Example Ltd. Typical cycle", "review"),
    ],
)
def test_a_letterhead_does_not_make_a_chart_an_illustration(title, status):
    assert judge(CURVE, page("", *figure(axis="Temperature (°C)", title=title))).status == status


@cases(
    pass_=["Production lot | GR-2403", "Description | Production lot // Syringe | GR-2403"],
    fail=["Description | Production lot | Date of run // Syringe // Oven | Units loaded | Workshop // DH-04 | 960 | 2"],
    review=["Production lot | Trays loaded", "PRODUCTION LOT | TRAYS LOADED", "Production lot: Workshop"],
)
def test_a_label_that_says_lot_wants_a_code(text, status):
    assert judge(need("field", "production lot"), text).status == status


@cases(pass_=["Date of run | 01.03.2024"], review=["Date of run | Workshop", "Date of run | 960"])
def test_a_label_that_says_date_wants_a_date(text, status):
    assert judge(need("field", "date of run"), text).status == status


@cases(
    pass_=[
        "Product name: | Gauze // Oven: | DH-04",
        "Product name | Gauze | Oven | DH-04",
        "Product name | Quantity // Gauze | 5 // Swab | 7",
    ],
    review=[
        "Product name: | Confidential",
        "Product name: | Acme Holdings",
        "Product name: | Confidential // Oven: | DH-04",
        "Product name | | Units loaded | 960",
        "Product name | | Workshop | East",
        "Product name | | Workshop // Oven | DH-04 | Shift",
        "Product name | | Workshop // Oven | DH-04 | Trolley | 7",
        "Product name: ______ Workshop ______",
        "Product name | Quantity // Oven | Units loaded // DH-04 | 960",
        "Product name | Quantity // | 5 // Oven | Workshop",
    ],
)
def test_words_that_may_be_another_label_fill_no_field(text, status):
    assert judge(PRODUCT, text).status == status


@cases(
    pass_=["Role | Print name | Signature // Reviewer | Ann Lee | ~"],
    fail=["Role | Print name | Signature // Reviewer | Ann Lee |"],
    review=["Role | Print name | Signature // Reviewer | Ann Lee | Ann Lee"],
)
def test_a_name_in_its_own_column_leaves_the_signature_empty(text, status):
    assert judge(REVIEWER, text).status == status


def lettering(text, top):
    return Line(text=text, box=Box(left=420, top=top, right=470, bottom=top + 20), confidence=0.99)


@pytest.mark.parametrize(
    ("ink", "status"),
    [
        ([mark("handwriting", 400, 300, 490, 380), lettering("QC", 320), lettering("检验章", 350)], "pass"),
        ([mark("handwriting", 400, 300, 490, 380, 0.6), lettering("QC", 320), lettering("检验章", 350)], "review"),
        ([mark("handwriting", 400, 300, 490, 380), lettering("检验章", 320), lettering("盖章处", 350)], "review"),
        ([mark("handwriting", 400, 300, 490, 380), lettering("检验章", 350)], "review"),
        ([mark("handwriting", 400, 300, 490, 380)], "review"),
        ([lettering("检验章", 350)], "review"),
        ([line("操作人：", 360, 330), mark("stamp", 400, 300, 490, 380)], "review"),
        ([mark("handwriting", 400, 300, 490, 330)], "fail"),
    ],
)
def test_ink_that_may_be_the_stamp_is_no_sure_fail(ink, status):
    assert judge(need("stamp", "检验章"), page("灭菌记录 // 批号：B1 // 数量：5", *ink)).status == status


def test_a_figure_in_which_nothing_was_read_may_be_the_curve_of_its_caption():
    shot = [mark("other_chart", 150, 200, 450, 350), line("截图：温度曲线", 150, 180)]
    assert judge(CURVE, page("", *shot)).status == "review"


@pytest.mark.parametrize(
    ("caption", "status"), [("图1 记录器温度曲线", "pass"), ("图1 记录器旁的水浴温度曲线", "review")]
)
def test_a_caption_may_name_the_owner_of_a_quantity_more_briefly(caption, status):
    assert judge(need("chart", "记录器测得的温度曲线"), page("", *figure(caption))).status == status

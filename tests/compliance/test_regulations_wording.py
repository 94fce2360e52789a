import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach.compliance.regulations import read_regulation
from agent_reach.compliance.regulations.clauses import Clause
from agent_reach.compliance.regulations.requirements import requirements_of
from agent_reach.compliance.regulations.statements import findings_of
from agent_reach.compliance.regulations.vocabulary import Vocabulary
from agent_reach.errors import ComplianceError

VOCABULARY = Vocabulary()


def read(text):
    clause = Clause("1", text.split("\n"))
    return requirements_of(clause, findings_of(clause, VOCABULARY), VOCABULARY)


def brief(requirements):
    parts = ((one.kind, *one.labels[:1], one.validation_rule) for one in requirements)
    return "; ".join(" ".join(part for part in one if part not in ("must_exist", "needs_review")) for one in parts)


PLAIN = {
    "记录应包含操作人姓名和检验员签名。": "field 操作人姓名; signature 检验员",
    "封口温度应≥180℃，时间应≥3秒。": "value 封口温度 must_be >= 180 ℃; value 封口时间 must_be >= 3 s",
    "记录中的批号必须填写。": "field 批号",
    "灭菌温度应为121℃（允许偏差±2℃）。": "value 灭菌温度 must_be >= 119 ℃ and <= 123 ℃",
    "应记录灭菌温度，温度应不低于121℃。": "field 灭菌温度; value 灭菌温度 must_be >= 121 ℃",
    "It shall contain a temperature chart on page 2, a pressure chart on page 3 and the date.": (
        "chart temperature must_exist_in_page_2; chart pressure must_exist_in_page_3; field date"
    ),
    "灭菌记录必须包含温度曲线图。": "chart 温度",
    "滅菌記錄必須包含溫度曲線圖。": "chart 温度",
    "第３页必须有烘箱转速曲线。": "chart 烘箱转速 must_exist_in_page_3",
    "温度曲线应位于记录的第二页。": "chart 温度 must_exist_in_page_2",
    "记录第2页应包含批号，第3页应包含审核人签名。": (
        "field 批号 must_exist_in_page_2; signature 审核人 must_exist_in_page_3"
    ),
    "记录应包含温度和压力曲线图。": "chart 温度; chart 压力",
    "记录应包含灭菌温度、灭菌时间和温度曲线图。": "field 灭菌温度; field 灭菌时间; chart 温度",
    "灭菌记录应记录灭菌温度、压力和时间。": "field 灭菌温度; field 灭菌压力; field 灭菌时间",
    "记录应有操作人、复核人签名。": "signature 操作人; signature 复核人",
    "记录应有审核签名。": "signature 审核",
    "记录应由线长签名，并加盖质检章。": "signature 线长; stamp 质检",
    "操作人员应在记录上签名。": "signature 操作人员",
    "批记录必须有签名。": "signature",
    "记录应包含模具点检表。": "table 模具点检",
    "记录中必须填写模具穴位。": "field 模具穴位",
    "批号不得为空。": "field 批号",
    "记录应包含“不得重复使用，如有破损请退回”字样。": "text 不得重复使用,如有破损请退回",
    "灭菌温度应为121±2℃，灭菌时间不得少于三十分钟。": (
        "value 灭菌温度 must_be >= 119 ℃ and <= 123 ℃; value 灭菌时间 must_be >= 30 min"
    ),
    "封口温度应为（180±5）℃。": "value 封口温度 must_be >= 175 ℃ and <= 185 ℃",
    "冷藏温度应不低于-20℃且不高于-15℃。": "value 冷藏温度 must_be >= -20 ℃ and <= -15 ℃",
    "烘箱风压应在0.2～0.4MPa之间。": "value 烘箱风压 must_be >= 0.2 MPa and <= 0.4 MPa",
    "灭菌记录中的温度应达到121℃以上。": "value 灭菌温度 must_be >= 121 ℃",
    "灭菌时，温度应不低于121℃。": "value 灭菌时,温度 must_be >= 121 ℃",
    "批记录应包括：（一）批号；（二）检验员签名。": "field 批号; signature 检验员",
    "灭菌过程应符合下列要求：\n（一）灭菌温度不低于121℃；\n（二）粒径≤5μm。": (
        "value 灭菌温度 must_be >= 121 ℃; value 粒径 must_be <= 5 μm"
    ),
    "【签名】记录应由操作人签名，并由审核人签名。": "signature 操作人; signature 审核人",
    "The record must contain a chart of spindle load on page 3.": "chart spindle load must_exist_in_page_3",
    "The record shall include temperature and pressure charts.": "chart temperature; chart pressure",
    "The record shall include the signatures of the operator and the reviewer.": (
        "signature operator; signature reviewer"
    ),
    "The record shall state the mould cavity and be signed by the line leader.": (
        "field mould cavity; signature line leader"
    ),
    "The record shall include the lot no., a table of test results, and a QA stamp.": (
        "field lot no.; table test results; stamp QA"
    ),
    'The record must contain the words "Not for sale."': "text Not for sale",
    'The "Verified by" line shall be signed.': "signature Verified by",
    "The oven temperature shall be between 121 °C and 124 °C.": "value oven temperature must_be >= 121 ℃ and <= 124 ℃",
    "The particle count shall not exceed 3,520.": "value particle count must_be <= 3520",
    "The pressure shall be 200 kPa ± 5%.": "value pressure must_be >= 190 kPa and <= 210 kPa",
    "Timing. The holding time shall be 30 minutes or longer.": "value holding time must_be >= 30 min",
    "The DHR shall include the following:\n(a) the expiry date; and\n(b) a pressure curve.": (
        "field expiry date; chart pressure"
    ),
}
PARTLY = {
    "每页：\n（一）应有批号。": "field 批号; manual",
    "On each page: the record shall show the batch number.": "field batch number; manual",
    "第3页应包括：\n（一）批号；\n（二）应有审核人签名。": "field 批号 must_exist_in_page_3; manual",
    "The record shall be signed by the operator and filed.": "signature operator; manual",
    "记录应包含批号，且字迹清晰。": "field 批号; manual",
    "记录应包含批号和返工说明。": "field 批号; manual",
    "记录应包含批号（格式为YYMMDD）。": "field 批号; manual",
    "记录必须包含生物负载报告和烘箱转速曲线。": "chart 烘箱转速; manual",
    "记录应由审核人签名，审核人不得与操作人为同一人。": "signature 审核人; manual",
    "记录必须包含温度曲线图。记录应保存不少于2年。": "chart 温度; manual",
    "The record shall be signed by the operator and verified by a different person.": "signature operator; manual",
    "The record shall contain a temperature chart and shall be approved.": "chart temperature; manual",
    "The record shall include a valid batch number.": "field batch number; manual",
}
UNCHECKABLE = [
    "记录应由操作人以外的人员签名。",
    "操作人应在每页记录上签名。",
    "灭菌参数表应包含温度。",
    "Each page of the record shall show the batch number.",
    "The batch number shall appear on every page of the record.",
    "The operator shall sign each page of the record.",
    "The operator shall sign every sheet.",
    "每页应有操作人签名。",
    "记录的每一页均应有批号。",
    "记录不得包含“草稿”字样。",
    "如有偏差，记录应包含温度曲线图。",
    "返工时，记录应包含温度曲线图。",
    "记录应由两名操作人签名。",
    "记录应审核并签名。",
    "标签应包含批号。",
    "记录真实完整",
    "经审核人签名的记录应包含批号。",
    "灭菌温度不应在100~110℃之间。",
    "灭菌温度应在124~121℃之间。",
    "灭菌温度应保持在121℃至少30分钟。",
    "灭菌温度应不低于30分钟。",
    "无菌保证水平应不大于10⁻⁶。",
    "记录保存期限不得少于730天。",
    "记录应包含温度饼图。",
    "有下列情形之一的，不得放行：\n（一）温度低于121℃；\n（二）缺少签名。",
    "Each page shall be signed by the operator.",
    "Records shall be retained for at least 30 days.",
    "Where applicable, the record shall include a humidity chart.",
    "The record shall include a pie chart of temperature.",
    "The record shall include a temperature chart signed by the operator.",
    "No record shall contain the batch number.",
    "The record shall be signed by the operator within two days.",
    "The record shall include one of the following:\n(a) a temperature chart;\n(b) a pressure chart.",
    "The record shall include:\n(a) a temperature chart; or\n(b) a pressure chart.",
]


@pytest.mark.parametrize(("text", "wanted"), PLAIN.items())
def test_a_plain_clause_needs_no_person(text, wanted):
    assert brief(read(text)) == wanted


@pytest.mark.parametrize(("text", "wanted"), PARTLY.items())
def test_a_clause_never_passes_on_the_half_that_was_understood(text, wanted):
    assert brief(read(text)) == wanted


@pytest.mark.parametrize("text", UNCHECKABLE)
def test_a_clause_with_no_checkable_rule_is_listed_for_review(text):
    [only] = read(text)
    assert (only.kind, only.validation_rule, only.clause_text) == ("manual", "needs_review", text)


@pytest.mark.parametrize(
    "text",
    [
        "操作人员应在记录上签名并注明日期。",
        "The operator shall sign and date it.",
        "It must be signed by the operator and dated.",
    ],
)
def test_a_dated_signature_asks_for_that_signatures_date(text):
    [only] = read(text)
    assert (only.kind, only.form, "操作人" in only.labels) == ("signature", "date", True)


def test_labels_are_in_both_languages_and_no_wider_than_the_clause():
    [limit], [signature] = read("灭菌温度应不低于121℃。"), read("The record shall be signed by the reviewer.")
    assert "sterilization temperature" in limit.labels
    assert not {"温度", "temperature", "环境温度"} & set(limit.labels)
    assert {"审核人", "reviewed by"} <= set(signature.labels)
    assert not {"operator", "操作人", "signature", "签名"} & set(signature.labels)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.sampled_from([text for text in PLAIN if "\n" not in text]),
    st.sampled_from(
        ["，且字迹清晰", "，并经两人核对", "，不得涂改", ", and kept dry", " unless waived", " in blue ink"]
    ),
)
def test_a_further_demand_always_brings_a_review(text, more):
    assert read(text.rstrip("。.") + more)[-1].kind == "manual"


PIECES = (
    "记录 必须 包含 温度 曲线图 签名 由 和 、 ， 。 ： （一） 第3页 第0页 121 ± ～ ℃ 不低于 “ ” ( ) 一 半 点 \ue000"
)
PIECES += " shall record include chart of and by signed between 1.5 - % page the , . : (a) ' \""


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=14), st.sampled_from(["", " "]))
def test_any_words_give_a_requirement(pieces, between):
    assert read(between.join(pieces))


async def test_a_users_rules_come_before_ours(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "terms:\n- {names: [批号, Charge], form: batch_number}\n- {names: [线长, line leader], kind: role}\n"
        "rules:\n- {says: 留样, required_element: 留样数量, validation_rule: must_be >= 3}\n",
        encoding="utf-8",
    )
    (tmp_path / "r.txt").write_text(
        "1. 记录应有批号和线长签名。\n2. 每批产品必须留样。\n3. 不得留样。", encoding="utf-8"
    )
    found = (await read_regulation(tmp_path / "r.txt", None, [tmp_path / "mine.yaml"])).requirements
    assert brief(found) == "field 批号; signature 线长; value 留样数量 must_be >= 3; manual"
    assert [one.labels for one in found[:2]] == [["批号", "Charge"], ["线长", "line leader"]]


async def test_a_faulty_rule_file_is_named_with_its_entry(tmp_path):
    (tmp_path / "mine.yaml").write_text("terms:\n- {nmes: [a]}\n")
    with pytest.raises(ComplianceError, match=r"mine.yaml: terms.0: unknown key 'nmes'"):
        await read_regulation(tmp_path / "r.txt", None, [tmp_path / "mine.yaml"])

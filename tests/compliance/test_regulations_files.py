import csv
import json
from hashlib import sha256

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from agent_reach.compliance.regulations import export, read_regulation
from agent_reach.errors import ComplianceError

CHINESE = """灭菌记录管理规程
文件编号：QP-07
目录
第一章 总则 ........ 1
第二章 记录 ........ 2
第一章 总则
第一条 为规范记录管理，制定本规程。
第二章 记录
第四十七条 灭菌记录必须包含温度曲线图。
第四十八条 记录应当包括以下内容：
（一）批号；
（二）灭菌温度（121±2℃）；
（三）审核人签名和质检章。
第四十九条 第3页必须有“检验合格”字样。
"""
ENGLISH = """# Batch records

## Contents
- [7 Records](#records)

## 1 Scope
This procedure applies to sterile products.

## 7 Records
**7.9** The record shall include the batch
number and a chart of pressure, and the sterilization temperature shall be above
121.5 °C.

7.10 The record shall include:

7.10.1 the expiry date;

7.10.2 a table of test results.

### Article 5
Signing
The record shall be signed by the reviewer.

§ 820.184 Device history record.
The DHR shall include the following:
(a) The quantity manufactured; and
(b) The primary identification label.
"""


@pytest.fixture
def read(tmp_path):
    async def read(content, name="rules.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return await read_regulation(tmp_path / name, None)

    return read


def kinds(regulation):
    return [f"{one.clause_id} {one.kind}" for one in regulation.requirements]


async def test_titles_chapters_and_contents_are_not_clauses(read):
    regulation = await read(CHINESE)
    listed = [f"第四十八条 {kind}" for kind in ("field", "value", "signature", "stamp")]
    assert kinds(regulation) == ["第一条 manual", "第四十七条 chart", *listed, "第四十九条 text"]
    assert (regulation.name, regulation.language, regulation.read_by) == ("rules", "zh", "presets")
    assert regulation.digest == sha256(CHINESE.encode()).hexdigest()


async def test_markdown_is_read_in_each_english_numbering(read):
    regulation = await read(ENGLISH, "rules.md")
    assert regulation.language == "en"
    assert kinds(regulation) == [
        *("1 manual", "7.9 field", "7.9 chart", "7.9 value", "7.10.1 field", "7.10.2 table"),
        *("Article 5 signature", "§ 820.184 field", "§ 820.184 manual"),
    ]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("灭菌记录必须包含温度曲线图", ["1 chart"]),
        ("记录规程\n\n记录必须包含温度曲线图\n记录必须有批号\n记录真实完整", ["1 chart", "2 field", "3 manual"]),
        ("所有记录不得涂改。\n第一条 记录必须有批号。", ["0.1 manual", "第一条 field"]),
        ("一、总则\n1. 记录应有批号。\n二、灭菌\n1. 记录应有温度曲线。", ["1 field", "1 (2) chart"]),
        ("1. 记录应包括：\n1. 批号\n2. 生产日期\n2. 记录应有温度曲线。", ["1 field", "1 field", "2 chart"]),
        ("| No. | Rule |\n|---|---|\n| 7.1 | The batch number shall be recorded. |", ["7.1 field"]),
        ("7.1 记录真实完整\n7.2 记录应有批号。\n7.3", ["7.1 manual", "7.2 field", "7.3 manual"]),
        ("7.1 记录应有批号。\n字迹清晰\n7.2 记录应有批号。", ["7.1 field", "7.1 manual", "7.2 field"]),
        ("7.1 记录应有批号 7.2 记录应有温度曲线", ["7.1 manual"]),
        ("第一条 记录应有批号。第二条 记录应有温度曲线。", ["第一条 field", "第二条 chart"]),
        ("7.1 The record shall state the date. 7.2 It shall be signed by QA.", ["7.1 field", "7.2 signature"]),
        ("Rules\n\n- The record shall state the date.\n- It shall be signed by QA.", ["1 field", "2 signature"]),
    ],
)
async def test_loosely_laid_out_text_loses_no_clause(read, text, wanted):
    assert kinds(await read(text)) == wanted


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [CHINESE, "第四十七条 灭菌记录必须包含温度曲线图"], ids=["long", "short"])
async def test_each_encoding_reads_the_same(read, encoding, text):
    assert (await read(text.replace("\n", "\r\n").encode(encoding))).requirements == (await read(text)).requirements


async def test_full_width_digits_read_the_same(read):
    [only] = (await read("７．２　灭菌温度应在１２１．５～１２４℃之间。")).requirements
    assert (only.clause_id, only.validation_rule) == ("7.2", "must_be >= 121.5 ℃ and <= 124 ℃")


async def test_a_pdfs_running_heads_and_line_breaks_are_not_its_words(tmp_path):
    registerFont(UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(str(tmp_path / "rules.pdf"))
    pages = [
        [
            "第一章 总则",
            "第一条 批号",
            "批号不得为空。",
            "第二条 每批产品的灭菌记录必须包含产品名称、生产日期以及灭菌温度曲",
        ],
        ["线图。", "第三条 记录应由审核人签名。"],
    ]
    for number, lines in enumerate(pages, 1):
        canvas.setFont("STSong-Light", 11)
        for row, line in enumerate(["某某公司质量体系文件", *lines, f"第 {number} 页 共 2 页"]):
            canvas.drawString(60, 780 - 30 * row, line)
        canvas.showPage()
    canvas.save()
    found = await read_regulation(tmp_path / "rules.pdf", None)
    assert kinds(found) == ["第一条 field", "第二条 field", "第二条 field", "第二条 chart", "第三条 signature"]


@pytest.mark.parametrize(
    ("levels", "wanted"),
    [
        ([("chineseCounting", "第%1条"), ("chineseCounting", "（%2）")], ["第十条", "第十条", "第十一条"]),
        ([("decimal", "%1"), ("decimal", "%1.%2")], ["10.10", "10.11", "11"]),
    ],
)
async def test_words_automatic_numbers_are_the_clause_ids(tmp_path, levels, wanted):
    document, w = docx.Document(), nsdecls("w")
    level = '<w:lvl w:ilvl="{}"><w:start w:val="10"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'
    inner = "".join(level.format(depth, *one) for depth, one in enumerate(levels))
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {w} w:abstractNumId="90">{inner}</w:abstractNum>'))
    numbering.append(parse_xml(f'<w:num {w} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    document.add_heading("记录规程", 0)
    for depth, text in [(0, "记录应包括："), (1, "批号；"), (1, "温度曲线图。"), (0, "记录应由审核人签名。")]:
        numbered = parse_xml(f'<w:numPr {w}><w:ilvl w:val="{depth}"/><w:numId w:val="90"/></w:numPr>')
        document.add_paragraph(text)._p.get_or_add_pPr().append(numbered)
    document.save(tmp_path / "rules.docx")
    found = (await read_regulation(tmp_path / "rules.docx", None)).requirements
    assert [(one.clause_id, one.kind) for one in found] == list(
        zip(wanted, ["field", "chart", "signature"], strict=True)
    )


@pytest.mark.parametrize("suffix", [".json", ".yaml", ".csv"])
@pytest.mark.parametrize("text", [CHINESE, ENGLISH], ids=["zh", "en"])
async def test_exported_requirements_read_back_the_same(read, tmp_path, suffix, text):
    regulation = await read(text, "rules.md")
    export(regulation, tmp_path / f"out{suffix}")
    again = await read_regulation(tmp_path / f"out{suffix}", None)
    assert (again.requirements, again.language, again.read_by) == (
        regulation.requirements,
        regulation.language,
        "person",
    )


async def test_cells_stay_text_in_a_spreadsheet(read, tmp_path):
    regulation = await read('7.10 The record must contain the words "=SUM(A1|B1)".')
    export(regulation, tmp_path / "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["clause_id"], row["required_element"]) == ("'7.10", "'=SUM(A1|B1)")
    assert (await read_regulation(tmp_path / "out.csv", None)).requirements == regulation.requirements


@pytest.mark.parametrize(
    ("clause", "edit", "kind", "label"),
    [
        ("记录应有温度曲线图。", {"required_element": "压力曲线图"}, "chart", "压力"),
        ("记录应有温度曲线图。", {"required_element": "灭菌温度曲线图"}, "chart", "灭菌温度"),
        ("记录应有温度曲线图。", {"required_element": "审核人签名"}, "signature", "审核人"),
        ("记录应有温度曲线图。", {"labels": ["炉温"]}, "chart", "炉温"),
        ("记录应有烘箱转速曲线。", {"required_element": "风压曲线"}, "chart", "风压"),
        ("记录应有“合格”字样。", {"required_element": "准予放行"}, "text", "准予放行"),
        ("记录应有灭菌温度。", {"validation_rule": "must_be >= 121 ℃"}, "value", "灭菌温度"),
        ("记录应可追溯。", {"required_element": "批号", "validation_rule": "must_exist"}, "field", "批号"),
    ],
)
async def test_an_edit_is_not_undone_by_the_columns_left_as_they_were(read, clause, edit, kind, label):
    [row] = (await read(clause)).requirements
    [edited] = (await read(json.dumps([row.model_dump() | edit]), "edited.json")).requirements
    assert (edited.kind, edited.labels[0]) == (kind, label)


async def test_three_fields_written_by_hand_are_enough(read):
    regulation = await read(
        "- {clause_id: 7.10, required_element: temperature_curve, validation_rule: must_exist_in_page_3}\n"
        "- {clause_id: 8, required_element: 批号, validation_rule: must_exist}\n"
        "- {clause_id: 9, required_element: 灭菌温度, validation_rule: must_be >= 121 ℃}\n"
        "- {clause_id: 10, required_element: 装载示意图, validation_rule: must_exist}\n",
        "mine.yaml",
    )
    assert kinds(regulation) == ["7.10 chart", "8 field", "9 value", "10 manual"]
    assert "温度" in regulation.requirements[0].labels
    assert regulation.requirements[1].form == "batch_number"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "empty"),
        ("a.md", "# Only a title", "no clauses"),
        ("a.txt", b"\x00\x01\x02\xff" * 50, "not text|encoding"),
        ("a.pdf", "not a PDF", "not a PDF"),
        ("a.docx", "not a DOCX", "not a DOCX"),
        ("a.json", "[", "line 1: invalid JSON"),
        ("a.json", "[]", "no clauses"),
        ("a.yaml", "rules: 1", "under `requirements`"),
        (
            "a.yaml",
            "requirements:\n- {clause_id: a, required_element: b}\n- {clause_id: c}",
            "requirement 2: required_element",
        ),
        (
            "a.csv",
            "clause_id,required_element,validation_rule\n1,批号,must_exist\n2,批号,exists",
            "row 3: .*is no rule",
        ),
        ("a.csv", "clause_id,required_element\n1,a,b", "row 2: .*no named column"),
        ("a.txt", "".join(f"第{n}条 记录应有批号。\n" for n in range(2001)), "more than 2,000 clauses"),
        ("a.txt", "第一条 " + "记录应有批号。" * 5000, "more than 30,000 characters"),
        ("a.txt", "word\n" * 100_001, "more than 500,000 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_refusal_names_the_file_and_the_cause(read, name, content, cause):
    with pytest.raises(ComplianceError, match=f"^{name}: .*({cause})"):
        await read(content, name)


async def test_a_title_row_and_capitals_in_a_sheet_change_nothing(tmp_path):
    (clean := tmp_path / "a.csv").write_text("clause_id,required_element,kind\n1,batch number,field\n")
    (typed := tmp_path / "b.csv").write_text("Line 4\n\nClause ID,Required Element,Kind\n1,batch number,Field\n")
    assert (await read_regulation(typed, None)).requirements == (await read_regulation(clean, None)).requirements

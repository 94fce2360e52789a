import json

import pytest
from openpyxl import Workbook

from agent_reach import CaseError
from agent_reach.learning.cases import load
from agent_reach.registry.registry import Registry

ROWS = [("明天上海会下雨吗，要带伞吗", "weather"), ("a room, please; two nights", "hotel"), ("给我讲个笑话吧", None)]


@pytest.fixture
def read(travel):
    return lambda path: [(case.text, case.skill) for case in load(path, Registry().with_agent(travel), 4000)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("top", ["text,skill", "Cases for May\r\n\r\n Text ,SKILL", "请求,技能"])
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, read, encoding, separator, top):
    lines = [top.replace(",", separator), *(f'"{text}"{separator}{(skill or "").title()}' for text, skill in ROWS)]
    (tmp_path / "cases.CSV").write_bytes(f"\r\n{separator}\r\n".join(lines).encode(encoding))
    assert read(tmp_path / "cases.CSV") == ROWS


def test_utf_8_that_mixes_accents_with_chinese_is_not_taken_for_gbk(tmp_path, read):
    (tmp_path / "cases.csv").write_text("text,skill\nZoë Côté-Façâdô,hotel\n讲个笑话,\n", encoding="utf-8")
    assert read(tmp_path / "cases.csv") == [("Zoë Côté-Façâdô", "hotel"), ("讲个笑话", None)]


def test_a_workbook_and_json_lines_read_the_same(tmp_path, read):
    book = Workbook()
    for row in [("May",), (), ("note", "text", "skill"), *(("", *row) for row in ROWS)]:
        book.active.append(row)
    book.save(tmp_path / "cases.xlsx")
    lines = "\r\n\r\n".join(json.dumps({"text": text, "skill": skill}, ensure_ascii=False) for text, skill in ROWS)
    (tmp_path / "cases.jsonl").write_text(lines, encoding="utf-8-sig")
    assert read(tmp_path / "cases.xlsx") == read(tmp_path / "cases.jsonl") == ROWS


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("a.csv", "text,skill\n\nrain?,wether\n", "row 3: unknown skill 'wether': did you mean 'weather'"),
        ("a.csv", "rain?,weather\n", "headings"),
        ("a.csv", "text,skill\nrain, or not,weather\n", "row 2 has more cells"),
        ("a.csv", 'text,skill\n"rain,weather\nroom,hotel\n', "quotation marks"),
        ("a.csv", "text,skill\n,weather\n", "row 2: the text is empty"),
        ("a.csv", "text,skill\n", "0 cases"),
        ("a.xlsx", "text,skill\n", "not an XLSX"),
        ("a.jsonl", '{"text": "rain?"}\n', 'line 1: a case needs "text" and "skill"'),
        ("a.jsonl", "\n{oops\n", "line 2 is not JSON"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, read, name, contents, words):
    (tmp_path / name).write_text(contents)
    with pytest.raises(CaseError, match=words):
        read(tmp_path / name)

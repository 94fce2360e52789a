from random import Random

import docx
import pytest
from docx.oxml import OxmlElement
from hypothesis import given
from hypothesis import strategies as st

from agent_reach.errors import KnowledgeError
from agent_reach.knowledge.documents import MAX_BYTES, Page, read_pages
from agent_reach.knowledge.passages import PASSAGE_SIZE, passages, sentences, size
from tests.knowledge.samples import pdf, write

NOTICE = "退货须知：签收后七天内，商品完好的，可以无理由退货。\n运费由顾客承担。"


def read(folder, name, content):
    return [(page.number, page.text) for page in read_pages(write(folder, {name: content}) / name)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_text_is_read_as_windows_saves_it(tmp_path, encoding):
    assert read(tmp_path, "NOTICE.TXT", NOTICE.replace("\n", "\r\n").encode(encoding)) == [(None, NOTICE)]


def test_html_gives_what_a_reader_sees(tmp_path):
    page = (
        "<meta charset=gbk><style>p{}</style><nav>首页</nav><h2>运费\n标准</h2><script>track()</script><!-- old -->"
        "<p>满 <b>99</b> 元 &amp; 包邮<table><tr><th>地区<th>运费<tr><td>新疆<td>15</table>"
    )
    assert read(tmp_path, "a.html", page.encode("gbk")) == [
        (None, "## 运费 标准\n\n满 99 元 & 包邮\n\n地区 | 运费\n新疆 | 15")
    ]


def test_a_pdf_keeps_its_page_numbers_past_a_picture(tmp_path):
    assert read(tmp_path, "a.pdf", pdf("A line that\nwraps.", None, "Third.")) == [
        (1, "A line that wraps."),
        (2, ""),
        (3, "Third."),
    ]


def test_a_docx_gives_headings_tables_tracked_insertions_and_pages(tmp_path):
    document = docx.Document()
    document.add_heading("付款")
    paragraph = document.add_paragraph("账期为")
    for tag, text in (("w:del", "十天"), ("w:ins", "三十天")):
        change = OxmlElement(tag)
        change.append(paragraph.add_run(text).element)
        paragraph._p.append(change)
    document.add_page_break()
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("质保", "两年"), strict=True):
        cell.text = text
    document.save(tmp_path / "a.docx")
    assert [(page.number, page.text) for page in read_pages(tmp_path / "a.docx")] == [
        (1, "# 付款\n\n账期为三十天"),
        (2, "质保 | 两年 |"),
    ]


UNREADABLE = {
    "empty.txt": (b"", "empty"),
    "blank.md": (" \r\n\n", "empty"),
    "blank.html": ("<script>draw()</script>", "empty"),
    "blank.pdf": (pdf(""), "empty"),
    "scan.pdf": (pdf(None, None), "scan"),
    "locked.pdf": (pdf("Secret", encrypted=True), "encrypted"),
    "locked.docx": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "encrypted"),
    "cut.pdf": (pdf("Text")[:60], "damaged"),
    "cut.docx": (b"PK\x03\x04cut", "damaged"),
    "slides.pptx": (b"PK", "not read"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_with_no_text_is_refused_by_name_and_cause(tmp_path, name):
    content, cause = UNREADABLE[name]
    with pytest.raises(KnowledgeError, match=f"^{name}: .*{cause}"):
        read(tmp_path, name, content)


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big.pdf").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(KnowledgeError, match=r"big\.pdf: it is larger than 50 MB"):
        read_pages(tmp_path / "big.pdf")


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.html"])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path, name):
    document, random = docx.Document(), Random(0)
    document.add_paragraph(NOTICE)
    document.save(tmp_path / "a.docx")
    whole = (write(tmp_path, {"a.pdf": pdf("One.", "Two."), "a.html": f"<p>{NOTICE}</p>"}) / name).read_bytes()
    outcomes = set()
    for _ in range(40):
        at = random.randrange(len(whole))
        try:
            outcomes.add(bool(read(tmp_path, name, whole[:at] + random.randbytes(4) + whole[at + 4 :])))
        except KnowledgeError as error:
            outcomes.add(str(error).startswith(f"{name}: "))
    assert outcomes == {True}


PIECES = st.sampled_from(["退", "货。", "Word", ". ", " ", "\n", "\n\n", "# ", "，", "3.5", "长" * 350, "x" * 1000])


@given(st.lists(PIECES, max_size=40).map("".join))
def test_cutting_loses_no_character_and_keeps_to_the_size(text):
    cut = passages([Page(number=4, text=text)])
    assert "".join("".join(one.text for one in cut).split()) == "".join(text.split())
    assert all(size(one.text) <= PASSAGE_SIZE and one.parts and one.page == 4 for one in cut)
    assert "".join(sentences(text)) == text


def test_a_later_passage_is_searched_under_the_headings_above_it():
    *_, last = passages([Page(number=None, text="# 手册\n\n## 年假\n\n" + "每年十天。" * 200)], "hr")
    assert last.title == "hr 手册 年假"


def test_a_sentence_does_not_end_at_a_decimal_or_an_abbreviation():
    assert len(sentences("Dr. Wu pays 3.5% in the U.S. each year. It is due. 对吗？对。")) == 4

import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.resources import files

import numpy as np
import pypdfium2
import pytest
from hypothesis import given, settings, strategies
from PIL import Image, ImageDraw
from pypdfium2 import raw

from agent_reach.compliance import fonts
from agent_reach.compliance.report import write_report, write_summary
from agent_reach.compliance.report.lettering import Lettering
from agent_reach.contracts.compliance import Check, CheckResult, Extracted, PageCounts, Regulation, Requirement
from agent_reach.contracts.page import Box
from agent_reach.errors import ComplianceError

WHEN = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
RECORD, RULES = "d0c1" * 16, "8b2e" * 16
RED_PATCH = Box(left=300, top=500, right=400, bottom=540)
LATIN_FONT = str(files("reportlab") / "fonts" / "Vera.ttf")


def result(**told):
    return CheckResult(**{"clause_id": "7.2", "required_element": "batch number", "status": "pass"} | told)


def check(*results, language="en", clause_text="Keep records.", rule="must_exist", name="record.pdf"):
    about = {"clause_text": clause_text, "validation_rule": rule}
    requirements = [Requirement(clause_id=r.clause_id, required_element=r.required_element, **about) for r in results]
    return Check(
        check_id="c1",
        created_at=WHEN,
        record_name=name,
        record=RECORD,
        regulation=Regulation(name="rules", digest=RULES, language=language, requirements=requirements, version=3),
        pages=PageCounts(total=20, by_ocr=5, blank=1, unreadable=[2, 3, 4, 9]),
        results=list(results),
    )


def page(number, dpi=72):
    scale = dpi / 72
    image = Image.new("RGB", (round(595 * scale), round(842 * scale)), "white")
    ImageDraw.Draw(image).rectangle([side * scale for side in RED_PATCH.model_dump().values()], fill="red")
    image.info["dpi"] = (dpi, dpi)
    return image


def texts(pdf):
    return [" ".join(one.get_textpage().get_text_range().split()) for one in pypdfium2.PdfDocument(pdf)]


def text(pdf):
    return " ".join(texts(pdf))


def objects(pdf, kind):
    return [found for one in pypdfium2.PdfDocument(pdf) for found in one.get_objects([kind])]


def pictures(pdf):
    images = objects(pdf, raw.FPDF_PAGEOBJ_IMAGE)
    return [np.asarray(image.get_bitmap().to_pil().convert("RGB")).astype(int) for image in images]


def extent(pixels, channel):
    rows, columns = np.nonzero(2 * pixels[..., channel] - pixels.sum(axis=2) > 60)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()])


def ink(pdf):
    return np.asarray(pypdfium2.PdfDocument(pdf)[0].render(2).to_pil().convert("L")) < 128


@pytest.fixture
def no_fonts(monkeypatch, tmp_path):
    (tmp_path / "damaged.ttf").write_bytes(b"\0\1\0\0 cut off")
    monkeypatch.setattr(fonts, "_FOLDERS", (str(tmp_path),))


def test_the_first_page_sums_up_the_check_and_names_its_inputs():
    results = [result(evidence_page=7), result(clause_id="7.3", status="fail"), result(status="error")]
    first = texts(write_report(check(*results), page))[0]
    for expected in (
        *("Overall: failed", "1 passed, 1 failed, 0 for review, 1 in error", RECORD, RULES, "rules (version 3)"),
        *("20 in all: 5 read by OCR, 1 blank, 4 unreadable", "2-4, 9", "2026-03-04 05:06:07 UTC"),
        *("certifies nothing", "1 7.2 batch number Pass 7", "2 7.3 batch number Fail", "3 7.2 batch number Error"),
    ):
        assert expected in first


def test_each_requirement_follows_its_clause_with_what_was_found_and_who_decided():
    value = Extracted(kind="duration", text="half an hour", value="30", unit="min")
    settled = result(reason="It is blurred.", text="half an hour", values=[value], decided_by="qa-1", decided_at=WHEN)
    results = settled.model_copy(update={"comment": "Seen on paper."}), result(status="error", error_message="No reply")
    said = text(write_report(check(*results, rule="must_be >= 30 min in_page_3"), page))
    assert said.count("Keep records.") == 1
    assert (
        "7.2 Keep records. #1 batch number Pass Rule Must be ≥ 30 min, on page 3 Sent to review It is blurred. "
        "Settled by qa-1 Settled at 2026-03-04 05:06:07 UTC Comment Seen on paper. Text read half an hour "
        "Values read duration 30 min #2 batch number Error"
    ) in said
    assert "Error No reply" in said


def test_a_check_that_has_not_ended_is_not_reported_as_passed():
    said = text(write_report(check(result(), result()).model_copy(update={"results": [result()]}), page))
    assert "Overall: needs review" in said
    assert "not been checked" in said


def test_a_chinese_report_is_in_chinese_with_its_fonts_embedded():
    pdf = write_report(check(result(clause_id="第四十七条", required_element="温度曲线图"), language="zh"), page)
    assert all(word in text(pdf) for word in ("总体结论：全部符合", "不构成任何认证", "第四十七条", "温度曲线图"))
    written = objects(pdf, raw.FPDF_PAGEOBJ_TEXT)
    assert {raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(one)) for one in written} == {1}


@pytest.mark.parametrize("language", ["zh", "en"])
def test_each_symbol_leaves_ink_of_its_own(language):
    drawn = [ink(write_report(check(result(reason=f"1{c}"), language=language), page)) for c in " ℃℉μ±≥Ⅴ灭菌😀"]
    assert len({one.tobytes() for one in drawn}) == len(drawn)


def test_an_english_report_needs_no_installed_font_and_drops_nothing(no_fonts):
    said = text(write_report(check(result(reason="121 ℃ ± 1, ≥ 10⁶ 灭 😀")), page))
    assert "121 °C ± 1, ≥ 10[U+2076] [U+706D] [U+1F600]" in said
    assert "Unicode code point" in said


def test_a_chinese_report_without_a_font_says_what_to_install(no_fonts):
    with pytest.raises(ComplianceError, match=r"fonts-wqy-microhei.*compliance\.font"):
        write_report(check(result(), language="zh"), page)


def test_a_given_font_is_used_where_none_is_installed(monkeypatch):
    font = str(fonts.chinese_font())
    monkeypatch.setattr(fonts, "_FOLDERS", ())
    assert "合规核查报告" in text(write_report(check(result(), language="zh"), page, font))


@pytest.mark.parametrize(
    ("font", "cause"), [("absent.ttf", "cannot be read"), (__file__, "cannot embed"), (LATIN_FONT, "no Chinese glyphs")]
)
def test_a_font_that_will_not_do_is_refused_with_the_cause(font, cause):
    with pytest.raises(ComplianceError, match=cause):
        fonts.chinese_font(font)


def test_markup_and_control_characters_stay_text():
    markup = '<b>a</b> &amp; <img src="x.png"/> {pass} (\\) <para'
    odd = result(clause_id="<i>\0", reason=markup, text="a\u202eb")
    said = text(write_report(check(odd, clause_text=markup, name="{x}<u>\udcff.pdf"), page))
    assert said.count(markup) == 2
    assert all(one in said for one in ("<i>[U+0000]", "a[U+202E]b", "{x}<u>[U+DCFF].pdf"))


def test_very_long_text_splits_over_pages_inside_the_margins():
    numbered = [f"w{number}" for number in range(2000)]
    pdf = write_report(check(result(reason="Q" * 3000, text="菌" * 3000), clause_text=" ".join(numbered)), page)
    said = text(pdf)
    assert re.findall(r"w\d+", said) == numbered
    assert (said.count("Q"), said.count("菌")) == (3000, 3000)
    assert texts(pdf)[-1].endswith(f"{len(texts(pdf))} / {len(texts(pdf))}")
    for one in pypdfium2.PdfDocument(pdf):
        for left, bottom, right, top in (o.get_bounds() for o in one.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=1)):
            assert 50 <= left <= right <= 546
            assert 30 <= bottom <= top <= 795


@settings(derandomize=True, deadline=None, max_examples=60)
@given(strategies.text("ab1 \n灭菌，（）“”±", max_size=200), strategies.integers(15, 200))
def test_wrapping_keeps_every_character_and_fits_the_room(words, room):
    lettering = Lettering("zh", fonts.chinese_font())
    lines = lettering.lines(words, 9, room)
    assert "".join("".join(lines).split()) == "".join(words.split())
    assert all(lettering.width(line, 9) <= room + 0.01 for line in lines)


@pytest.mark.parametrize("dpi", [72, 200])
def test_the_crop_shows_the_region_with_an_outline_that_does_not_cover_it(dpi):
    (crop,) = pictures(write_report(check(result(evidence_page=1, region=RED_PATCH)), lambda n: page(n, dpi)))
    red, blue = extent(crop, 0) * 72 / dpi, extent(crop, 2) * 72 / dpi
    assert red[2:] - red[:2] == pytest.approx([100, 40], abs=2)
    assert red - blue == pytest.approx([3, 3, -3, -3], abs=1.5)
    assert crop.shape[0] < 100 * dpi / 72


@pytest.mark.parametrize(
    "region", [None, Box(left=700, top=0, right=800, bottom=9), Box(left=9, top=9, right=1, bottom=float("nan"))]
)
def test_the_whole_page_is_shown_where_there_is_no_region_on_it(region):
    pdf = write_report(check(result(evidence_page=2, region=region)), page)
    assert [one.shape for one in pictures(pdf)] == [(842, 595, 3)]
    assert "Page 2, as a whole" in text(pdf)


def test_a_page_that_cannot_be_drawn_has_no_picture():
    def broken(number):
        raise ValueError("broken")

    pdf = write_report(check(result(evidence_page=2, region=RED_PATCH)), broken)
    assert pictures(pdf) == []
    assert "Page 2, which cannot be drawn" in text(pdf)


def test_each_page_is_drawn_once_and_let_go_and_each_crop_stays_with_its_verdict():
    drawn = []

    def watched(number):
        assert all(earlier() is None for _, earlier in drawn)
        drawn.append((number, weakref.ref(image := page(number))))
        return image

    pdf = write_report(check(*(result(evidence_page=n % 5 + 1, region=RED_PATCH) for n in range(60))), watched)
    assert [number for number, _ in drawn] == [1, 2, 3, 4, 5]
    shown = [len(list(one.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))) for one in pypdfium2.PdfDocument(pdf)]
    assert shown == [len(re.findall(r"#\d+ batch number", one)) for one in texts(pdf)]
    assert sum(shown) == 60
    assert texts(pdf)[1].startswith("# Clause Requirement Verdict")


def test_reports_written_at_once_look_as_they_do_alone():
    checks = [check(result(reason=reason), language="zh") for reason in ("温度曲线", "压力记录", "签名盖章", "批号")]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda one: write_report(one, page), checks))
    assert all((ink(pdf) == ink(write_report(one, page))).all() for one, pdf in zip(checks, together, strict=True))


def test_a_folder_has_a_row_for_each_record_and_each_refused_file():
    failed = check(result(), result(clause_id="8.1", status="fail"), result(status="review"), name="b.pdf")
    said = text(write_summary([check(result(), name="a.pdf"), failed], refused={"c.pdf": "it is <encrypted>"}))
    for expected in (
        *("Overall: failed", "1 passed, 1 failed, 0 for review, 1 refused", "a.pdf Pass 20 1 0 0", RECORD, RULES),
        *("b.pdf Fail 20 1 1 1 Failed clauses: 8.1", "c.pdf Refused it is <encrypted>", "certifies nothing"),
    ):
        assert expected in said


def test_a_folder_with_a_refused_file_has_not_passed():
    assert "Overall: all passed" in text(write_summary([check(result())]))
    assert "Overall: needs review" in text(write_summary([check(result())], refused={"c.pdf": "empty"}))
    assert "总体结论：待人工复核" in text(write_summary([], refused={"c.pdf": "empty"}, language="zh"))

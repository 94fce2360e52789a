import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.textpath import TextPath
from PIL import Image, ImageDraw
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.platypus import Table

from agent_reach.contracts.page import SURE
from agent_reach.errors import KnowledgeError
from agent_reach.knowledge import documents
from agent_reach.pages.pdf import page_alone, picture
from agent_reach.pages.reading import read_page
from tests.pages.sheets import LINES, SIZE, assembled, drawn, pasting, photo, scanned, stream, writing

PAGE = drawn(writing())
HELVETICA = b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica %s >>"


def read(pdf, **options):
    return read_page(pdf, 1, marks=False, **options)


def texts(reading):
    assert reading.state == "read", reading.problem
    return [line.text for line in reading.lines if line.confidence >= SURE]


def closed_up(lines):
    return [line.replace(" ", "") for line in lines]


def both(*steps):
    return lambda canvas: [step(canvas) for step in steps]


def raw_page(content, *objects, page=b"", font=b"", catalog=b""):
    entries = b"/Resources << /Font << /F 4 0 R >> >> /Contents 3 0 R " + page
    return assembled([entries], stream(content), HELVETICA % font, *objects, catalog=catalog)


def assert_boxes_hold_the_ink(folder, pdf, reading):
    (path := folder / "page.pdf").write_bytes(pdf)
    ink = np.array(picture(path, 1, reading.angle, 144).convert("L")) < 128
    assert ink.shape == pytest.approx((2 * reading.height, 2 * reading.width), abs=2)
    whole = ink.sum()
    for box in (line.box for line in reading.lines):
        assert box.bottom - box.top < 24
        ink[round(2 * box.top) : round(2 * box.bottom), round(2 * box.left) : round(2 * box.right)] = False
    assert ink.sum() < 0.02 * whole


@pytest.mark.parametrize("precise", [False, True])
def test_a_digital_page_is_read_from_its_text_layer(precise):
    reading = read(PAGE, precise=precise)
    assert (texts(reading), reading.by_ocr, reading.precise) == (LINES, False, precise)


@pytest.mark.parametrize("font", ["Han", "STSong-Light"])
def test_thin_and_hollow_glyphs_and_those_that_the_font_lacks_are_kept(font):
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    line = '口二一八川：-0.5℃ = "ok", 1_2'
    assert texts(read(drawn(lambda canvas: (canvas.setFont(font, 8), canvas.drawString(20, 99, line))))) == [line]


def test_lines_follow_the_page_and_not_the_order_of_writing_and_cells_stand_apart():
    def draw(canvas):
        canvas.drawString(64, 150, "B17")
        canvas.drawString(200, 150, "日期")
        canvas.drawString(40, 150, "批号")
        canvas.drawRightString(98, 100, "121")
        canvas.drawString(102, 100, "30")
        canvas.line(100, 90, 100, 120)

    assert texts(read(drawn(draw))) == ["批号B17", "日期", "121", "30"]


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("matrix", [b"1 0 0 1 40 100", b"0 1 -1 0 100 40"])
def test_a_turned_digital_page_is_read_upright(tmp_path, rotate, matrix):
    content = b"BT /F 12 Tf %s Tm (Batch released) Tj 0 -20 Td (by quality) Tj ET" % matrix
    pdf = raw_page(content, page=b"/CropBox [10 20 300 190] /Rotate %d" % rotate)
    reading = read(pdf)
    assert texts(reading) == ["Batch released", "by quality"]
    assert_boxes_hold_the_ink(tmp_path, pdf, reading)


SECRET = b"BT /F 12 Tf 40 60 Td (Approved 121) Tj ET "
PATCH = b"1 g 35 55 150 20 re f 0 g "
HIDDEN = {
    "invisible": b"3 Tr " + SECRET,
    "white": b"1 g " + SECRET,
    "black on black": b"35 55 150 20 re f " + SECRET,
    "covered": SECRET + PATCH,
    "clipped": b"0 0 9 9 re W n " + SECRET,
    "off the page": b"1 0 0 1 400 0 cm " + SECRET,
    "minute": SECRET.replace(b"12 Tf", b"0.5 Tf"),
}
SHOWN = b"BT /F 12 Tf 40 150 Td (Batch record) Tj ET "


@pytest.mark.parametrize("how", HIDDEN)
def test_text_that_a_viewer_does_not_show_is_not_read(how):
    assert [line.text for line in read(raw_page(SHOWN + HIDDEN[how])).lines] == ["Batch record"]


def test_of_a_value_that_is_patched_and_written_over_only_the_new_one_is_read():
    assert texts(read(raw_page(SECRET + PATCH + SECRET.replace(b"Approved 121", b"Rejected 118")))) == ["Rejected 118"]


@pytest.mark.parametrize("paper", [bytes, scanned])
def test_text_that_is_struck_through_is_unknown_and_text_that_is_underlined_is_not(paper):
    def strokes(canvas):
        canvas.line(95, 163, 150, 165)
        canvas.line(38, 134, 160, 134)

    reading = read(paper(drawn(both(writing(["灭菌时间：35分钟", "产品批号：B240315", "操作人：王一丰"]), strokes))))
    assert not any("35" in text for text in texts(reading))
    assert closed_up(texts(reading))[-2:] == ["产品批号：B240315", "操作人：王一丰"]


def test_white_text_on_a_dark_band_is_read():
    assert texts(read(raw_page(b"35 55 150 20 re f 1 g " + SECRET))) == ["Approved 121"]


@pytest.mark.parametrize("start", [b"0021", b"E000", b"4E00"])
def test_a_text_layer_that_says_other_than_its_glyphs_gives_way_to_ocr(start):
    mapping = b"begincmap 1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfrange <20> <7E> <%s> endbfrange"
    reading = read(raw_page(SHOWN, stream(mapping % start + b" endcmap"), font=b"/ToUnicode 5 0 R"))
    assert (texts(reading), reading.by_ocr) == (["Batch record"], True)


def test_a_scan_is_read_by_its_picture_and_not_by_its_hidden_layer():
    def hidden(canvas):
        canvas.drawString(40, 160, "灭菌温度 134℃", mode=3)

    reading = read(drawn(both(pasting(photo(PAGE), 0, 0, *SIZE), hidden)))
    assert (closed_up(texts(reading)), reading.by_ocr) == (closed_up(LINES), True)


@pytest.mark.parametrize("alone", [False, True])
def test_filled_fields_and_typed_notes_are_read_though_the_writer_drew_neither(tmp_path, alone):
    field = b"<< /Subtype /Widget /FT /Tx /T (%s) /V (%s) /F %d /Rect [40 %d 200 %d] /DA (/F 12 Tf 0 g) >>"
    note = b"<< /Subtype /FreeText /Contents (Seen by QA) /Rect [40 20 200 40] /DA (/F 12 Tf 0 g) >>"
    pdf = raw_page(
        SHOWN,
        field % (b"lot", b"B-2041", 4, 100, 120),
        field % (b"old", b"Hidden", 2, 60, 80),
        note,
        page=b"/Annots [5 0 R 6 0 R 7 0 R]",
        catalog=b"/AcroForm << /Fields [5 0 R 6 0 R] /NeedAppearances true /DR << /Font << /F 4 0 R >> >> >>",
    )
    (path := tmp_path / "form.pdf").write_bytes(pdf)
    reading = read(page_alone(path, 1) if alone else pdf)
    assert (texts(reading), round(reading.width)) == (["Batch record", "B-2041", "Seen by QA"], 320)


def test_a_field_with_its_own_appearance_is_read(tmp_path):
    def form(canvas):
        canvas.acroForm.textfield(name="lot", value="B-2041", x=100, y=100, width=90, height=20)

    (path := tmp_path / "form.pdf").write_bytes(drawn(writing(), both(writing(["批号"], 105), form)))
    assert texts(read(page_alone(path, 2))) == ["批号", "B-2041"]


def test_a_clean_scan_of_the_sterilising_temperature_is_read_whole():
    found = texts(read(scanned(PAGE)))
    assert closed_up(found) == closed_up(LINES)
    assert found[2] == "Checked by the quality unit"


@pytest.mark.parametrize("turn", [4, 90, 178, 270])
def test_a_skewed_or_turned_scan_is_read_upright(tmp_path, turn):
    reading = read(pdf := scanned(PAGE, dpi=150, turn=turn, paper=225, grain=6))
    assert closed_up(texts(reading)) == closed_up(LINES)
    assert abs((reading.angle + turn + 180) % 360 - 180) < 0.5
    assert_boxes_hold_the_ink(tmp_path, pdf, reading)


def test_a_faint_scan_is_read():
    assert closed_up(texts(read(scanned(PAGE, ink=215, paper=240)))) == closed_up(LINES)


def test_numbers_in_neighbouring_cells_of_a_scan_are_not_run_together():
    def table(canvas):
        canvas.grid([40, 100, 160], [130, 150, 170])
        canvas.drawString(43, 155, "温度")
        canvas.drawString(103, 155, "时间")
        canvas.drawRightString(97, 135, "121")
        canvas.drawString(103, 135, "30")

    assert texts(read(scanned(drawn(table)))) == ["温度", "时间", "121", "30"]


@pytest.mark.parametrize("flaws", [{"blur": 6}, {"blur": 14, "ink": 120}, {"blur": 5, "ink": 225, "grain": 2}])
def test_an_illegible_scan_is_unreadable_and_never_blank(flaws):
    reading = read(scanned(PAGE, **flaws))
    assert (reading.state, reading.precise) == ("unreadable", True)


def test_a_page_with_a_sharp_heading_over_smeared_text_is_unreadable():
    smear = pasting(photo(PAGE, blur=7), 0, -40, *SIZE)
    mixed = drawn(both(smear, writing(["Sterilisation record"], 175)))
    assert [read(pdf).state for pdf in (mixed, scanned(mixed))] == ["unreadable"] * 2


def test_an_empty_page_and_a_speckled_scan_of_one_are_blank():
    image = photo(empty := drawn(writing([])), paper=230, grain=8)
    pen = ImageDraw.Draw(image)
    for x, y, size in np.random.default_rng(0).random((150, 3)) * (*image.size, 4):
        pen.ellipse((x, y, x + size, y + size), fill="black")
    pen.rectangle((0, 0, 12, image.height), fill="black")
    assert [read(pdf).state for pdf in (empty, drawn(pasting(image, 0, 0, *SIZE)))] == ["blank"] * 2


def test_the_titles_of_a_pasted_chart_are_read_where_they_stand():
    axes = (figure := Figure((4, 2.2), layout="tight")).subplots()
    axes.plot([0, 10, 40], [20, 121, 121])
    axes.set(xlabel="Time (min)", ylabel="Temperature (°C)")
    figure.savefig(png := io.BytesIO(), dpi=110)
    chart = pasting(Image.open(png).convert("RGB"), 30, 10, 260, 143)
    reading = read(drawn(both(chart, writing(["图 1"], 175))))
    boxes = {line.text.replace(" ", "").replace("°C", "℃"): line.box for line in reading.lines}
    assert (reading.state, reading.by_ocr) == ("read", False)
    assert 30 < boxes["Temperature(℃)"].left < 45
    assert 165 < boxes["Time(min)"].top < boxes["Time(min)"].bottom < 190


def test_a_scan_pasted_sideways_into_a_digital_page_is_read():
    pasted = pasting(photo(PAGE, turn=90), 100, 20, 200, 320)
    reading = read(drawn(both(pasted, writing(["附件一"], 380)), size=(400, 420)))
    assert sorted(closed_up(texts(reading))) == sorted(["附件一", *closed_up(LINES)])


def test_words_drawn_as_outlines_are_read():
    def outlines(canvas):
        path = canvas.beginPath()
        for first, *others in TextPath((40, 80), "Chamber pressure", size=12).to_polygons():
            path.moveTo(*first)
            for point in others:
                path.lineTo(*point)
        canvas.drawPath(path, stroke=0, fill=1)

    assert texts(read(drawn(both(writing(["图 1"]), outlines)))) == ["图 1", "Chamber pressure"]


def test_pages_read_at_once_are_read_as_they_are_alone():
    pdfs = [PAGE, scanned(PAGE), raw_page(SHOWN)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, pdfs * 2)) == list(map(read, pdfs)) * 2


def test_ocr_opens_no_connection_and_prints_nothing():
    program = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from agent_reach.pages.reading import read_page
assert read_page(sys.stdin.buffer.read(), 1).lines and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    done = subprocess.run([sys.executable, "-c", program], input=scanned(PAGE), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_document_is_read_past_its_scanned_and_its_illegible_pages(tmp_path):
    scans = (pasting(photo(PAGE, blur=blur), 0, 0, *SIZE) for blur in (0, 9))
    (path := tmp_path / "a.pdf").write_bytes(drawn(writing(["Cover"]), *scans))
    cover, scan, illegible = (page.text for page in documents.read_pages(path))
    assert (cover, closed_up(scan.split("\n")), illegible) == ("Cover", closed_up(LINES), "")


def test_without_the_extra_a_scanned_document_is_refused_with_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    (path := tmp_path / "a.pdf").write_bytes(scanned(PAGE))
    with pytest.raises(KnowledgeError, match=r"it is a scan.*\[compliance\]"):
        documents.read_pages(path)


def test_a_document_can_keep_its_lines(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(drawn(writing(["总则", "第一条"])))
    assert [documents.read_pages(path, unwrap=unwrap)[0].text for unwrap in (True, False)] == [
        "总则第一条",
        "总则\n第一条",
    ]


def test_shaded_headings_of_a_scanned_table_are_read_whole_and_are_no_unknown_text():
    def tables(canvas):
        for y, shade, ink in ((130, "grey", "white"), (80, "lightgrey", "black"), (30, "darkblue", "white")):
            style = [("BACKGROUND", (0, 0), (-1, 0), shade), ("TEXTCOLOR", (0, 0), (-1, 0), ink)]
            table = Table(
                [["Value", "Result"], ["121.3", "Pass"]], 120, style=[*style, ("GRID", (0, 0), (-1, -1), 1, ink)]
            )
            table.wrapOn(canvas, 0, 0)
            table.drawOn(canvas, 30, y)

    reading = read(scanned(drawn(tables), dpi=150, turn=1, grain=6, paper=240))
    assert [line.text for line in reading.lines] == ["Value", "Result", "121.3", "Pass"] * 3


def test_a_scan_with_only_its_page_number_is_read():
    assert texts(read(scanned(drawn(writing(["3"], 30))))) == ["3"]


@pytest.mark.parametrize("flaws", [{"paper": 0}, {"ink": 150, "paper": 200, "grain": 120}])
def test_a_black_scan_and_one_lost_in_noise_are_not_blank(flaws):
    assert read(scanned(PAGE, **flaws)).state == "unreadable"


def test_a_pasted_page_that_is_a_cloud_makes_its_page_unreadable():
    cloud = pasting(photo(PAGE, blur=25), 20, 10, 240, 150)
    assert read(drawn(both(cloud, writing(["Attachment 1"], 175)))).state == "unreadable"


@pytest.mark.parametrize("size", [(0.4, 0.4), (3, 3), (3000, 4), (4, 3000)])
def test_a_page_of_an_absurd_shape_gives_a_reading(size):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (40, 40), np.uint8))
    reading = read_page(drawn(pasting(noise, 0, 0, *size), size=size), 1)
    assert reading.state in ("blank", "unreadable", "broken")


def test_chinese_in_a_font_that_this_machine_lacks_is_read_unless_it_is_hidden(tmp_path):
    def draw(canvas):
        canvas.setFont("STSong-Light", 12)
        canvas.drawString(40, 160, "灭菌温度 121℃")
        canvas.drawString(40, 120, "已被遮盖")
        canvas.setFillGray(1)
        canvas.rect(30, 110, 200, 30, stroke=0, fill=1)
        canvas.drawString(40, 80, "白色文字")

    program = """
import ctypes, sys
from pypdfium2 import raw
folders = (ctypes.c_char_p * 2)(sys.argv[1].encode(), None)
paths = ctypes.cast(folders, ctypes.POINTER(ctypes.POINTER(ctypes.c_char)))
config = raw.FPDF_LIBRARY_CONFIG(version=2, m_pUserFontPaths=paths)
raw.FPDF_DestroyLibrary()
raw.FPDF_InitLibraryWithConfig(config)
from agent_reach.pages.reading import read_page
sys.stdout.buffer.write("|".join(line.text for line in read_page(sys.stdin.buffer.read(), 1).lines).encode())
"""
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    done = subprocess.run([sys.executable, "-c", program, tmp_path], input=drawn(draw), capture_output=True)
    assert done.stdout.decode() == "灭菌温度 121℃", done.stderr

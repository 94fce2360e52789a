import io
import zlib
from random import Random

import numpy as np
import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption

from agent_reach.errors import ComplianceError
from agent_reach.pages.pdf import count_pages, page_alone, picture
from agent_reach.pages.reading import read_page
from tests.pages.sheets import assembled, drawn, stream, writing

THREE = drawn(*(writing([f"Sheet number {number}"]) for number in (1, 2, 3)))
REFUSED = {
    "empty": b"",
    "not a PDF": b"PK\x03\x04 a document",
    "cut off": THREE[:-200],
    "cut off before": THREE + b"99 0 obj\n<< /Type /Annot",
    "encrypted": drawn(writing(), encrypt=StandardEncryption("secret")),
    "page 1 is too large, at 508 by 508 cm": drawn(writing(), size=(14400, 14400)),
    "it has 4 pages, and the limit is 3": drawn(*[writing()] * 4),
    "damaged": b"%PDF-1.7\nnothing\n%%EOF",
}
FONT = b"/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
WORDS = b"BT /F 12 Tf 40 100 Td (Batch released) Tj ET"


def saved(folder, content):
    (path := folder / "record.pdf").write_bytes(content)
    return path


def read(path, number):
    return read_page(page_alone(path, number), number, marks=False)


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_checked_is_refused_by_name_and_cause(tmp_path, cause):
    with pytest.raises(ComplianceError, match=rf"^record\.pdf: .*{cause}"):
        count_pages(saved(tmp_path, REFUSED[cause]), 3)


@pytest.mark.parametrize(("name", "cause"), [("gone.pdf", "cannot be read"), (".", "not a file")])
def test_a_name_that_is_no_file_is_refused(tmp_path, name, cause):
    with pytest.raises(ComplianceError, match=cause):
        count_pages(tmp_path / name, 3)


@pytest.mark.parametrize("pdf", [THREE + bytes(3000), drawn(*[writing()] * 3, encrypt=StandardEncryption("", "owner"))])
def test_a_padded_file_and_one_that_opens_with_no_password_are_read(tmp_path, pdf):
    assert count_pages(path := saved(tmp_path, pdf), 3) == 3
    assert read(path, 3).state == "read"


def test_a_page_alone_is_that_page(tmp_path):
    reading = read(saved(tmp_path, THREE), 2)
    assert (reading.number, [line.text for line in reading.lines]) == (2, ["Sheet number 2"])


def test_a_page_alone_leaves_behind_the_scans_of_pages_that_share_its_resources(tmp_path):
    noise = (Random(seed).randbytes(500 * 500) for seed in range(10))
    kind = b"/Subtype /Image /Width 500 /Height 500 /ColorSpace /DeviceGray /BitsPerComponent 8"
    listed = b"<< %s /XObject << %s >> >>" % (FONT, b" ".join(b"/I%d %d 0 R" % (n, n + 4) for n in range(10)))
    contents = [stream(b"q 50 0 0 50 0 0 cm /I%d Do Q %s" % (n, WORDS)) for n in range(10)]
    pages = [b"/Resources 3 0 R /Contents %d 0 R" % (14 + n) for n in range(10)]
    path = saved(tmp_path, assembled(pages, listed, *(stream(one, kind) for one in noise), *contents))
    alone = page_alone(path, 7)
    assert len(alone) < 300_000
    whole = np.asarray(picture(path, 7))
    assert (np.asarray(picture(saved(tmp_path, alone), 1)) == whole).all()


def _cut_jpeg():
    Image.new("L", (200, 200)).save(out := io.BytesIO(), "JPEG")
    return out.getvalue()[:60]


PICTURE = b"/Subtype /Image /Width %d /Height %d /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /DCTDecode"
BROKEN = {
    "packed": [stream(b"x\x9c" + Random(0).randbytes(80), b"/Filter /FlateDecode")],
    "cut": [
        stream(zlib.compress(b"q Q " * 9 + Random(0).randbytes(9).hex().encode() + WORDS)[:9], b"/Filter /FlateDecode")
    ],
    "noise": [stream(Random(0).randbytes(300))],
    "lost picture": [stream(b"320 0 0 200 0 0 cm /Gone Do")],
    "picture": [stream(b"320 0 0 200 0 0 cm /I Do"), stream(_cut_jpeg(), PICTURE % (200, 200))],
    "huge picture": [stream(b"320 0 0 200 0 0 cm /I Do"), stream(_cut_jpeg(), PICTURE % (40_000, 40_000))],
}


@pytest.mark.parametrize("how", BROKEN)
def test_a_damaged_page_is_broken_rather_than_blank_and_the_others_are_read(tmp_path, how):
    pictures = b"/XObject << /I 5 0 R >>" * (len(BROKEN[how]) > 1)
    pages = [b"/Resources << %s >> /Contents 4 0 R" % pictures, b"/Resources << %s >> /Contents 3 0 R" % FONT]
    path = saved(tmp_path, assembled(pages, stream(WORDS), *BROKEN[how]))
    assert [read(path, number).state for number in range(1, count_pages(path, 9) + 1)] == ["broken", "read"]


def test_a_page_missing_from_the_file_cannot_be_taken_alone(tmp_path):
    pdf = assembled([b"/Resources << %s >> /Contents 3 0 R" % FONT] * 2, stream(WORDS))
    path = saved(tmp_path, pdf.replace(b"/Kids [4 0 R", b"/Kids [9 0 R"))
    assert count_pages(path, 9) == 2
    with pytest.raises(ValueError, match="damaged"):
        page_alone(path, 1)
    assert read(path, 2).state == "read"


def test_a_file_damaged_anywhere_is_refused_or_read_and_never_crashes(tmp_path):
    random, whole, states = Random(0), assembled([b"/Resources << %s >> /Contents 3 0 R" % FONT], stream(WORDS)), set()
    for _ in range(60):
        at = random.randrange(len(whole))
        path = saved(tmp_path, whole[:at] + random.randbytes(6) + whole[at + 6 :])
        try:
            states.add(read(path, count_pages(path, 9)).state)
        except ValueError:
            states.add("refused")
    assert {"read", "refused"} <= states


def test_what_is_no_page_at_all_reads_as_broken():
    assert read_page(b"nothing", 4).state == "broken"

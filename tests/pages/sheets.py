"""Small PDFs, digital and scanned, for the tests of reading."""

import io
import re
from importlib.resources import files

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from agent_reach.compliance.fonts import chinese_font

SIZE = (320, 200)
LINES = ["灭菌温度 121℃", "孔径 0.22μm ±5%", "Checked by the quality unit"]


def drawn(*pages, size=SIZE, **options):
    """Each of `pages` draws on a canvas."""
    if "Han" not in pdfmetrics.getRegisteredFontNames():
        pdfmetrics.registerFont(TTFont("Han", str(chinese_font())))
        pdfmetrics.registerFont(TTFont("Signs", str(files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf")))
    canvas = Canvas(out := io.BytesIO(), pagesize=size, **options)
    for draw in pages:
        canvas.setFont("Han", 12)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def writing(lines=LINES, top=160):
    def draw(canvas):
        for index, line in enumerate(lines):
            text = canvas.beginText(40, top - 24 * index)
            for part in re.split("(℃)", line):
                text.setFont("Signs" if part == "℃" else "Han", 12)
                text.textOut(part)
            canvas.drawText(text)

    return draw


def photo(pdf, *, dpi=200, turn=0, blur=0, ink=0, paper=255, grain=0):
    with pypdfium2.PdfDocument(pdf) as document:
        image = document[0].render(scale=dpi / 72).to_pil().convert("RGB")
    image = image.rotate(turn, Image.Resampling.BICUBIC, expand=round(turn / 90) % 2, fillcolor="white")
    shades = ink + np.asarray(image.filter(ImageFilter.GaussianBlur(blur)), float) * (paper - ink) / 255
    shades += np.random.default_rng(1).normal(0, grain, (*shades.shape[:2], 1))
    return Image.fromarray(shades.clip(0, 255).astype(np.uint8))


def pasting(image, *place):
    image.save(jpeg := io.BytesIO(), "JPEG", quality=75)
    return lambda canvas: canvas.drawImage(ImageReader(io.BytesIO(jpeg.getvalue())), *place)


def scanned(pdf, *, dpi=200, **flaws):
    image = photo(pdf, dpi=dpi, **flaws)
    size = [side * 72 / dpi for side in image.size]
    return drawn(pasting(image, 0, 0, *size), size=size)


def stream(data, entries=b""):
    return b"<< %s /Length %d >>\nstream\n%s\nendstream" % (entries, len(data), data)


def assembled(pages, *objects, catalog=b""):
    """A PDF that no writer would make. `objects` are numbered from 3, and each of `pages` is its entries."""
    kids = b" ".join(b"%d 0 R" % (3 + len(objects) + index) for index in range(len(pages)))
    bodies = [
        b"<< /Type /Catalog /Pages 2 0 R %s >>" % catalog,
        b"<< /Type /Pages /MediaBox [0 0 320 200] /Kids [%s] /Count %d >>" % (kids, len(pages)),
        *objects,
        *(b"<< /Type /Page /Parent 2 0 R %s >>" % page for page in pages),
    ]
    pdf, table = b"%PDF-1.7\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(bodies) + 1)
    for number, body in enumerate(bodies, 1):
        table += b"%010d 00000 n \n" % len(pdf)
        pdf += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return pdf + table + b"trailer\n<< /Root 1 0 R /Size %d >>\nstartxref\n%d\n%%%%EOF\n" % (len(bodies) + 1, len(pdf))

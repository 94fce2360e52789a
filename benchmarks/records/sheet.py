"""A PDF that is filled from top to bottom, and that notes on which page each element falls."""

import re
from collections import defaultdict
from functools import cache
from io import BytesIO
from itertools import accumulate
from pathlib import Path

import matplotlib
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from agent_reach.compliance.fonts import chinese_font, register
from agent_reach.compliance.samples.surfaces import HEIGHT, WIDTH, Digital

LEFT, RIGHT = 55, 540


@cache
def font_file(name):
    return chinese_font() if name == "Chinese" else Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")


def embedded(name):
    return register(font_file(name))


class Sheet(Digital):
    def __init__(self, font, size=10.5):
        self._content = BytesIO()
        super().__init__(Canvas(self._content, (WIDTH, HEIGHT), invariant=True), font)
        self.size, self.y, self.pages = size, 60, defaultdict(list)

    def holds(self, *elements):
        for element in elements:
            self.pages[element].append(self.canvas.getPageNumber())

    def text(self, x, y, words, size=10.5, *, centred=False):
        """A Chinese font may have an empty glyph for ℃, so it comes from another, as in a word processor."""
        runs = [(run, embedded("DejaVuSans") if run == "℃" else self.font) for run in re.split("(℃)", words) if run]
        x -= sum(stringWidth(run, font, size) for run, font in runs) / 2 if centred else 0
        for run, font in runs:
            self.canvas.setFont(font, size)
            self.canvas.drawString(x, HEIGHT - y, run)
            x += stringWidth(run, font, size)

    def width(self, words):
        return stringWidth(words, self.font, self.size)

    def write(self, words, size=None, *, centred=False, after=10):
        self.y += size or self.size
        self.text(WIDTH / 2 if centred else LEFT, self.y, words, size or self.size, centred=centred)
        self.y += after

    def rule(self, width=0.6):
        self.line([(LEFT, self.y), (RIGHT, self.y)], width)
        self.y += 12

    def blank(self, x, y, label, value="", end=None):
        """A label, and a value on a line that runs to `end`. Returns where the line starts."""
        start = x + self.width(label) + 5
        self.text(x, y, label, self.size)
        self.text(start + 6, y, value, self.size)
        if end:
            self.line([(start, y + 3), (end, y + 3)], 0.5)
        return start

    def table(self, rows, widths, *, height=26, rules="grid", centred=False, shade=None):
        """`rules` is "grid", "rows", or "three" for the lines of a journal's table. Returns the cells' edges."""
        xs = list(accumulate(widths, initial=LEFT))
        ys = [self.y + height * number for number in range(len(rows) + 1)]
        if shade:
            self.canvas.setFillColorRGB(*shade)
            self.canvas.rect(LEFT, HEIGHT - ys[1], sum(widths), height, stroke=0, fill=1)
            self.canvas.setFillGray(0)
        for x in xs if rules == "grid" else ():
            self.line([(x, ys[0]), (x, ys[-1])])
        for y in (*ys[:2], ys[-1]) if rules == "three" else ys:
            self.line([(xs[0], y), (xs[-1], y)])
        for y, row in zip(ys, rows, strict=False):
            for x, width, cell in zip(xs, widths, row, strict=False):
                baseline = y + height / 2 + 0.35 * self.size
                self.text(x + (width / 2 if centred else 6), baseline, cell, self.size, centred=centred)
        self.y = ys[-1] + 20
        return xs, ys

    def figure(self, image, width):
        self.picture(image, (WIDTH - width) / 2, self.y, width)
        self.y += width * image.height / image.width + 6

    def turn(self, footer=""):
        assert self.y < 800, "the page is overfull"
        self.text(WIDTH / 2, 808, footer, 9, centred=True)
        self.canvas.showPage()
        self.y = 60

    def scanned_page(self, jpeg):
        self.canvas.drawImage(ImageReader(BytesIO(jpeg)), 0, 0, WIDTH, HEIGHT)
        self.canvas.showPage()

    def pdf(self):
        self.canvas.save()
        return self._content.getvalue()

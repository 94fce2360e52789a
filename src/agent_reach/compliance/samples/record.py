"""Draws the sample: two digital pages, and a signed one that went through a scanner."""

import math
from io import BytesIO
from itertools import accumulate
from random import Random
from typing import Any

from reportlab.pdfgen.canvas import Canvas

from agent_reach.compliance.fonts import chinese_font, register
from agent_reach.compliance.samples.ink import seal, signature
from agent_reach.compliance.samples.surfaces import HEIGHT, WIDTH, Digital, Paper, Surface

_LEFT, _RIGHT, _ROW = 55, 540, 27


def batch_record(said: dict[str, Any]) -> bytes:
    font, content, rng = chinese_font(), BytesIO(), Random(7)
    canvas = Canvas(content, (WIDTH, HEIGHT), invariant=True)
    canvas.setTitle(said["title"])
    page = Digital(canvas, register(font))

    _frame(page, said, 1)
    page.text(WIDTH / 2, 112, said["title"], 19, centred=True)
    top = _table(page, 150, said["batch"], (115, 135, 115, 120))
    top = _table(page, top, said["parameters"], (175, 160, 150))
    _table(page, top, said["load"], (60, 215, 110, 100))
    canvas.showPage()

    _frame(page, said, 2)
    page.text(_LEFT, 105, said["curve"]["heading"], 12)
    _curve(page, said["curve"])
    page.text(_LEFT, 445, said["curve"]["note"])
    _table(page, 490, said["phases"], (185, 150, 150))
    canvas.showPage()

    paper = Paper(font)
    _frame(paper, said, 3)
    top = _table(paper, 105, said["release"], (190, 295))
    paper.text(_LEFT, top, said["signing"]["heading"], 12)
    for number, role in enumerate(said["signing"]["roles"], 1):
        y = top + 55 * number
        paper.text(_LEFT, y, role)
        paper.line([(165, y + 4), (310, y + 4)])
        paper.picture(signature(rng), 180, y - 33, 105)
        paper.text(350, y, said["signing"]["date"])
    paper.text(_LEFT, top + 200, said["signing"]["seal"])
    paper.picture(seal(said["signing"]["ring"], said["signing"]["foot"], font), 190, top + 145, 110)
    paper.scan_to(canvas, 1.8, rng)
    canvas.showPage()
    canvas.save()
    return content.getvalue()


def _frame(page: Surface, said: dict[str, Any], number: int) -> None:
    page.text(_LEFT, 58, said["maker"], 9.5)
    page.text(420, 58, said["form"], 9.5)
    page.line([(_LEFT, 66), (_RIGHT, 66)], 1)
    page.text(WIDTH / 2, 800, said["footer"].format(number), 9, centred=True)


def _table(page: Surface, top: float, table: dict[str, Any], widths: tuple[int, ...]) -> float:
    """Returns where the next heading goes."""
    page.text(_LEFT, top, table["heading"], 12)
    xs = list(accumulate(widths, initial=_LEFT))
    ys = [top + 12 + _ROW * number for number in range(len(table["rows"]) + 1)]
    for x in xs:
        page.line([(x, ys[0]), (x, ys[-1])])
    for y in ys:
        page.line([(_LEFT, y), (_RIGHT, y)])
    for y, row in zip(ys, table["rows"], strict=False):
        for x, cell in zip(xs, row, strict=False):
            page.text(x + 7, y + 17.5, cell, 10)
    return ys[-1] + 38


def _curve(page: Surface, said: dict[str, str]) -> None:
    def at(minute: float, degrees: float) -> tuple[float, float]:
        return 100 + 6 * minute, 360 - 1.75 * (degrees - 20)

    for degrees in range(20, 141, 20):
        page.line([at(0, degrees), at(70, degrees)], 0.3, (200, 200, 200))
        page.text(85, at(0, degrees)[1] + 3, str(degrees), 9, centred=True)
    for minute in range(0, 71, 10):
        page.line([at(minute, 20), at(minute, 18)])
        page.text(at(minute, 20)[0], 375, str(minute), 9, centred=True)
    page.line([at(0, 140), at(0, 20), at(70, 20)], 0.9)
    heating = [(minute, 122.1 - 97 * (1 - minute / 18) ** 1.7) for minute in range(18)]
    holding = [(minute, 122.1 + 0.3 * math.sin(minute)) for minute in range(18, 50)]
    cooling = [(minute, 45 + 77.1 * math.exp((50 - minute) / 7)) for minute in range(50, 71)]
    page.line([at(*point) for point in (*heating, *holding, *cooling)], 1.5, (190, 40, 40))
    page.text(70, 138, said["y"], 9.5)
    page.text(310, 392, said["x"], 9.5, centred=True)
    page.text(310, 414, said["caption"], centred=True)

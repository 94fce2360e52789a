"""Charts, as matplotlib, reportlab and a few strokes of Pillow draw them."""

from contextlib import contextmanager

import matplotlib.style
import numpy as np
import pypdfium2
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from reportlab.graphics import renderPDF
from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.charts.lineplots import LinePlot
from reportlab.graphics.shapes import Drawing
from reportlab.lib import colors

STYLES = ("default",) * 4 + ("ggplot", "bmh", "classic", "grayscale", "seaborn-v0_8", "seaborn-v0_8-whitegrid")


def cycle(page, points=None):
    minutes = np.linspace(0, 60, points or page.pick(9, 13, 31, 61, 240))
    up, down = page.number(3, 20), page.number(42, 56)
    degrees = page.pick(
        np.interp(minutes, (0, up, down, 60), (25, 121, 121, page.number(30, 90))),
        np.interp(minutes, (0, up, down, 60), (25, 120, 120, 40)),
        121 - 96 * np.exp(-minutes / up * 2),
        70 + 40 * np.sin(minutes / page.number(3, 12)),
        np.interp(minutes, (0, 3, 6, 9, 12, 20, 45, 50, 60), (60, 20, 90, 20, 90, 121, 121, 20, 60)),
    )
    return minutes, degrees + page.chance.normal(0, page.pick(0, 0, 0.3, 1), len(minutes))


@contextmanager
def axes(page, across=1):
    with matplotlib.style.context(page.pick(*STYLES)):
        size = (page.number(480, 1000) if across == 1 else 1050, page.number(280, 580))
        figure = Figure((size[0] / 150, size[1] / 150), dpi=150, facecolor="white", layout="constrained")
        canvas = FigureCanvasAgg(figure)
        plots = figure.subplots(1, across, squeeze=False)[0]
        for plot in plots:
            plot.set(xlabel="Time (min)", title=page.pick("", "Temperature"), ylabel=page.pick("", "°C"))
            plot.tick_params(labelsize=page.number(6, 10))
            if page.maybe():
                plot.grid(
                    True, axis=page.pick("both", "both", "y"), ls=page.pick("-", "--", ":"), alpha=page.pick(0.3, 1)
                )
            plot.spines[["top", "right"]].set_visible(page.maybe(0.7))
        yield plots
        canvas.draw()
        page.press(Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3]), 100, 310)
        # A chart that is an embedded picture has no text in a digital page.
        source = page.pick("ocr", 1)
        for plot in plots:
            legend = plot.get_legend()
            for text in (plot.title, plot.xaxis.label, *plot.texts, *(legend.texts if legend else ())):
                left, bottom, right, top = text.get_window_extent().extents
                box = (100 + left, 310 + size[1] - top, 100 + right, 310 + size[1] - bottom)
                page.texts.append((text.get_text(), box, source))


def _limits(page, plot):
    for level in page.pick((), (), (121,), (118, 124)):
        plot.axhline(level, ls=page.pick("--", "--", ":", "-."), color=page.pick("red", "grey"), lw=1, label="Limit")


def _curves(page, plot):
    minutes, degrees = cycle(page)
    marker = page.pick("", "", "o", "s") if len(minutes) < 40 else ""
    style = page.pick("-", "-", "-", "-", "--")
    for series in range(page.pick(1, 1, 1, 2, 3)):
        colour = page.pick(None, None, "black", "red", "orange")
        width = page.pick(0.8, 1.5, 2)
        plot.plot(
            minutes, degrees - series * page.pick(1, 9), style, marker=marker, ms=4, lw=width, c=colour, label="T1"
        )
    _limits(page, plot)
    if page.maybe(0.1):
        plot.fill_between(minutes, degrees, alpha=0.2)
    if page.maybe(0.3):
        plot.set_xlim(0, 60)
    if page.maybe(0.4):
        plot.legend(fontsize=8)


def line_chart(page):
    with axes(page) as (plot,):
        _curves(page, plot)


def two_line_charts(page):
    with axes(page, 2) as plots:
        for plot in plots:
            _curves(page, plot)


def steady_chart(page):
    with axes(page) as (plot,):
        plot.plot(121 + page.chance.normal(0, 0.3, page.pick(15, 60, 200)))
        plot.set_ylim(page.pick((119, 123), (115, 125), (110, 130)))


def empty_axes(page):
    with axes(page) as (plot,):
        plot.set(xlim=(0, 60), ylim=(0, 140))
        _limits(page, plot)
        if page.maybe(0.4):
            plot.plot([], [], label="Chamber temperature")
            plot.legend(fontsize=8)
        if page.maybe(0.2):
            plot.text(30, 70, "No data", ha="center", size=page.number(10, 24), color="grey")


def bar_chart(page):
    with axes(page) as (plot,):
        count = page.number(3, 12)
        look = page.pick(
            {}, {}, {"edgecolor": "black"}, {"fill": False, "edgecolor": "black", "hatch": page.pick("", "//")}
        )
        page.pick(plot.bar, plot.bar, plot.barh)(
            range(count), page.chance.uniform(30, 125, count), page.pick(0.5, 0.8, 1), **look
        )


def scatter_chart(page):
    with axes(page) as (plot,):
        count = page.number(15, 120)
        x = page.chance.uniform(0, 60, count)
        y = x * page.pick(0, 1) + page.chance.normal(60, 12, count)
        plot.scatter(x, y, s=page.pick(8, 20, 36), marker=page.pick("o", "o", "x", "^"))


def pie_chart(page):
    with axes(page) as (plot,):
        count = page.number(2, 6)
        edges = page.pick({}, {"edgecolor": "white"}, {"edgecolor": "black"}, {"width": 0.45})
        plot.pie(
            page.chance.uniform(1, 4, count), labels=["Zone"] * count, autopct=page.pick(None, "%d%%"), wedgeprops=edges
        )


def _reportlab(page, chart):
    chart.x, chart.y, chart.width, chart.height = 40, 30, page.number(200, 420), page.number(90, 220)
    drawing = Drawing(480, 270)
    drawing.add(chart)
    with pypdfium2.PdfDocument(renderPDF.drawToString(drawing)) as document:
        page.press(document[0].render(150 / 72).to_pil().convert("RGB"), 100, 310)


def reportlab_line_chart(page):
    chart = LinePlot()
    chart.data = [list(zip(*cycle(page), strict=True))]
    chart.lines[0].strokeColor = page.pick(colors.red, colors.black, colors.blue)
    chart.yValueAxis.visibleGrid, chart.xValueAxis.visibleGrid = page.maybe(), page.maybe(0.3)
    chart.yValueAxis.valueMin, chart.yValueAxis.valueMax = page.pick((None, None), (0, 140))
    _reportlab(page, chart)


def reportlab_bar_chart(page):
    chart = VerticalBarChart()
    chart.data = page.chance.uniform(20, 120, (page.number(1, 2), page.number(3, 8))).tolist()
    chart.valueAxis.valueMin, chart.valueAxis.visibleGrid = 0, page.maybe()
    _reportlab(page, chart)


def plain_axes(page):
    """With no labels, or with only a level grid, as a spreadsheet has."""
    left, top, right, bottom = 200, 340, page.number(600, 1100), page.number(560, 840)
    look = page.pick("corner", "frame", "grid")
    if look == "corner":
        page.draw.line((left, top, left, bottom, right, bottom), "black", page.number(1, 3))
    if look == "frame":
        page.draw.rectangle((left, top, right, bottom), outline="black", width=page.number(1, 3))
    if look == "grid" or page.maybe():
        for step, (x, y) in enumerate(np.linspace((left, bottom), (right, top), 6)):
            page.write(left - 10, y, str(step * 28), 16, anchor="rm")
            page.write(x, bottom + 10, str(step * 12), 16, anchor="ma")
            if look == "grid":
                page.draw.line((left, y, right, y), (190, 190, 190), 1)
    return left, top, right, bottom


def plain_line_chart(page):
    left, top, right, bottom = plain_axes(page)
    minutes, degrees = cycle(page)
    points = zip(left + minutes / 60 * (right - left), bottom - degrees / 140 * (bottom - top), strict=True)
    page.draw.line(list(points), page.pick("black", "red", "blue"), page.number(2, 4))

"""Makers of charts. Each draws what `facts.chart` says: a curve, a pie, or axes with nothing in them."""

from io import BytesIO

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from PIL import Image
from reportlab.graphics.charts.lineplots import LinePlot
from reportlab.graphics.charts.piecharts import Pie
from reportlab.graphics.shapes import Drawing, Group, String
from reportlab.lib import colors

from agent_reach.compliance.samples.surfaces import HEIGHT
from benchmarks.records.sheet import LEFT, font_file

WORDS = {
    "zh": {
        "x": "时间 (min)",
        "curve": "温度 (°C)",
        "pressure": "压力 (kPa)",
        "slices": ["升温", "保温", "降温"],
    },
    "en": {
        "x": "Time (min)",
        "curve": "Temperature (°C)",
        "pressure": "Pressure (kPa)",
        "slices": ["Heating", "Holding", "Cooling"],
    },
}


def axis_names(facts):
    said = WORDS[facts.language]
    return said["x"], said["pressure" if facts.chart == "pressure" else "curve"]


def plotted(facts, plot, title="", theme="default", size=(6.4, 3.3)):
    """A picture by matplotlib. `plot(axes)` draws the curve."""
    fontManager.addfont(font_file("Chinese"))
    families = ["DejaVu Sans", FontProperties(fname=font_file("Chinese")).get_name()]
    with style.context([theme, {"font.family": families}]):
        figure = Figure(size, layout="tight")
        axes = figure.subplots()
        axes.set_title(title)
        if facts.chart == "pie":
            axes.pie([14, facts.duration, 16], labels=WORDS[facts.language]["slices"], autopct="%d%%")
        else:
            axes.set(**dict(zip(("xlabel", "ylabel"), axis_names(facts), strict=True)))
            if facts.chart == "empty_axes":
                axes.set(xlim=(0, 60), ylim=(20, 140))
            else:
                plot(axes)
        figure.savefig(content := BytesIO(), format="png", dpi=150)
    return Image.open(content).convert("RGB")


def pie(sheet, facts):
    drawing, slices = Drawing(485, 200), Pie()
    slices.x, slices.y, slices.width, slices.height = 165, 25, 150, 150
    slices.data, slices.labels = [14, facts.duration, 16], WORDS[facts.language]["slices"]
    slices.slices.fontName = sheet.font
    drawing.add(slices)
    _place(sheet, drawing)


def line_plot(sheet, facts, rng):
    """In vectors, by reportlab."""
    if facts.chart == "pie":
        return pie(sheet, facts)
    drawing, plot, (x_name, y_name) = Drawing(485, 220), LinePlot(), axis_names(facts)
    plot.x, plot.y, plot.width, plot.height, plot.data = 65, 40, 380, 170, [facts.trace(rng)]
    plot.lines[0].strokeColor = None if facts.chart == "empty_axes" else colors.black
    plot.yValueAxis.valueMin, plot.yValueAxis.valueMax, plot.yValueAxis.valueStep = 0, 160, 40
    drawing.add(plot)
    drawing.add(String(255, 8, x_name, fontName=sheet.font, fontSize=10, textAnchor="middle"))
    upright = String(0, 0, y_name, fontName=sheet.font, fontSize=10, textAnchor="middle")
    drawing.add(Group(upright, transform=(0, 1, -1, 0, 28, 125)))
    return _place(sheet, drawing)


def recorder_strip(sheet, facts, rng):
    """In vectors, on the ruled paper of a chart recorder."""
    if facts.chart == "pie":
        return pie(sheet, facts)
    (x_name, y_name), bottom = axis_names(facts), sheet.y + 192
    sheet.text(75, sheet.y + 8, y_name, 9)
    for step in range(9):
        sheet.line([(100, bottom - 22 * step), (520, bottom - 22 * step)], 0.4, (120, 175, 140))
        sheet.text(86, bottom - 22 * step + 3, str(20 * step), 8.5, centred=True)
    for step in range(15):
        sheet.line([(100 + 30 * step, bottom), (100 + 30 * step, bottom - 176)], 0.4, (120, 175, 140))
        sheet.text(100 + 30 * step, bottom + 13, "" if step % 2 else str(5 * step), 8.5, centred=True)
    if facts.chart != "empty_axes":
        sheet.line([(100 + 6 * x, bottom - 1.1 * y) for x, y in facts.trace(rng) if x <= 70], 1.2, (170, 20, 30))
    sheet.text(310, bottom + 28, x_name, 9, centred=True)
    sheet.y = bottom + 38
    return None


def _place(sheet, drawing):
    sheet.y += drawing.height
    drawing.drawOn(sheet.canvas, LEFT, HEIGHT - sheet.y)
    sheet.y += 6

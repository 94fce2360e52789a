"""Each drawing, and the marks that it truly holds. `python -m tests.pages.drawing.cases FIRST COUNT` scores them."""

import sys
import zlib
from collections import Counter

from agent_reach.contracts.page import SURE
from agent_reach.pages.marks import find_marks
from tests.pages.drawing import charts, forms, ink
from tests.pages.drawing.page import SCALE, Page

EVIDENCE = {"line_chart", "table", "stamp", "handwriting"}
TRUTH = {
    charts.line_chart: ["line_chart"],
    charts.two_line_charts: ["line_chart", "line_chart"],
    charts.steady_chart: ["line_chart"],
    charts.reportlab_line_chart: ["line_chart"],
    charts.plain_line_chart: ["line_chart"],
    charts.empty_axes: ["empty_axes"],
    charts.bar_chart: ["other_chart"],
    charts.reportlab_bar_chart: ["other_chart"],
    charts.scatter_chart: ["other_chart"],
    charts.pie_chart: ["other_chart"],
    forms.table: ["table"],
    forms.three_line_table: ["table"],
    forms.struck_table: ["table"],
    ink.round_stamp: ["stamp"],
    ink.square_stamp: ["stamp"],
    ink.signature: ["handwriting"],
    forms.photo: ["picture"],
    charts.plain_axes: [],
    forms.box: [],
    forms.flow_diagram: [],
    forms.logo: [],
    forms.prose: [],
    forms.unread_print: [],
    forms.unsigned: [],
    forms.smeared_print: [],
    forms.typed_name: [],
}


def drawn(drawing, seed):
    """Odd seeds are scanned."""
    page = Page([seed, zlib.crc32(drawing.__name__.encode())])
    drawing(page)
    return page.scanned() if seed % 2 else page.digital()


def marks_of(drawing, seed):
    image, lines = drawn(drawing, seed)
    return find_marks(image, SCALE, lines, by_ocr=bool(seed % 2))


def outcome(marks, truth):
    sure = Counter(mark.kind for mark in marks if mark.confidence >= SURE)
    seen = Counter(mark.kind for mark in marks)
    if EVIDENCE & set(sure - Counter(truth)):
        return "false"
    if Counter(truth) - seen:
        return "missed"
    return "doubt" if Counter(truth) - sure or EVIDENCE & set(seen - Counter(truth)) else "right"


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for drawing, truth in TRUTH.items():
        print(drawing.__name__, dict(Counter(outcome(marks_of(drawing, first + n), truth) for n in range(count))))

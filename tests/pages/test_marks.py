import cv2
import numpy as np
import pytest

from agent_reach.contracts.page import SURE
from agent_reach.pages.marks import find_marks
from tests.pages.drawing import charts, forms, ink
from tests.pages.drawing.cases import TRUTH, drawn, marks_of, outcome
from tests.pages.drawing.page import SCALE, Page

SEEDS = range(4)


def sure(marks):
    return [mark.kind for mark in marks if mark.confidence >= SURE]


def named(drawing):
    return drawing.__name__


@pytest.mark.parametrize("drawing", [each for each in TRUTH if TRUTH[each]], ids=named)
def test_what_is_drawn_is_found_and_nothing_else_is_sure(drawing):
    found = [marks_of(drawing, seed) for seed in SEEDS]
    outcomes = [outcome(marks, TRUTH[drawing]) for marks in found]
    assert "false" not in outcomes
    assert sum(sure(marks) == TRUTH[drawing] for marks in found) >= 2


@pytest.mark.parametrize("drawing", [each for each in TRUTH if not TRUTH[each]], ids=named)
def test_a_near_miss_is_never_sure_evidence(drawing):
    assert "false" not in [outcome(marks_of(drawing, seed), []) for seed in SEEDS]


@pytest.mark.parametrize("zoom", [0.7, 1, 2])
def test_a_box_is_in_points_and_holds_the_plot_at_any_resolution(zoom):
    page = Page(0)
    page.draw.line((200, 350, 200, 750, 1000, 750), "black", 2)
    page.draw.line((200, 720, 330, 400, 820, 400, 990, 700), "blue", 3)
    image, lines = page.digital()
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    (mark,) = find_marks(image, SCALE * zoom, lines, by_ocr=False)
    assert mark.kind == "line_chart"
    assert list(mark.box.model_dump().values()) == pytest.approx(np.array([200, 350, 1000, 750]) / SCALE, abs=4)


def test_a_curve_whose_plateau_lies_on_the_top_of_its_scale_is_sure():
    page = Page(0)
    page.draw.line((200, 350, 200, 750, 1000, 750), "black", 2)
    page.draw.line((200, 740, 330, 351, 860, 351, 990, 700), "red", 3)
    image, lines = page.digital()
    assert sure(find_marks(image, SCALE, lines, by_ocr=False)) == ["line_chart"]


def test_a_signature_and_a_stamp_are_found_inside_a_table():
    page = Page(1)
    for y in (400, 470, 540, 900):
        page.draw.line((100, y, 1140, y), "black", 2)
    for x in (100, 190, 1140):
        page.draw.line((x, 400, x, 900), "black", 2)
    along = np.linspace(0, 30, 200)
    page.draw.line(list(zip(860 + 6 * along + 9 * np.sin(along), 505 + 18 * np.cos(along), strict=True)), "navy", 2)
    page.write(200, 420, "Reviewed by")
    ink.round_stamp(page)
    image, lines = page.digital()
    assert sorted(sure(find_marks(image, SCALE, lines, by_ocr=False))) == ["handwriting", "stamp", "table"]


def test_a_curve_with_no_axes_is_a_doubt():
    page = Page(0)
    page.draw.line((200, 720, 330, 400, 820, 420, 990, 700), "blue", 3)
    image, lines = page.digital()
    (mark,) = find_marks(image, SCALE, lines, by_ocr=False)
    assert (mark.kind, mark.confidence < SURE) == ("line_chart", True)


@pytest.mark.parametrize("drawing", [charts.line_chart, forms.table], ids=named)
def test_the_picture_is_left_as_it_was(drawing):
    image, lines = drawn(drawing, 1)
    before = image.copy()
    assert find_marks(image, SCALE, lines, by_ocr=True)
    assert np.array_equal(image, before)


@pytest.mark.parametrize("shape", [(1, 1), (45, 45), (50, 2000), (2000, 50), (600, 600)])
def test_blank_black_and_noisy_pages_of_any_shape_hold_no_evidence(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for image in (np.full_like(noise, 255), np.zeros_like(noise), noise):
        assert outcome(find_marks(image, SCALE, [], by_ocr=True), []) != "false"


def test_print_on_blue_shading_is_not_taken_for_blue_ink():
    assert sure(marks_of(forms.table, 2007)) == ["table"]

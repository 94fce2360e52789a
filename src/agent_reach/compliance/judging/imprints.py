"""A stamp that was not found as one: taken for handwriting or a picture, or known only by its words."""

from collections.abc import Iterator
from statistics import median

from agent_reach.compliance.judging.findings import Finding, finding
from agent_reach.compliance.judging.sheet import Cell, Sheet
from agent_reach.compliance.judging.wording import Labels, says
from agent_reach.contracts.page import SURE, Box, Mark
from agent_reach.pages.boxes import holds

_SMALLEST, _LARGEST = 40, 200
"""A stamp's sides, in points."""
_LARGE_LETTERS = 1.3
"""Times the page's usual size."""


def imprints(sheet: Sheet, labels: Labels) -> Iterator[Finding]:
    read = [cell for cell in sheet.cells if sheet.reading.by_ocr or cell.confidence < 1]
    naming = [cell for cell in read if labels.search(cell.text) and ":" not in cell.text]
    usual = median(cell.height for cell in sheet.cells) if sheet.cells else 0
    large = [cell for cell in naming if cell.height > _LARGE_LETTERS * usual]
    for ink in sheet.marks("handwriting", "picture"):
        own = [cell for cell in read if _encloses(ink.box, cell.box)]
        if _has_stamps_shape(ink) and _calls_itself_stamp(ink, own, large):
            yield finding("evidence", "stamped", sheet, own, ink.box)
        elif any(cell in naming for cell in own) or (ink.kind == "handwriting" and _has_stamps_shape(ink)):
            yield finding("hint", "ink_doubt", sheet, own, ink.box)
    for ink in sheet.marks("stamp"):
        if ink.box.bottom - ink.box.top > _LARGEST:
            yield finding("hint", "ink_doubt", sheet, [], ink.box)
    for cell in large:
        if len(cell.text) < 20 and not any(holds(ink.box, cell.box) for ink in sheet.marks("stamp")):
            yield finding("hint", "ink_doubt", sheet, [cell])


def _encloses(outer: Box, inner: Box) -> bool:
    return (
        outer.left < inner.left and inner.right < outer.right and outer.top < inner.top and inner.bottom < outer.bottom
    )


def _has_stamps_shape(ink: Mark) -> bool:
    short, long = sorted((ink.box.right - ink.box.left, ink.box.bottom - ink.box.top))
    return short >= _SMALLEST and long <= min(1.5 * short, _LARGEST)


def _calls_itself_stamp(ink: Mark, own: list[Cell], large: list[Cell]) -> bool:
    """Ink around lines of large letters, such as "QC" over "检验章". One line alone may be the form's, written over."""
    if ink.kind != "handwriting" or ink.confidence < SURE or len(own) < 2:
        return False
    if any(not cell.sure or says("stamp_prompt", cell.text) or says("other_seal", cell.text) for cell in own):
        return False
    return any(cell in large and says("stamp", cell.text) for cell in own)

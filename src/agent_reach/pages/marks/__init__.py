"""What is on a page besides text: charts, tables, stamps, handwriting and pictures, found by their geometry."""

from collections.abc import Sequence

from agent_reach.contracts.page import Line, Mark
from agent_reach.pages.marks.figures import find_figures, find_pictures
from agent_reach.pages.marks.handwriting import find_handwriting
from agent_reach.pages.marks.shapes import Pixels
from agent_reach.pages.marks.sheet import Sheet
from agent_reach.pages.marks.stamps import find_stamps


def find_marks(image: Pixels, scale: float, lines: Sequence[Line], *, by_ocr: bool) -> list[Mark]:
    """The marks of an upright RGB page of `scale` pixels a point, top first. One under `SURE` is a doubt."""
    if min(image.shape[:2]) < 20 * scale:
        return []
    sheet = Sheet(image, scale, lines, by_ocr=by_ocr)
    found = find_stamps(sheet)
    found = find_figures(sheet, found)
    found += find_pictures(sheet, found)
    found += find_handwriting(sheet, found)
    return sorted((sheet.mark(each) for each in found), key=lambda mark: (mark.box.top, mark.box.left))

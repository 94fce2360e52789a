"""What has been read from one page of a PDF."""

from typing import Literal

from agent_reach.contracts.model import Model

SURE = 0.85
"""Text that is read with less confidence is unknown."""

State = Literal["read", "blank", "unreadable", "broken"]
MarkKind = Literal["line_chart", "other_chart", "empty_axes", "table", "stamp", "handwriting", "picture"]


class Box(Model):
    """In points, from the top left corner of the upright page."""

    left: float
    top: float
    right: float
    bottom: float


class Line(Model):
    """A run of text on one baseline. Cells and columns that a wide gap parts are lines of their own."""

    text: str
    box: Box
    confidence: float = 1


class Mark(Model):
    """Something on a page that is not text. A chart's box holds its plot, without the words around it."""

    kind: MarkKind
    box: Box
    confidence: float = 1


class Reading(Model):
    number: int
    """From 1."""
    state: State
    width: float = 0
    height: float = 0
    """Of the upright page."""
    angle: float = 0
    """The degrees by which the page, as a viewer shows it, is turned anticlockwise to be upright."""
    by_ocr: bool = False
    precise: bool = False
    lines: list[Line] = []
    marks: list[Mark] = []
    problem: str = ""
    """Why it is unreadable or broken."""

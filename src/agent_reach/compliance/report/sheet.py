"""A4 pages, filled from the top with strips: lines of a table's row, rules and pictures."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import zip_longest
from threading import Lock

from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from agent_reach.compliance.report.evidence import Crop
from agent_reach.compliance.report.lettering import FontFile, Lettering
from agent_reach.contracts.compliance import Verdict
from agent_reach.contracts.model import Language
from agent_reach.language.words import words

INK, GREY, RULE, SHADE = "#1b1f24", "#57606a", "#d0d7de", "#f1f3f5"
WIDTH = 495.0

_LEFT, _TOP, _BOTTOM = (A4[0] - WIDTH) / 2, A4[1] - 50, 58.0
_PADDING, _LEADING = 5.0, 1.5
_KEPT_WHOLE, _LEAST_START = 700.0, 90.0
_COLOURS = {"pass": "#1a7f37", "fail": "#c0182b", "review": "#9a5b00", "error": "#6f3fb5"}
# In a unit square: the corners of a shape (none for a circle), and the strokes on it.
_SIGNS: dict[Verdict, tuple[list[tuple[float, float]], list[tuple[float, float, float, float]]]] = {
    "pass": ([], [(0.26, 0.5, 0.44, 0.32), (0.44, 0.32, 0.75, 0.68)]),
    "fail": ([(0, 0), (1, 0), (1, 1), (0, 1)], [(0.28, 0.28, 0.72, 0.72), (0.28, 0.72, 0.72, 0.28)]),
    "review": ([(-0.08, 0), (1.08, 0), (0.5, 1.05)], [(0.5, 0.66, 0.5, 0.4), (0.5, 0.18, 0.5, 0.17)]),
    "error": ([(0.5, -0.08), (1.08, 0.5), (0.5, 1.08), (-0.08, 0.5)], [(0.28, 0.5, 0.72, 0.5)]),
}
# A registered font is shared, and is read through one cursor when a document is saved.
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Cell:
    text: str
    size: float = 9
    colour: str = INK
    bold: bool = False
    verdict: Verdict | None = None
    """Gives it that verdict's sign and colour."""


@dataclass(frozen=True)
class Strip:
    height: float
    draw: Callable[[float], object] = lambda top: None


class Sheet:
    def __init__(self, language: Language, font: FontFile, title: str, footer: str) -> None:
        self.words = words(language, "report")
        self._lettering, self._footer = Lettering(language, font), footer
        self._canvas = Canvas(BytesIO(), pagesize=A4, pageCompression=1, lang=language)
        self._canvas.setTitle(title.encode(errors="replace").decode())
        self._canvas.setCreator("Agent-Reach")
        self._canvas.setAuthor("")
        self._canvas.setSubject("")
        self._top = _TOP

    @classmethod
    @contextmanager
    def open(cls, language: Language, font: FontFile, title: str, footer: str) -> Iterator["Sheet"]:
        with _ONE_AT_A_TIME:
            # ASCII85, which has no other switch, makes pictures a quarter larger and is written in slow Python.
            before, rl_config.useA85 = rl_config.useA85, 0
            try:
                yield cls(language, font, title, footer)
            finally:
                rl_config.useA85 = before

    def row(
        self, cells: Sequence[Cell], widths: Sequence[float] = (WIDTH,), *, gap: float = 1.5, shaded: bool = False
    ) -> list[Strip]:
        """A strip for each line, so that it can split over pages."""
        columns = [
            self._lettering.lines(cell.text, cell.size, width - 2 * _PADDING - _indent(cell))
            for cell, width in zip(cells, widths, strict=True)
        ]
        size = max(cell.size for cell in cells)

        def draw(index: int, texts: Sequence[str], top: float) -> None:
            left, base = _LEFT + _PADDING, top - size * 1.1
            for cell, width, text in zip(cells, widths, texts, strict=True):
                if cell.verdict and index == 0:
                    self._sign(cell.verdict, left, base - cell.size * 0.12, cell.size)
                self._write(text, cell, left + _indent(cell), base)
                left += width

        lines = enumerate(zip_longest(*columns, fillvalue=""))
        strips = [Strip(gap), *(Strip(size * _LEADING, partial(draw, *line)) for line in lines), Strip(gap)]
        return list(map(self._shaded, strips)) if shaded else strips

    def rule(self) -> Strip:
        return Strip(0.5, partial(self._fill, RULE, 0.5))

    def picture(self, crop: Crop, indent: float) -> Strip:
        def draw(top: float) -> None:
            box = (_LEFT + indent + _PADDING, top - 4 - crop.height, crop.width, crop.height)
            self._canvas.drawImage(ImageReader(BytesIO(crop.jpeg)), *box)
            self._canvas.setStrokeColor(RULE)
            self._canvas.setLineWidth(0.6)
            self._canvas.rect(*box)

        return Strip(crop.height + 8, draw)

    def target(self, key: str, in_outline: str = "") -> Strip:
        def draw(top: float) -> None:
            self._canvas.bookmarkHorizontalAbsolute(key, top)
            if title := in_outline.encode(errors="replace").decode().strip():
                self._canvas.addOutlineEntry(title, key)

        return Strip(0, draw)

    def link(self, key: str) -> Strip:
        """Makes the line after it lead to a `target`."""
        return Strip(0, lambda top: self._canvas.linkAbsolute("", key, (_LEFT, top - 19, _LEFT + WIDTH, top)))

    def place(self, strips: Sequence[Strip], header: Sequence[Strip] = ()) -> None:
        """On one page unless they are long. Each page that they start begins with `header`."""
        height = sum(strip.height for strip in strips)
        if self._top - (height if height <= _KEPT_WHOLE else _LEAST_START) < _BOTTOM:
            self._turn(header)
        for strip in strips:
            if self._top - strip.height < _BOTTOM - 0.01:
                self._turn(header)
            strip.draw(self._top)
            self._top -= strip.height

    def space(self, height: float) -> None:
        self._top -= height

    def finish(self) -> bytes:
        if self._lettering.has_coded:
            self._write(self.words["coded"], Cell("", 7, GREY), _LEFT + _PADDING, 23)
        total = self._canvas.getPageNumber()
        self._turn(())
        self._canvas.beginForm("total")
        self._write(str(total), Cell("", 7.5, GREY), _LEFT + WIDTH - 18, 34)
        self._canvas.endForm()
        return bytes(self._canvas.getpdfdata())

    def _turn(self, header: Sequence[Strip]) -> None:
        style, number = Cell("", 7.5, GREY), f"{self._canvas.getPageNumber()} /"
        first, *more = self._lettering.lines(self._footer, style.size, WIDTH - 70)
        self._fill(RULE, 0.5, 46)
        self._write(first + "…" * bool(more), style, _LEFT + _PADDING, 34)
        self._write(number, style, _LEFT + WIDTH - 20.5 - self._lettering.width(number, style.size), 34)
        self._canvas.doForm("total")
        self._canvas.showPage()
        self._top = _TOP
        self.place(header)

    def _write(self, line: str, style: Cell, left: float, base: float) -> None:
        if not line:
            return
        canvas, colour = self._canvas, _COLOURS[style.verdict] if style.verdict else style.colour
        canvas.saveState()
        canvas.setFillColor(colour)
        text = canvas.beginText(left, base)
        if style.bold:  # by stroking it: few Chinese fonts come with a bold
            canvas.setStrokeColor(colour)
            canvas.setLineWidth(style.size / 32)
            text.setTextRenderMode(2)
        for font, run in self._lettering.runs(line):
            text.setFont(font, style.size)
            text.textOut(run)
        canvas.drawText(text)
        canvas.restoreState()

    def _sign(self, verdict: Verdict, left: float, bottom: float, size: float) -> None:
        canvas, (corners, strokes) = self._canvas, _SIGNS[verdict]
        canvas.saveState()
        canvas.transform(size, 0, 0, size, left, bottom)
        canvas.setFillColor(_COLOURS[verdict])
        shape = canvas.beginPath()
        if corners:
            shape.moveTo(*corners[-1])
            for corner in corners:
                shape.lineTo(*corner)
        else:
            shape.circle(0.5, 0.5, 0.54)
        canvas.drawPath(shape, stroke=0, fill=1)
        canvas.setStrokeColor("white")
        canvas.setLineWidth(0.14)
        canvas.setLineCap(1)
        canvas.lines(strokes)
        canvas.restoreState()

    def _shaded(self, strip: Strip) -> Strip:
        def draw(top: float) -> None:
            self._fill(SHADE, strip.height + 0.5, top)  # they overlap, or viewers show seams
            strip.draw(top)

        return Strip(strip.height, draw)

    def _fill(self, colour: str, height: float, top: float) -> None:
        self._canvas.setFillColor(colour)
        self._canvas.rect(_LEFT, top - height, WIDTH, height, stroke=0, fill=1)


def _indent(cell: Cell) -> float:
    return cell.size * 1.5 if cell.verdict else 0

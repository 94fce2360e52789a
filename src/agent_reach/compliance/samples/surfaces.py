"""Two things to draw a page on. Both measure in points from the top left corner of an A4 sheet."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from random import Random
from typing import Protocol

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from agent_reach.compliance.samples.ink import Colour, Point

WIDTH, HEIGHT = 595, 842
BLACK = (0, 0, 0)
_SCALE = 200 / 72


class Surface(Protocol):
    def text(self, x: float, y: float, words: str, size: float = 10.5, *, centred: bool = False) -> None: ...
    def line(self, points: Sequence[Point], width: float = 0.6, colour: Colour = BLACK) -> None: ...
    def picture(self, image: Image.Image, x: float, y: float, width: float) -> None: ...


class Digital:
    def __init__(self, canvas: Canvas, font: str) -> None:
        self.canvas, self.font = canvas, font

    def text(self, x: float, y: float, words: str, size: float = 10.5, *, centred: bool = False) -> None:
        self.canvas.setFont(self.font, size)
        (self.canvas.drawCentredString if centred else self.canvas.drawString)(x, HEIGHT - y, words)

    def line(self, points: Sequence[Point], width: float = 0.6, colour: Colour = BLACK) -> None:
        path = self.canvas.beginPath()
        for number, (x, y) in enumerate(points):
            (path.lineTo if number else path.moveTo)(x, HEIGHT - y)
        self.canvas.setLineWidth(width)
        self.canvas.setStrokeColorRGB(colour[0] / 255, colour[1] / 255, colour[2] / 255)
        self.canvas.drawPath(path)

    def picture(self, image: Image.Image, x: float, y: float, width: float) -> None:
        height = width * image.height / image.width
        self.canvas.drawImage(ImageReader(image), x, HEIGHT - y - height, width, height, mask="auto")


class Paper:
    def __init__(self, font: Path) -> None:
        self._font = font
        self._image = Image.new("RGB", (round(WIDTH * _SCALE), round(HEIGHT * _SCALE)), "white")
        self._draw = ImageDraw.Draw(self._image)

    def text(self, x: float, y: float, words: str, size: float = 10.5, *, centred: bool = False) -> None:
        face = ImageFont.truetype(self._font, size * _SCALE)
        self._draw.text((x * _SCALE, y * _SCALE), words, BLACK, face, "ms" if centred else "ls")

    def line(self, points: Sequence[Point], width: float = 0.6, colour: Colour = BLACK) -> None:
        self._draw.line([(x * _SCALE, y * _SCALE) for x, y in points], colour, round(width * _SCALE))

    def picture(self, image: Image.Image, x: float, y: float, width: float) -> None:
        image = image.resize((round(width * _SCALE), round(width * _SCALE * image.height / image.width)))
        self._image.paste(image, (round(x * _SCALE), round(y * _SCALE)), image)

    def scan_to(self, canvas: Canvas, skew: float, rng: Random) -> None:
        image = self._image.rotate(skew, Image.Resampling.BICUBIC, fillcolor="white")
        grain = Image.frombytes("L", image.size, rng.randbytes(image.width * image.height))
        image = ImageChops.multiply(image, grain.point(lambda level: 238 + level // 20).convert("RGB"))
        content = BytesIO()
        image.filter(ImageFilter.GaussianBlur(0.6)).save(content, "JPEG", quality=70)
        content.seek(0)
        canvas.drawImage(ImageReader(content), 0, 0, WIDTH, HEIGHT)

"""Pictures of what people add to a form: a signature and a seal."""

import math
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]
Point = tuple[float, float]


def scrawl(rng: Random) -> list[list[Point]]:
    """The strokes of a signature, in a unit square whose y grows downwards."""
    strokes = []
    for left, width in ((0.06, 0.34), (0.47, 0.45)):
        heights = [0.4, *(rng.choice((0.1, 0.14, 0.18, 0.34)) for _ in range(rng.randint(3, 5)))]
        stroke = []
        for step in range(24 * len(heights)):
            turn = step / 24 * math.tau
            rise = heights[step // 24] * (1 - math.cos(turn))
            x = left + width * step / (24 * len(heights)) + 0.035 * math.sin(turn) + 0.07 * rise
            stroke.append((x, 0.88 - rise - 0.08 * x + 0.03 * math.sin(turn / 3)))
        strokes.append(stroke)
    strokes.append([(0.03 + step / 22, 0.93 - rng.uniform(0.2, 0.21) * (step / 20) ** 2) for step in range(21)])
    return strokes


def signature(rng: Random, colour: Colour = (20, 35, 120)) -> Image.Image:
    image = Image.new("RGBA", (600, 200), (*colour, 0))
    for stroke in scrawl(rng):
        ImageDraw.Draw(image).line([(600 * x, 200 * y) for x, y in stroke], colour, 6, joint="curve")
    return image.reduce(2)


def seal(ring: str, foot: str, font: Path, colour: Colour = (205, 35, 40)) -> Image.Image:
    """A round seal with a star, `ring` along its edge and `foot` below."""
    image = Image.new("RGBA", (400, 400), (*colour, 0))
    draw = ImageDraw.Draw(image)
    draw.ellipse((6, 6, 394, 394), outline=colour, width=9)
    points = [(26 if n % 2 else 66, n * math.pi / 5) for n in range(10)]
    draw.polygon([(200 + r * math.sin(turn), 195 - r * math.cos(turn)) for r, turn in points], colour)
    draw.text((200, 305), foot, colour, ImageFont.truetype(font, 38), "mm")
    face = ImageFont.truetype(font, 34 if ring.isascii() else 48)
    for number, letter in enumerate(ring):
        layer = Image.new("RGBA", image.size, (*colour, 0))
        ImageDraw.Draw(layer).text((200, 52), letter, colour, face, "mm")
        image.alpha_composite(layer.rotate(110 - 220 * number / (len(ring) - 1), Image.Resampling.BILINEAR))
    return image.rotate(-9, Image.Resampling.BICUBIC)

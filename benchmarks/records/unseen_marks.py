"""The pens and rubber stamps of the unseen layouts."""

from itertools import pairwise
from math import cos, pi, sin

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.records.sheet import font_file


def autograph(rng, language, colour, nib, slant):
    """Joined-up writing: three running characters, or a tall initial and a surname that trails off."""
    image = Image.new("RGBA", (660, 220), (*colour, 0))
    draw = ImageDraw.Draw(image)
    for knots in _characters(rng) if language == "zh" else _letters(rng):
        points = [(x + slant * (150 - y), y - 0.03 * x) for x, y in _rounded(knots)]
        for at in range(len(points) - 1):
            draw.line(points[at : at + 3], colour, round(nib * (1 + 0.3 * sin(at / 9))), "curve")
    return image.reduce(2)


def _characters(rng):
    for left in (50, 220, 390):
        yield [(left + rng.uniform(15, 45), 45), (left + 35, 110), (left + rng.uniform(5, 35), 190), (left, 150)]
        rows = range(55, 190, rng.choice((20, 24, 30)))
        yield [
            (left + 25 + 110 * (at % 2) + rng.uniform(-30, 30), y + rng.uniform(-20, 20)) for at, y in enumerate(rows)
        ]
        yield [
            (left + rng.uniform(70, 110), 35),
            (left + 95, 130),
            (left + 70, 205),
            (left + 175, rng.uniform(120, 190)),
        ]


def _letters(rng):
    yield [(50, 190), (85, 25), (170, rng.uniform(30, 70)), (60, 115), (rng.uniform(130, 170), 185)]
    knots, x = [(175, 175)], 185
    while x < 500:
        top = rng.choice((15, 95, 105, 115, 230))
        knots += [(x + 36, top), (x + rng.uniform(-8, 20), top), (x + 22, 185 if top < 200 else 120)]
        x += rng.uniform(38, 56)
    yield [*knots, (610, rng.uniform(120, 160))]


def _rounded(knots):
    for _ in range(4):
        cut = [
            (a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1]))
            for a, b in pairwise(knots)
            for share in (0.25, 0.75)
        ]
        knots = [knots[0], *cut, knots[-1]]
    return knots


def rubber_stamp(rng, shape, lines, colour):
    """`lines` has the height, words and size of each. The ink is uneven, as from a pad."""
    mask = Image.new("L", (400, 400))
    draw = ImageDraw.Draw(mask)
    if shape == "triangle":
        draw.polygon([(200, 25), (385, 335), (15, 335)], outline=255, width=9)
    elif shape == "banded":
        draw.ellipse((20, 20, 380, 380), outline=255, width=9)
        for y in (145, 255):
            draw.line((32, y, 368, y), 255, 6)
    else:
        for radius, width in ((190, 10), (170, 4)):
            corners = [(200 + radius * cos(pi * at / 3), 200 + 0.8 * radius * sin(pi * at / 3)) for at in range(6)]
            draw.polygon(corners, outline=255, width=width)
    for y, words, size in lines:
        draw.text((200, y), words, 255, ImageFont.truetype(font_file("Chinese"), size), "mm")
    levels = np.random.default_rng(rng.getrandbits(32)).integers(170, 256, (12, 12), np.uint8)
    pad = Image.fromarray(levels).resize(mask.size, Image.Resampling.BICUBIC)
    image = Image.new("RGBA", mask.size, colour)
    image.putalpha(Image.composite(pad, mask, mask).rotate(rng.uniform(-14, 14), Image.Resampling.BICUBIC))
    return image

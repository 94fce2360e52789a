"""Signatures and stamps, besides those of the sample."""

from PIL import Image, ImageDraw, ImageFont

from agent_reach.compliance.samples.ink import scrawl
from benchmarks.records.sheet import font_file

NAMES = {"zh": ["张三", "李四", "王五", "赵六"], "en": ["J. Doe", "R. Roe", "A. Poe", "M. Moe"]}


def pen_strokes(sheet, rng, x, y, width, colour=(10, 10, 10)):
    """In vectors, as from a tablet."""
    for stroke in scrawl(rng):
        sheet.line([(x + width * across, y + width * down / 3.2) for across, down in stroke], 0.9, colour)


def written_name(rng, language, role, colour=(25, 40, 140)):
    """A legible name in an unsteady hand."""
    image, x = Image.new("RGBA", (330, 110), (*colour, 0)), 15
    file = font_file("Chinese" if language == "zh" else "STIXGeneralItalic")
    for letter in rng.choice(NAMES[language][role == "reviewer" :: 2]):
        face, layer = ImageFont.truetype(file, rng.randint(68, 84)), Image.new("RGBA", (130, 110), (*colour, 0))
        ImageDraw.Draw(layer).text((15, 82 + rng.randint(-6, 6)), letter, colour, face, "ls")
        image.alpha_composite(layer.rotate(rng.uniform(-4, 16), Image.Resampling.BICUBIC), (x - 15, 0))
        x += round(0.92 * face.getlength(letter))
    ImageDraw.Draw(image).arc((-x, 30, x + 50, 102), 5, 80, colour, 3)
    return image


def box_stamp(rng, lines, colour):
    image = Image.new("RGBA", (420, 200), (*colour, 0))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((10, 15, 410, 185), 12, outline=colour, width=7)
    for y, words in zip((65, 135), lines, strict=True):
        draw.text((210, y), words, colour, ImageFont.truetype(font_file("Chinese"), 52), "mm", stroke_width=1)
    return image.rotate(rng.uniform(-9, 9), Image.Resampling.BICUBIC, expand=True)

"""The pens, stamps and plotter of the final layouts."""

from math import cos, pi, sin

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from benchmarks.records.charts import axis_names, pie
from benchmarks.records.sheet import font_file


def looped_name(rng, colour, nib, lean):
    """A large initial, small loops of uneven height, and a stroke back beneath them."""
    image, x = Image.new("RGBA", (660, 220), (*colour, 0)), 60
    points = []
    for letter in range(rng.randint(6, 8)):
        tall = rng.choice((35, 45, 60, 110)) if letter else 145
        wide, loop = rng.uniform(45, 65), rng.uniform(8, 24) if letter else 45
        for turn in (step * pi / 15 for step in range(30)):
            up = tall * (1 - cos(turn)) / 2
            points.append((x + wide * turn / (2 * pi) + loop * sin(turn) + lean * up, 170 - up))
        x += wide
    points += [(x + 60 * sin(step / 7) - step**2 / 2.4, 170 + step) for step in range(30)]
    ImageDraw.Draw(image).line(points, colour, nib, "curve")
    return image.reduce(2)


def office_stamp(rng, shape, lines, colour):
    image = Image.new("RGBA", (420, 320), (*colour, 0))
    draw = ImageDraw.Draw(image)
    if shape == "octagon":
        draw.regular_polygon((210, 160, 160), 8, outline=colour, width=7)
    elif shape == "capsule":
        draw.rounded_rectangle((15, 65, 405, 255), 95, outline=colour, width=7)
    else:
        draw.rectangle((40, 60, 380, 260), outline=colour, width=8)
        draw.rectangle((55, 75, 365, 245), outline=colour, width=3)
    for y, words in zip((125, 195), lines, strict=True):
        draw.text((210, y), words, colour, ImageFont.truetype(font_file("Chinese"), 48), "mm")
    return image.rotate(rng.uniform(-12, 12), Image.Resampling.BICUBIC).filter(ImageFilter.GaussianBlur(0.9))


def boxed_plot(sheet, facts, rng):
    if facts.chart == "pie":
        pie(sheet, facts)
        return
    (x_name, y_name), base = axis_names(facts), sheet.y + 200
    sheet.text(70, base - 190, y_name, 9)
    sheet.line([(95, base), (515, base), (515, base - 180), (95, base - 180), (95, base)], 0.9)
    for step in range(7):
        sheet.line([(95, base - 30 * step), (101, base - 30 * step)])
        sheet.text(80, base - 30 * step + 3, str(25 * step), 9, centred=True)
        sheet.line([(95 + 70 * step, base), (95 + 70 * step, base - 6)])
        sheet.text(95 + 70 * step, base + 13, str(10 * step), 9, centred=True)
    if facts.chart != "empty_axes":
        sheet.line([(95 + 7 * x, base - 1.2 * y) for x, y in facts.trace(rng)], 1.1, (20, 60, 150))
    sheet.text(305, base + 28, x_name, 9, centred=True)
    sheet.y = base + 40

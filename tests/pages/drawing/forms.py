"""Tables, and the other printed things that could be taken for a chart, a stamp or a signature."""

import cv2
import numpy as np
from PIL import Image, ImageFilter


def prose(page):
    for y in range(310, 880, 44):
        page.write(
            100, y, page.words(page.number(2, 6)), page.number(15, 32), page.pick("black", "black", "navy", "red")
        )


def table(page, *, ruled=True):
    rows, columns, height = page.number(2 if ruled else 3, 9), page.number(2, 5), page.number(36, 60)
    xs, ys = np.linspace(100, page.number(900, 1140), columns + 1), 320 + height * np.arange(rows + 1)
    colour, width = page.pick("black", "black", "grey"), page.number(1, 2)
    if page.maybe(0.4):
        page.draw.rectangle((xs[0], ys[0], xs[-1], ys[1]), page.pick("lightgrey", "lightblue"))
    for y in ys if ruled else (ys[0], ys[1], ys[-1]):
        page.draw.line((xs[0], y, xs[-1], y), colour, width)
    for x in xs if ruled else ():
        page.draw.line((x, ys[0], x, ys[-1]), colour, width)
    filled = page.pick(1, 1, 0.6) if ruled else 1
    for y in ys[:-1]:
        for x in xs[:-1]:
            if y == ys[0] or page.maybe(filled):
                page.write(x + 8, y + height / 2, page.words(1), 19, anchor="lm")
    return xs, ys


def three_line_table(page):
    table(page, ruled=False)


def struck_table(page):
    xs, ys = table(page)
    page.draw.line((xs[0], ys[-1], xs[-1], ys[1]), page.pick("black", "blue"), 2)
    page.draw.line((xs[0], ys[0], xs[1], ys[1]), "black", 1)


def box(page):
    """Where a chart should have been pasted."""
    right, bottom = page.number(500, 1100), page.number(480, 860)
    page.draw.rounded_rectangle((150, 330, right, bottom), page.pick(0, 0, 20), outline="black", width=2)
    page.write((150 + right) / 2, (330 + bottom) / 2, page.words(2), anchor="mm")
    for stroke in ((150, 330, right, bottom), (150, bottom, right, 330))[: page.number(0, 2)]:
        page.draw.line(stroke, "black", 2)


def flow_diagram(page):
    if page.maybe():
        page.draw.rectangle((90, 310, 1150, 880), outline="black", width=2)
    colour, last = page.pick("black", "navy"), None
    for x in range(120, 1000, 265):
        y = page.pick(400, 400, 560, 720)
        shape = page.pick(page.draw.rectangle, page.draw.ellipse, None)
        if shape:
            shape((x, y - 45, x + 180, y + 45), outline=colour, width=2)
        else:
            page.draw.polygon((x, y, x + 90, y - 60, x + 180, y, x + 90, y + 60), outline=colour, width=2)
        page.write(x + 90, y, page.words(1), 18, colour, "mm")
        if last:
            page.draw.line((*last, x, y), colour, 2)
            page.draw.regular_polygon((x - 6, y, 8), 3, 30, colour)
        last = x + 180, y


def logo(page):
    colour, size, x, y = page.pick("red", "navy", "black", "teal"), page.number(50, 80), page.pick(100, 1000), 25
    look = page.pick("ring", "disc", "peaks")
    if look == "peaks":
        page.draw.polygon((x, y + size, x + size / 3, y, x + size / 2, y + size / 2, x + size, y + size), colour)
    else:
        page.draw.ellipse((x, y, x + size, y + size), colour if look == "disc" else None, colour, 4)
        page.write(x + size / 2, y + size / 2, "AB", size // 3, "white" if look == "disc" else colour, "mm")


def photo(page):
    size = page.number(300, 800), page.number(220, 520)
    layers = [
        cv2.resize(page.chance.random((n, n, 3)), size, interpolation=cv2.INTER_CUBIC) / n**0.6 for n in (3, 9, 40, 150)
    ]
    page.press(Image.fromarray((sum(layers) * 230).clip(0, 255).astype(np.uint8)), 150, 330)


def unsigned(page):
    for y in range(330, 860, 90):
        right = page.write(100, y, page.words(1) + ":")[2] + 10
        look = page.pick("line", "underscores", "dots", "cell", "strike", "slash", "date", "boxes")
        if look in ("line", "slash"):
            page.draw.line((right, y + 26, right + page.number(60, 300), y + 26), "black", page.number(1, 2))
        if look in ("strike", "slash"):
            page.draw.line(
                (right, y + 24, right + page.number(30, 200), y - page.number(-20, 15)), page.pick("blue", "black"), 2
            )
        if look == "cell":
            page.draw.rectangle((right, y - 10, right + page.number(60, 260), y + 45), outline="black")
        if look == "boxes":
            for x in (right, right + 36, right + 72):
                page.draw.rectangle((x, y, x + 22, y + 22), outline="black")
        if text := {"underscores": "_" * 16, "dots": "." * 30, "date": "____/____/____"}.get(look):
            page.write(right, y, text)
            if page.maybe():
                page.texts[-1] = ("", *page.texts[-1][1:])


def unread_print(page):
    """Print that the reader missed, as in a picture on a digital page."""
    known = len(page.texts)
    prose(page)
    del page.texts[known:]


def smeared_print(page):
    """Too blurred to be read."""
    unread_print(page)
    area = (60, 300, 1180, 920)
    page.image.paste(page.image.crop(area).filter(ImageFilter.GaussianBlur(page.chance.uniform(1, 3))), area)


def typed_name(page):
    """A form that was filled in at a keyboard."""
    for y in range(330, 860, 110):
        right = page.write(100, y, page.words(1) + ":")[2] + 20
        page.draw.line((right, y + 26, right + 300, y + 26), "black", 1)
        name = page.pick("张三", "李文", "王五") if page.face == "zh" else page.pick("J. Doe", "Mary Major", "N/A")
        page.write(right + 10, y + page.number(18, 24), name, page.number(20, 36), page.pick("black", "blue"), "ls")

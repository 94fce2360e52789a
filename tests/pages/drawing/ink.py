"""Stamps and signatures."""

import cv2
import numpy as np
from PIL import Image, ImageDraw

from tests.pages.drawing.page import font


def _stamp(page, shape, colour):
    width = page.number(150, 260)
    height = {"round": width, "oval": int(width * 0.68), "square": int(width * page.pick(0.45, 0.6, 1))}[shape]
    picture = Image.new("L", (400, 400))
    draw, border = ImageDraw.Draw(picture), (200 - width / 2, 200 - height / 2, 200 + width / 2, 200 + height / 2)
    if shape == "square":
        draw.rectangle(border, outline=255, width=page.number(3, 6))
        draw.multiline_text(
            (200, 200), page.pick("检验合格\n质量部", "QA DEPT\nRELEASED"), 255, font("zh", width // 7), "mm"
        )
    else:
        draw.ellipse(border, outline=255, width=page.number(3, 6))
        text = page.pick("某某医疗器械有限公司", "QUALITY ASSURANCE")
        for letter, turn in zip(text, np.linspace(-1.9, 1.9, len(text)), strict=True):
            tile = Image.new("L", (60, 60))
            ImageDraw.Draw(tile).text((30, 30), letter, 255, font("zh", height // 7), "mm")
            at = int(170 + 0.37 * width * np.sin(turn)), int(170 - 0.36 * height * np.cos(turn))
            picture.paste(255, at, tile.rotate(-np.degrees(turn), Image.Resampling.BICUBIC))
        draw.text((200, 200), page.pick("★", "QA"), 255, font("zh", height // 4), "mm")
    wear = cv2.resize(page.chance.uniform(page.pick(0.9, 0.6, 0.35), 1, (30, 30)), (400, 400))
    amount = np.asarray(picture.rotate(page.number(-20, 20), Image.Resampling.BICUBIC)) / 255 * wear
    x, y = page.number(150, 700), page.number(330, 480)
    if page.maybe(0.6):
        for row in (170, 215):
            page.write(x + page.number(-40, 100), y + row, page.words(3))
    if page.maybe(0.3):
        page.draw.line((100, y + 250, 1140, y + 250), "black", 2)
    page.press(Image.fromarray((255 - amount[..., None] * (255 - np.array(colour))).astype(np.uint8)), x, y)


def round_stamp(page):
    _stamp(page, page.pick("round", "round", "oval"), page.pick((215, 30, 40), (215, 30, 40), (40, 60, 180)))


def square_stamp(page):
    _stamp(page, "square", page.pick((215, 30, 40), (40, 60, 180)))


def _loops(page):
    """Joined letters."""
    letters = page.number(5, 11)
    along = np.linspace(0, letters, 40 * letters)
    tall = np.interp(along, range(letters + 1), page.chance.choice((0.25, 0.35, 0.5, 1), letters + 1))
    y = -tall * (1 - np.cos(2 * np.pi * along))
    x = along + page.chance.uniform(0.1, 0.4) * np.sin(2 * np.pi * along) - 0.4 * y
    return np.split(np.stack([x, y], axis=1), page.pick([], [len(x) // 2]))


def _scrawl(page):
    along = np.linspace(0, 1, page.pick(14, 40, 200))
    waves = [np.sin(along * page.chance.uniform(14, 45) + page.chance.uniform(0, 6)) for _ in range(3)]
    return [np.stack([along + page.pick(0, 0.05) * waves[0], waves[1] + 0.6 * waves[2]], axis=1)]


def _characters(page):
    """Two or three clusters of short, bent strokes."""
    strokes, along = [], np.linspace(0, 1, 20)[:, None]
    for place in range(page.number(2, 3)):
        for _ in range(page.number(4, 7)):
            start, bend, end = page.chance.random((3, 2)) + np.array((1.15 * place, 0))
            strokes.append((1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end)
    return strokes


def signature(page):
    hand = page.pick(_loops, _scrawl, _characters)
    strokes, height = hand(page), page.number(26, 60)
    width = int(height * 2.6) if hand is _characters else page.number(100, 260)
    least, span = np.concatenate(strokes).min(axis=0), np.ptp(np.concatenate(strokes), axis=0)
    picture = Image.new("RGB", (3 * width + 24, 3 * height + 24), "white")
    colour, nib = page.pick((20, 20, 20), (20, 40, 150)), page.number(4, 8)
    for stroke in strokes:
        points = (stroke - least) / span * (3 * width, 3 * height) + 12
        ImageDraw.Draw(picture).line(points.ravel().tolist(), colour, nib, "curve")
    x = page.write(200, 500, page.words(1) + ":")[2] + page.number(8, 40)
    y = 526 - height + page.number(-8, 10)
    if page.maybe(0.6):
        page.draw.line((x - 5, 526, x + 300, 526), "black", page.number(1, 2))
    elif page.maybe():
        page.draw.rectangle((190, 470, x + 320, 540), outline="black")
    page.press(picture.reduce(3), x, y)
    if page.maybe(0.4):
        page.texts.append(("Mwn", (x, y, x + width + 8, y + height + 8), "ocr"))

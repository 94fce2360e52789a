"""A page of print with a gap to draw in, the lines that a reader would find on it, and what a scanner does to it."""

import io
from functools import cache
from pathlib import Path

import cv2
import matplotlib as mpl
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from agent_reach.compliance.fonts import chinese_font
from agent_reach.contracts.page import Box, Line

SCALE = 150 / 72
FACES = ("DejaVuSans", "DejaVuSerif", "DejaVuSans-Bold", "DejaVuSerif-Italic", "STIXGeneral", "STIXGeneralItalic")
ENGLISH = "Batch sterilisation record Operator temperature Reviewed by quality 121.3 2026-03-14 cycle Load passed"
CHINESE = "灭菌记录 批号 操作人 温度 复核人 质量部 检验合格 生产日期 设备编号 参数 放行 人员 入库"


@cache
def font(face, size):
    path = chinese_font() if face == "zh" else Path(mpl.get_data_path(), "fonts", "ttf", f"{face}.ttf")
    return ImageFont.truetype(str(path), size)


class Page:
    def __init__(self, seed):
        self.chance = np.random.default_rng(seed)
        self.image = Image.new("RGB", (1240, 1100), "white")
        self.draw = ImageDraw.Draw(self.image)
        self.texts = []
        self.face = self.pick("zh", self.pick(*FACES))
        self.write(self.number(100, 400), 130, self.words(3), self.number(28, 52))
        for y in (215, 250, 930, 965, 1000):
            self.write(100, y, self.words(self.number(3, 8)), self.number(17, 25))
        if self.maybe(0.3):
            self.draw.line((90, 110, 1150, 110), "black", 2)
            self.draw.line((90, 1050, 1150, 1050), "black", 2)
        elif self.maybe(0.15):
            self.draw.rectangle((50, 20, 1190, 1070), outline="black", width=2)

    def pick(self, *choices):
        return choices[self.chance.integers(len(choices))]

    def number(self, least, most):
        return int(self.chance.integers(least, most + 1))

    def maybe(self, share=0.5):
        return bool(self.chance.random() < share)

    def words(self, count):
        return " ".join(self.chance.choice((CHINESE if self.face == "zh" else ENGLISH).split(), count))

    def write(self, x, y, text, size=21, colour="black", anchor="la"):
        self.draw.text((x, y), text, colour, font(self.face, size), anchor)
        box = self.draw.textbbox((x, y), text, font(self.face, size), anchor)
        self.texts.append((text, box, 0.98))
        return box

    def press(self, picture, x, y):
        """Ink that lets what is under it show."""
        under = np.asarray(self.image.crop((x, y, x + picture.width, y + picture.height)), float)
        self.image.paste(Image.fromarray((under * np.asarray(picture) / 255).astype(np.uint8)), (x, y))

    def digital(self):
        return np.array(self.image), [_line(text, box, 1) for text, box, sure in self.texts if sure != "ocr"]

    def scanned(self):
        """Skewed, blurred, grainy, speckled and compressed, and grey half of the time."""
        chance, pixels = self.chance, np.array(self.image)
        turn = cv2.getRotationMatrix2D((620, 550), chance.uniform(-1.2, 1.2), 1)
        pixels = cv2.warpAffine(pixels, turn, self.image.size, flags=cv2.INTER_CUBIC, borderValue=(255, 255, 255))
        if self.maybe():
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
        for x, y in chance.integers(0, 1100, (self.pick(0, 60, 400), 2)):
            pixels[y : y + 2, x : x + 2] = 60
        pixels = np.atleast_3d(cv2.GaussianBlur(pixels, (0, 0), chance.uniform(0.3, 1))).astype(np.float32)
        light = np.linspace(chance.uniform(0.78, 0.92), chance.uniform(0.78, 0.92), 1240, dtype=np.float32)
        grain = chance.standard_normal((1100, 1240, 1), np.float32) * chance.uniform(1, 9)
        pixels = (pixels * light[:, None] + 18 + grain).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels.squeeze()).save(packed := io.BytesIO(), "JPEG", quality=self.number(45, 90))
        lines = []
        for text, (left, top, right, bottom), _ in self.texts:
            corners = np.array([(x, y, 1) for x in (left - 3, right + 3) for y in (top - 3, bottom + 3)]) @ turn.T
            lines.append(_line(text, (*corners.min(axis=0), *corners.max(axis=0)), 0.96))
        return np.array(Image.open(packed).convert("RGB")), lines


def _line(text, box, confidence):
    left, top, right, bottom = (float(side) / SCALE for side in box)
    return Line(text=text, box=Box(left=left, top=top, right=right, bottom=bottom), confidence=confidence)

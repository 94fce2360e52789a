"""The text in a picture, by OCR."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from agent_reach.contracts.page import SURE, Box, Line
from agent_reach.pages import ocr, pixels
from agent_reach.pages.ocr import Character, Quad
from agent_reach.pages.pixels import Pixels

SCALE = 200 / 72
"""Pixels per point of a first reading."""

_GAP = 1.2
"""In heights of a run: a wider gap parts two lines."""
CLEAR = 0.97
_SUREST = 0.999
"""A confidence of 1 is kept for the text layer."""


@dataclass(frozen=True)
class Scan:
    image: Pixels
    """Cleaned and upright."""
    angle: float
    lines: list[Line]
    missed: list[Box]
    """Ink with the shape of words, where nothing was read."""


def read_scan(image: Pixels, scale: float, *, zoom: float = 1, precise: bool = False, finer: float = 1) -> Scan:
    """`image` is whitened and stretched, at `zoom` times the usual resolution. `finer` is for small print."""
    factor = (0.8 if precise else 0.5) * finer / zoom
    angle = pixels.skew(image)
    upright = pixels.turned(image, angle)
    quads = ocr.find(_smoothed(upright) if precise else upright, factor)
    if quarters := _quarters(upright, quads):
        matrix, _ = pixels.turning(upright.shape, 90 * quarters)
        angle, upright = angle + 90 * quarters, pixels.turned(upright, 90 * quarters)
        quads = [np.roll(cv2.transform(quad[None], matrix)[0], -quarters, axis=0) for quad in quads]
        if quarters % 2:
            quads = ocr.find(upright, factor)
    ink = (pixels.grey(upright) < 170).astype(np.uint8)
    walls = _walls(upright, zoom)
    cells = [cell for quad in _titles_joined(quads) for cell in _cells(quad, ink, walls)]
    lines = [line for cell in cells for line in _lines(upright, cell, scale, precise)]
    missed: list[Box] = []
    for left, top, right, bottom in _unread(upright, lines, scale, zoom):
        # The finder overlooks some short or faint runs that the reader can read.
        pad = (bottom - top) / 4
        quad = _quad(left - pad, top - pad, right + pad, bottom + pad)
        found = _lines(upright, quad, scale, False) if len(missed) < 10 else []
        if found and all(line.confidence >= CLEAR and len(line.text) > 1 for line in found):
            lines += found
        else:
            missed.append(_box(_quad(left, top, right, bottom), scale))
    return Scan(upright, angle, lines, missed)


def _smoothed(image: Pixels) -> Pixels:
    return np.asarray(cv2.medianBlur(image, 3))


def _quad(left: float, top: float, right: float, bottom: float) -> Quad:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def _box(quad: Quad, scale: float) -> Box:
    (left, top), (right, bottom) = (np.round(end.astype(float) / scale, 1) for end in (quad.min(0), quad.max(0)))
    return Box(left=left, top=top, right=right, bottom=bottom)


def _part(quad: Quad, start: float, end: float) -> Quad:
    top, bottom = quad[1] - quad[0], quad[2] - quad[3]
    corners = [quad[0] + top * start, quad[0] + top * end, quad[3] + bottom * end, quad[3] + bottom * start]
    return np.array(corners, np.float32)


def _quarters(image: Pixels, quads: list[Quad]) -> int:
    """How many quarter turns anticlockwise make the text upright: the way in which its longest runs read best."""
    sizes = [ocr.sides(quad) for quad in quads]
    lying = [(wide, quad) for (wide, high), quad in zip(sizes, quads, strict=True) if wide > 1.5 * high]
    standing = [(high, quad) for (wide, high), quad in zip(sizes, quads, strict=True) if high > 1.5 * wide]
    # An upright chart has one long standing title, and many short numbers.
    first = int(len(standing) > len(lying))
    runs = sorted(standing if first else lying, key=lambda run: -run[0])[:5]
    lead = 0.0
    for _, quad in runs:
        strip = pixels.turned(ocr.cut(image, quad), 90 * first)
        strip = strip[:, : 8 * strip.shape[0]]
        one, other = (ocr.recognise(pixels.turned(strip, angle)) for angle in (0, 180))
        lead += _merit(one) - _merit(other)
        if abs(lead) > 5:
            break
    return first + 2 * (lead < (0 if first else -0.5))


def _merit(characters: list[Character]) -> float:
    return sum(one.confidence**4 - 0.4 for one in characters if one.text.strip())


def _titles_joined(quads: list[Quad]) -> list[Quad]:
    """The finder breaks a standing title at its spaces, which would part a quantity from its unit."""
    rest: list[Quad] = []
    standing: list[Quad] = []
    for quad in sorted(quads, key=lambda quad: quad[:, 1].min()):
        wide, high = ocr.sides(quad)
        (standing if high > 0.8 * wide else rest).append(quad)
    titles: list[Quad] = []
    for quad in standing:
        for index, above in enumerate(titles):
            wide, longest = ocr.sides(above)[0], max(ocr.sides(above)[1], ocr.sides(quad)[1])
            in_line = abs(quad[:, 0].mean() - above[:, 0].mean()) < wide / 3
            if in_line and longest > 2.5 * wide and quad[:, 1].min() - above[:, 1].max() < 0.8 * wide:
                both = np.vstack([above, quad])
                titles[index] = _quad(*both.min(axis=0), *both.max(axis=0))
                break
        else:
            titles.append(quad)
    return rest + titles


def _walls(image: Pixels, zoom: float) -> Pixels:
    """The upright rules that meet a level one, as the stroke of a large letter does not."""
    ink = cv2.dilate((pixels.grey(image) < 200).astype(np.uint8), np.ones((2, 2), np.uint8))
    upright, level = pixels.rules(ink, 1, round(36 * zoom)), pixels.rules(ink, round(110 * zoom), 1)
    count, labels = cv2.connectedComponents(upright)
    meets = np.zeros(count, np.uint8)
    meets[labels[(upright & level) > 0]] = 1
    # A filled band, with white words on it, is no wall.
    return np.asarray(meets[labels] & (cv2.blur(ink * 255, (round(61 * zoom), round(15 * zoom))) < 140))


def _cells(quad: Quad, ink: Pixels, walls: Pixels) -> Iterator[Quad]:
    """The finder joins neighbouring cells of a table."""
    wide, high = ocr.sides(quad)
    if wide < 2 * high:
        yield quad
        return
    wall = cv2.dilate((ocr.cut(walls, quad).mean(axis=0) > 0.75).astype(np.uint8)[None], np.ones((1, 5)))[0] > 0
    strip = ocr.cut(ink, quad)
    strip = 1 - strip if strip.mean() > 0.6 else strip
    columns = np.asarray(strip[len(strip) // 5 : -len(strip) // 5].any(axis=0))
    inked = np.flatnonzero(columns[: len(wall)] & ~wall[: strip.shape[1]])
    if not inked.size:
        yield quad
        return
    passed = np.cumsum(wall)[inked]
    breaks = np.flatnonzero((np.diff(inked) > _GAP * high) | (np.diff(passed) > 0)) + 1
    fences = np.flatnonzero(wall)
    for run in np.split(inked, breaks):
        start = 0 if run[0] == inked[0] else run[0] - high / 4
        end = wide if run[-1] == inked[-1] else run[-1] + high / 4
        start, end = max([start, *fences[fences < run[0]]]), min([end, *fences[fences > run[-1]]])
        if run[-1] - run[0] > 2:
            yield _part(quad, start / wide, end / wide)


def _lines(image: Pixels, quad: Quad, scale: float, precise: bool) -> list[Line]:
    strip = ocr.cut(image, quad)
    high, wide = strip.shape[:2]
    if high > 1.5 * wide:
        angles = (0, 270, 90) if high < 2.5 * wide else (270, 90)
        parts = [(max((_read(pixels.turned(strip, angle), precise) for angle in angles), key=_merit), quad)]
    else:
        parts = _label_apart(_spaced(_read(strip, precise), strip), quad)
    return [
        Line(text=text, box=_box(where, scale), confidence=min(_SUREST, round(ocr.confidence(characters), 3)))
        for characters, where in parts
        if (text := ocr.spelled(characters))
    ]


def _read(strip: Pixels, precise: bool) -> list[Character]:
    best = ocr.recognise(strip)
    if not precise or (best and min(one.confidence for one in best) > 0.9):
        return best
    # Red ink is pale in the red channel, which lifts a stamp off the text below it.
    plain = cv2.normalize(cv2.GaussianBlur(strip[:, :, 0], (0, 0), len(strip) / 60), None, 0, 255, cv2.NORM_MINMAX)
    sharp = cv2.addWeighted(plain, 2, cv2.GaussianBlur(plain, (0, 0), len(strip) / 14), -1, 0)
    tries = [best, ocr.recognise(plain, 1.2), ocr.recognise(sharp)]
    best = max(tries, key=_merit)
    # The surest of several guesses is still a guess, unless another agrees with it.
    if sum(_letters(one) == _letters(best) for one in tries) < 2 and ocr.confidence(best) < CLEAR:
        return [one._replace(confidence=min(one.confidence, SURE - 0.01)) for one in best]
    return best


def _spaced(characters: list[Character], strip: Pixels) -> list[Character]:
    """The reader drops spaces in Chinese, which would run a value into the next label, or two numbers into one."""
    high, wide = strip.shape[:2]
    inked = np.flatnonzero(pixels.grey(strip)[high // 5 : high - high // 4].min(axis=0) < 170)
    gaps = [(inked[at] + inked[at + 1]) / 2 / wide for at in np.flatnonzero(np.diff(inked) > 0.5 * high)]
    found = characters[:1]
    for before, one in pairwise(characters):
        between_words = all(side.text.isalnum() or side.text in "℃%" for side in (before, one))
        if between_words and any(before.at < gap < one.at for gap in gaps):
            found.append(Character(" ", 1, (before.at + one.at) / 2))
        found.append(one)
    return found


def _letters(characters: list[Character]) -> list[str]:
    return [one.text for one in characters if one.text.isalnum()]


def _label_apart(characters: list[Character], quad: Quad) -> list[tuple[list[Character], Quad]]:
    """A printed label must neither lend its confidence to the scrawl after it, nor lose its own."""
    for index, (one, following) in enumerate(pairwise(characters), 1):
        label, value = characters[:index], characters[index:]
        if one.text in ":：" and ocr.spelled(value) and ocr.confidence(value) < SURE <= ocr.confidence(label):
            wide, high = ocr.sides(quad)
            at = min((one.at + following.at) / 2, one.at + high / wide / 3)
            return [(label, _part(quad, 0, at)), (value, _part(quad, at, 1))]
    return [(characters, quad)]


def _unread(image: Pixels, lines: list[Line], scale: float, zoom: float) -> list[pixels.Rect]:
    rest = cv2.GaussianBlur(pixels.grey(image), (0, 0), 1.2 * zoom)
    # Grain darkens the paper, and would pass for ink.
    rest = cv2.add(rest, 255 - float(np.percentile(rest[::5, ::5], 40).clip(215)))
    for box in (line.box for line in lines):
        left, top, right, bottom = (max(0, round(side * scale)) for side in (box.left, box.top, box.right, box.bottom))
        rest[top : bottom + 1, left : right + 1] = 255
    return [rect for rect in pixels.wordlike(rest, zoom) if not pixels.is_solid(image, rect, zoom)]

"""A stamp is a thin round, oval or square border with lettering inside."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from agent_reach.pages.marks.shapes import (
    CERTAIN,
    DOUBT,
    Blob,
    Found,
    Pixels,
    Rect,
    above,
    blobs,
    closed,
    spread,
    without,
)
from agent_reach.pages.marks.sheet import Sheet

SMALLEST, LARGEST = 44, 460
TURN = np.linspace(0, 2 * math.pi, 96, endpoint=False)


class Border(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    angle: float
    square: bool

    def points(self, share: float = 1) -> Pixels:
        """Around the border, or around a smaller copy of it."""
        along, across = np.cos(TURN), np.sin(TURN)
        size = share / 2 / (np.maximum(np.abs(along), np.abs(across)) if self.square else 1)
        turned = (along * self.width + 1j * across * self.height) * size * np.exp(1j * math.radians(self.angle))
        return np.stack([turned.real + self.x, turned.imag + self.y], axis=1).round().astype(np.int32)

    def inked(self, mask: Pixels, share: float = 1) -> Pixels:
        xs, ys = self.points(share).T
        return np.asarray(mask[ys.clip(0, len(mask) - 1), xs.clip(0, mask.shape[1] - 1)])


def find_stamps(sheet: Sheet) -> list[Found]:
    found: list[Found] = []
    for colour, tint in (("red", sheet.red), ("blue", sheet.blue), ("grey", None)):
        if tint is not None and not tint.any():
            continue
        mask = sheet.unruled if tint is None else above(tint, 24) & sheet.faint
        if tint is None:
            shapes = sheet.strokes + sheet.shapes + blobs(without(sheet.ink, sheet.unruled), SMALLEST)
        else:
            shapes = blobs(spread(mask, 5, 5), SMALLEST)
        distinct = {blob.rect: blob for blob in shapes if _could_be(blob)}
        for blob in sorted(distinct.values(), key=lambda blob: -blob.rect.area)[:30]:
            if any(blob.rect.share_in(each.rect) > 0.5 or each.rect.share_in(blob.rect) > 0.7 for each in found):
                continue
            if stamp := _stamp(sheet, blob, mask, colour):
                found.append(stamp)
    return found


def _could_be(blob: Blob) -> bool:
    short, long = sorted((blob.rect.width, blob.rect.height))
    return short >= SMALLEST and long <= 1.6 * LARGEST and long < 5 * short


def _stamp(sheet: Sheet, blob: Blob, page: Pixels, colour: str) -> Found | None:
    if cv2.contourArea(cv2.convexHull(blob.outline)) < 0.3 * blob.rect.area:
        return None
    # A worn border falls into arcs, so the rest of it may lie well outside this one.
    around = blob.rect.grown(max(blob.rect.width, blob.rect.height) // 3)
    mask = around.of(page if colour != "grey" else sheet.ink)
    border = _border(blob.outline[:, 0] - around[:2], mask, inset=1 if colour == "grey" else 3)
    if border is None:
        return None
    x, y, width, height = cv2.boundingRect(border.points())
    rect = Rect(x, y, x + width, y + height).moved(around.left, around.top).grown(2)
    if np.mean(rect.of(sheet.ground) < 0.75 * sheet.paper) > 0.3:
        return None
    inside = np.zeros_like(mask)
    cv2.fillConvexPoly(inside, border.points(1 - 12 / min(border.width, border.height)), 1)
    letters = sum(min(each.rect.width, each.rect.height) >= 3 for each in blobs(mask & inside, 7))
    if letters < 2 or (mask & inside).sum() < 0.025 * inside.sum():
        return None
    confidence = _confidence(border, mask, colour, letters)
    if confidence is None:
        return None
    like_a_logo = rect.bottom < 0.13 * sheet.height and (colour != "red" or max(width, height) < 130)
    return Found("stamp", rect, DOUBT if like_a_logo else confidence)


def _confidence(border: Border, mask: Pixels, colour: str, letters: int) -> float | None:
    tilted = 1.5 < border.angle % 90 < 88.5 and (border.square or not 0.9 < border.width / border.height < 1.1)
    if colour == "red":
        return CERTAIN if letters >= 4 or tilted or border.square else DOUBT
    if tilted and not 35 < border.angle % 90 < 55:
        return CERTAIN if letters >= 4 else DOUBT
    short = min(border.width, border.height)
    heavy = sum(border.inked(mask, 1 + 2 * step / short).mean() for step in range(-8, 4)) > 3.5
    if border.square:
        if colour == "blue" and heavy and letters >= 4:
            return CERTAIN
        return DOUBT if colour == "blue" or heavy else None
    rim = np.max([border.inked(mask, share) for share in (0.66, 0.7, 0.74, 0.78, 0.82)], axis=0)
    is_round = 0.85 < border.width / border.height < 1.18
    lettered = rim.mean() > 0.35 and letters >= 7
    if lettered or (colour == "blue" and is_round and letters >= 6):
        return CERTAIN
    return DOUBT if is_round or heavy or letters >= 10 else None


def _border(outline: Pixels, mask: Pixels, inset: int) -> Border | None:
    """The rectangle or ellipse that the ink follows best. Print that touches a border bends its hull, so try parts."""
    hull = cv2.convexHull(outline.astype(np.int32))[:, 0]
    (x, y), (width, height), angle = cv2.minAreaRect(hull)
    near = spread(mask, 4, 4)
    guesses = [Border(x, y, width - 2 * inset, height - 2 * inset, angle, square=True)]
    guesses += _squares(hull, mask)
    chance = np.random.default_rng(0)
    if len(hull) >= 10:
        for attempt in range(24):
            chosen = np.sort(chance.choice(len(hull), 6, replace=False)) if attempt else slice(None)
            (x, y), (width, height), angle = cv2.fitEllipseDirect(hull[chosen])
            guesses.append(Border(x, y, width - 2 * inset, height - 2 * inset, angle, square=False))
    guesses = [each for each in guesses if _is_stamp_sized(each)]
    if not guesses:
        return None
    best = max(guesses, key=lambda each: each.inked(near).mean())
    outside = best.inked(closed(mask, 3, 3), 1 + 16 / min(best.width, best.height)).mean()
    return best if best.inked(near).mean() >= (0.88 if best.square else 0.8) and outside < 0.35 else None


def _squares(hull: Pixels, mask: Pixels) -> Iterator[Border]:
    """Along each long side of the hull, the rectangle between the outermost lines on which ink piles up."""
    sides = (np.roll(hull, 1, axis=0) - hull) @ (1, 1j)
    x, y, width, height = cv2.boundingRect(hull)
    ys, xs = np.nonzero(Rect(x, y, x + width, y + height).of(mask))
    points = xs + x + 1j * (ys + y)
    for side in sides[np.argsort(-np.abs(sides))[:4]] if len(points) and len(hull) > 3 else ():
        turn = side / abs(side)
        (left, right), (top, bottom) = _outermost((points / turn).real), _outermost((points / turn).imag)
        centre = complex(left + right, top + bottom) / 2 * turn
        yield Border(centre.real, centre.imag, right - left, bottom - top, math.degrees(np.angle(turn)), square=True)


def _outermost(places: Pixels) -> tuple[float, float]:
    counts = np.bincount((places - places.min()).astype(int))
    first, last = np.flatnonzero(counts >= 0.6 * counts.max())[[0, -1]] + places.min()
    return first + 1, last


def _is_stamp_sized(border: Border) -> bool:
    short, long = sorted((border.width, border.height))
    return SMALLEST <= short <= long <= LARGEST and long < (4.5 if border.square else 2.3) * short

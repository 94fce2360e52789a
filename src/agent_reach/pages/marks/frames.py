"""Where a chart or a table could be: the areas that ruled lines mark out."""

from itertools import pairwise
from typing import NamedTuple

from agent_reach.pages.marks.shapes import Pixels, Rect, blobs, runs, spread
from agent_reach.pages.marks.sheet import Sheet

NARROWEST, LOWEST = 120, 36


class Frame(NamedTuple):
    rect: Rect
    rows: list[int]
    """Where lines run all the way across it, from its top."""
    columns: list[int]
    divided: bool = False
    """Whether an upright rule parts it into cells."""

    def within_axes(self) -> Rect:
        """Without the ticks that stick out."""
        left, top, right, bottom = self.rect
        if self.columns and self.columns[0] < 20:
            left += max(self.columns[0] - 2, 0)
        if self.rows and self.rows[-1] > self.rect.height - 20:
            bottom = min(top + self.rows[-1] + 2, bottom)
        return Rect(left, top, right, bottom)


def find_frames(sheet: Sheet) -> list[Frame]:
    """Smallest first."""
    frames, loose = [], []
    for blob in blobs(spread(sheet.across | sheet.down, 3, 3), NARROWEST):
        rect = blob.rect
        if rect.width < NARROWEST:
            continue
        frame = _frame(sheet, rect, blob.mask())
        if rect.height >= LOWEST and frame.rows and (frame.columns or len(frame.rows) > 2):
            frames.append(frame)
        if rect.height < 90 or not frame.columns:
            loose += [Rect(rect.left, rect.top + y - 1, rect.right, rect.top + y + 2) for y in frame.rows]
    frames += [_frame(sheet, rect, 1) for rect in _stacks(loose, [each for each in frames if each.rect.height >= 90])]
    return sorted(frames, key=lambda frame: frame.rect.area)


def _frame(sheet: Sheet, rect: Rect, own: Pixels | int) -> Frame:
    across, down = rect.of(sheet.across) & own, rect.of(sheet.down) & own
    divided = bool(down.shape[1] > 30 and _lines(down.T[12:-12], 0.4))
    return Frame(rect, _lines(across, 0.8), _lines(down.T, 0.7), divided)


def _lines(mask: Pixels, least: float) -> list[int]:
    return [(start + stop) // 2 for start, stop in runs(spread(mask, 1, 3).mean(axis=1) > least)]


def _stacks(rules: list[Rect], frames: list[Frame]) -> list[Rect]:
    """Rules of one length, one below another: a three-line table, or a plot that has only a level grid."""
    stacks: list[list[Rect]] = []
    for rule in sorted(rules, key=lambda rule: rule.top):
        if any(rule.share_in(frame.rect) and rule.width > frame.rect.width - 30 for frame in frames):
            continue
        for stack in stacks:
            last = stack[-1]
            gap = Rect(rule.left, last.bottom, rule.right, rule.top)
            alike = abs(last.left - rule.left) < 12 and abs(last.right - rule.right) < 12
            if alike and not any(frame.rect.share_in(gap) > 0.5 for frame in frames):
                stack.append(rule)
                break
        else:
            stacks.append([rule])
    return [part[0].joined(part[-1]) for stack in stacks for part in _parts(stack)]


def _parts(stack: list[Rect]) -> list[list[Rect]]:
    """Grids, whose rules are evenly spaced, then tables, which start with a narrow head."""
    gaps = [below.top - rule.top for rule, below in pairwise(stack)]
    parts, at = [], 0
    while at < len(gaps) - 1:
        end = at + 1
        while end < len(gaps) and abs(gaps[end] - gaps[at]) <= 4:
            end += 1
        if end == at + 1 and 15 < gaps[at] < 90 and gaps[end] > gaps[at] * 0.7:
            end += 1
        if end > at + 1:
            parts.append(stack[at : end + 1])
        at = end + (end > at + 1)
    return [part for part in parts if part[-1].top - part[0].top >= LOWEST]

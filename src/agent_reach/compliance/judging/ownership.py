"""The label to which ink on a page belongs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from agent_reach.compliance.judging.entries import Place, next_label
from agent_reach.compliance.judging.sheet import Cell, Sheet, is_header
from agent_reach.compliance.judging.wording import has_content, is_label, listed, says, without
from agent_reach.contracts.page import Box, Mark
from agent_reach.pages.boxes import centre, gap_across, gap_down, holds, middle

Role = Literal["own", "signer", "sign", "name", "date", "other"]
"""`sign` is a bare "Signature" or "Stamp", which belongs to the signer before it or over it."""


@dataclass(frozen=True)
class Anchor:
    """A label to which ink may belong."""

    role: Role
    cell: Cell
    box: Box
    has_colon: bool
    place: Place | None = None


def anchors_on(sheet: Sheet, own: list[Place], kind: str, *, anyone: bool) -> list[Anchor]:
    anchors = [Anchor("own", one.cell, one.cell.part(one.start, one.end), one.has_colon, one) for one in own]
    stamps = [mark.box for mark in sheet.marks("stamp")]
    for cell in (cell for row in sheet.rows for cell in row):
        if any(holds(box, cell.box) and box.left < cell.box.left for box in stamps) and not re.search(
            "[:(]", cell.text
        ):
            continue  # A stamp's own words label nothing.
        for start, end in _spans(cell):
            if not any(one.cell is cell and one.start < end and start < one.end for one in own):
                text = cell.text[start:end]
                role, place = _role(text), None
                if anyone and (says(kind, text.rstrip(" :)")) or (kind == "signature" and role == "signer")):
                    role, place = "own", Place(sheet, cell, start, end, "exact")
                anchors.append(Anchor(role, cell, cell.part(start, end), text.endswith(":"), place))
    return anchors


def _role(text: str) -> Role:
    signs = says("signature", text) or says("stamp", text.rstrip(" :)"))
    if says("date", text) and not signs:
        return "date"
    if says("signer", text):
        return "signer"
    if signs:
        return "signer" if has_content(without(text.strip(" :()"), "signature", "stamp", "date", "neutral")) else "sign"
    return "name" if listed("name").fullmatch(text.strip(" :")) else "other"


def _spans(cell: Cell) -> Iterator[tuple[int, int]]:
    """Of the labels on a line."""
    done = 0
    while (start := next_label(cell.text[done:])) is not None:
        start += done
        # All the words of "Night supervisor signature:" are the label.
        lead = re.search(r"(?:[a-z]+[ /&]+)+$", cell.text[max(done, start - 60) : start])
        if lead and not done and not lead.start():
            start -= len(lead[0])
        elif lead and (signer := listed("signer", r"{}\W*$").search(lead[0])):
            start -= len(signer[0])
        done = cell.text.index(":", start) + 1
        yield start, done
    for found in re.finditer(r"[^_]+", cell.text[done:]):
        if is_label(found[0].strip()) and (not done or found.start()):
            yield done + found.start(), done + found.end()


def owner_of(sheet: Sheet, ink: Mark, anchors: list[Anchor]) -> tuple[Anchor | None, bool]:
    """The label whose ink it is, and whether that is certain."""
    if ink.kind == "stamp":
        touched = [one for one in anchors if gap_across(one.box, ink.box) < 0 and gap_down(one.box, ink.box) < 0]
        if signers := [one for one in touched if one.role in ("own", "signer")]:
            return min(
                signers,
                key=lambda one: abs(middle(one.box) - middle(ink.box)) + abs(one.box.right - centre(ink.box)) / 4,
            ), True
        anchors = [one for one in anchors if one.role in ("own", "signer", "sign")]
    left, over = _left_of(ink.box, anchors), _over(sheet, ink.box, anchors)
    heads = over if over and not over.has_colon and is_header(sheet.row_of(over.cell)) else None
    if not left:
        return _stacked_owner(sheet, ink, over, anchors)
    first = left[0]
    if first.role == "name" and heads and not first.cell.column and heads.role == "own":
        return heads, False
    if listed("date").fullmatch(first.cell.text):
        return first, True  # Where each signer has a column, the dates have a row.
    if heads and not first.has_colon and (first.role not in ("own", "signer") or _is_aside(sheet, heads, ink)):
        first = heads
    if first.role == "sign":
        before = next((one for one in left if one.role in ("own", "signer")), None)
        return before or _signer_over(first, anchors) or heads, True
    if first is heads:
        return first, True
    if first.place and says("name", first.place.label) and not says("signature", first.place.label):
        return first, False
    unexplained = not (heads and heads.role == "sign") and _is_parted(sheet, first, ink)
    return first, not unexplained and not _is_astride(first, ink, anchors)


def _left_of(box: Box, anchors: list[Anchor]) -> list[Anchor]:
    """The labels before a box in its row, the nearest first."""
    level = [one for one in anchors if one.box.left < centre(box) and gap_down(one.box, box) < 0.3 * one.cell.height]
    if not level:
        return []
    nearest = min(level, key=lambda one: abs(middle(one.box) - middle(box)) + max(gap_across(one.box, box), 0) / 50)
    return sorted((one for one in level if one.cell.row == nearest.cell.row), key=lambda one: -one.box.left)


def _over(sheet: Sheet, box: Box, anchors: list[Anchor]) -> Anchor | None:
    """The label just over a box, or the heading of its column."""
    table = sheet.table_of(box)
    over = [
        one
        for one in anchors
        if middle(one.box) < box.top + 2
        and gap_across(one.box, box) < (25 if one.has_colon or not table else 10)
        and (
            gap_down(one.box, box) < 3.5 * one.cell.height
            or (
                is_header(sheet.row_of(one.cell))
                and (holds(table.box, one.box) if table else gap_down(one.box, box) < 150)
            )
        )
    ]
    return min(over, key=lambda one: (-one.cell.row, gap_across(one.box, box)), default=None)


def _is_aside(sheet: Sheet, head: Anchor, ink: Mark) -> bool:
    """Whether the column is for something else than signing."""
    has_own_column = any(says("signature", cell.text) for cell in sheet.row_of(head.cell))
    aside = head.role == "date" or says("remark", head.cell.text) or (has_own_column and head.role in ("name", "other"))
    return aside and head.cell.column > 0 and (has_own_column or gap_across(head.box, ink.box) < 0)


def _signer_over(sign: Anchor, anchors: list[Anchor]) -> Anchor | None:
    over = [
        one
        for one in anchors
        if one.role in ("own", "signer")
        and one.cell.row < sign.cell.row
        and gap_down(one.box, sign.box) < 5 * sign.cell.height
        and gap_across(one.box, sign.box) < 20
    ]
    nearest = max(over, key=lambda one: one.cell.row, default=None)
    # A label that says "signature" itself has its own line to sign on.
    return None if nearest and nearest.has_colon and says("signature", nearest.cell.text) else nearest


def _stacked_owner(sheet: Sheet, ink: Mark, over: Anchor | None, anchors: list[Anchor]) -> tuple[Anchor | None, bool]:
    """A label may also stand under the line that is signed."""
    below = [
        one
        for one in anchors
        if not one.has_colon
        and middle(one.box) > middle(ink.box)
        and gap_across(one.box, ink.box) < 10
        and gap_down(one.box, ink.box) < 2 * one.cell.height
        and not sheet.table_of(one.box)
    ]
    under = min(below, key=lambda one: (one.cell.row, gap_across(one.box, ink.box)), default=None)
    near = sorted(filter(None, (over, under)), key=lambda one: gap_down(one.box, ink.box))
    signers = [one for one in near if one.role in ("own", "signer")]
    if not near or near[0].role == "date":
        return next(iter(near), None), True
    if not signers:
        return (_signer_over(near[0], anchors) if near[0].role == "sign" else near[0]), True
    if len(signers) == 2 and gap_down(signers[1].box, ink.box) < gap_down(signers[0].box, ink.box) + 8:
        return min(signers, key=lambda one: one.role != "own"), signers[0].role == signers[1].role
    # Ink that stands above its line is nearer to the label below it.
    rival = any(
        one.role == "signer"
        and one.box.top > middle(ink.box)
        and gap_across(one.box, signers[0].box) < 0
        and gap_down(one.box, ink.box) <= gap_down(signers[0].box, ink.box) + 2
        for one in anchors
    )
    return signers[0], not rival


def _is_parted(sheet: Sheet, label: Anchor, ink: Mark) -> bool:
    """Whether words that may be another's label, or a typed date, lie between a label and the ink."""
    between = [
        cell
        for cell in sheet.right_of(label.cell)
        if cell.box.right < centre(ink.box) and has_content(cell.text) and not sheet.is_inked(cell)
    ]
    far = ink.box.left - max(cell.box.right for cell in (label.cell, *between)) > 220
    return far or any(not listed("person").fullmatch(cell.raw) for cell in between)


def _is_astride(label: Anchor, ink: Mark, anchors: list[Anchor]) -> bool:
    """Whether the ink lies as near to the row of another signer."""
    off = abs(middle(label.box) - middle(ink.box))
    return any(
        one.role == "signer"
        and one.cell.row != label.cell.row
        and gap_across(one.box, label.box) < 0
        and abs(middle(one.box) - middle(ink.box)) < 1.3 * off
        for one in anchors
    )

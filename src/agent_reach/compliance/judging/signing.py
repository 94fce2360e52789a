"""A signature or a stamp, in the place of the one whose it must be."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agent_reach.compliance.judging.entries import Place, entries, places
from agent_reach.compliance.judging.extracting import dates_in
from agent_reach.compliance.judging.findings import Finding, finding
from agent_reach.compliance.judging.ownership import Anchor, anchors_on, owner_of
from agent_reach.compliance.judging.sheet import Cell, Sheet, column_of, is_header
from agent_reach.compliance.judging.wording import Labels, has_content, is_blank, listed, says, without
from agent_reach.contracts.page import SURE, Box, Mark
from agent_reach.language.text import has_han
from agent_reach.pages.boxes import around, centre, gap_across, gap_down, holds, middle

_DUTIES = ("performing", "checking", "approving")


def judge_signing(
    sheet: Sheet, labels: Labels, context: str, kind: str, *, or_stamp: bool = False
) -> Iterator[Finding]:
    """With no labels, anyone's counts."""
    own = [one for one in places(sheet, labels, context) if _is_for_signing(one)]
    own = own or (list(_by_deed(sheet, labels, context)) if kind == "signature" else [])
    inks = sheet.marks("handwriting", "stamp", "picture")
    if labels.words and not own and not (kind == "stamp" and inks):
        return
    anchors = anchors_on(sheet, own, kind, anyone=not labels.words)
    served: dict[Anchor, list[Box]] = {}
    loose: list[Mark] = []
    for ink in inks:
        if _reads_as_date(sheet, ink) or ink.box.bottom - ink.box.top > 200:
            continue
        owner, certain = owner_of(sheet, ink, anchors)
        if kind == "stamp" and (named := _names_itself(sheet, ink, labels)):
            yield finding("evidence", "stamped", sheet, named, ink.box)
        elif owner and owner.role == "own":
            served.setdefault(owner, []).append(ink.box)
            if found := _inked(
                sheet, owner, ink, "stamp" if or_stamp and ink.kind == "stamp" else kind, certain=certain
            ):
                yield found
        elif kind == "stamp" and ink.kind == "stamp":
            yield from _stray_stamp(sheet, ink, labels, owner)
        elif kind == "signature" and (ink.kind == "stamp" or owner is None or owner.role in ("other", "sign")):
            loose.append(ink)
    for anchor in anchors:
        if anchor.role == "own" and (anchor not in served or kind == "stamp"):
            yield from _near_ink(sheet, anchor, loose, anchors)
            yield _uninked(sheet, anchor, kind, anyone=not labels.words)
    for anchor, boxes in served.items() if kind == "signature" and labels.words else ():
        yield from _unsigned_rows(sheet, anchor, boxes)


def _by_deed(sheet: Sheet, labels: Labels, context: str) -> Iterator[Place]:
    """A form may name the deed for the doer: "编制" for "编制人", and "Checked:" for "checked by"."""
    deeds = Labels(found[1] for word in labels.words if (found := listed("doer", "(..+?){}").fullmatch(word)))
    for place in places(sheet, deeds, context):
        row = sheet.row_of(place.cell)
        alone = not has_content(without(deeds.without(place.label), "signature", "date"))
        begins = not re.search(r"[^\W\d_]$", place.cell.text[: place.start])
        others = any(says("signer", cell.text) for cell in row if cell is not place.cell)
        in_table = any(says("signature", cell.text) for cell in (*row, *sheet.header_over(place.cell)))
        is_role = says("signer", place.label.strip(" :")) or (place.has_colon and not has_han(place.label))
        if alone and begins and _is_for_signing(place) and (place.has_colon or others or in_table):
            yield place if is_role else replace(place, fit="qualified")


def kindred_signatures(sheet: Sheet, labels: Labels) -> Iterator[Finding]:
    """Where a record never names the signer, ink that is not plainly someone else's may be theirs."""
    anchors = anchors_on(sheet, [], "signature", anyone=False)
    own = {duty for duty in _DUTIES if any(says(duty, word) for word in labels.words)}
    for ink in sheet.marks("handwriting"):
        owner, _ = owner_of(sheet, ink, anchors)
        if _reads_as_date(sheet, ink) or (owner and (owner.role == "date" or labels.search(owner.cell.text))):
            continue
        if owner is None and any(labels.search(cell.text) for cell in sheet.cells):
            continue
        theirs = {duty for duty in _DUTIES if owner and says(duty, owner.cell.text)}
        if not own or not theirs or own & theirs:
            yield finding("hint", "ink_doubt", sheet, [owner.cell] if owner else [], ink.box)


def _near_ink(sheet: Sheet, label: Anchor, loose: list[Mark], anchors: list[Anchor]) -> Iterator[Finding]:
    """Ink that is no one's and lies near a label, or a stamp that lies where it could hide a signature."""
    box = label.box
    after = [one.box.left for one in anchors if one.cell.row == label.cell.row and one.box.left > box.left]
    for ink in loose:
        across, down = (100, 1) if ink.kind == "stamp" else (150, 4.5)
        end = min([box.right + across, *(left - 10 for left in after)])
        line = Box(left=box.left, top=box.top, right=max(end, box.right), bottom=box.bottom)
        # A role may also follow the signature on its row.
        before = ink.kind == "handwriting" and gap_down(box, ink.box) < 0 and ink.box.left < box.left
        if before or (gap_across(line, ink.box) < 0 and gap_down(line, ink.box) < down * label.cell.height):
            yield finding("hint", "ink_doubt", sheet, [label.cell], ink.box)


def _names_itself(sheet: Sheet, ink: Mark, labels: Labels) -> list[Cell]:
    """A stamp's own words that hold the label; or, for a company's seal, the issuer's name that it is set on."""
    if ink.kind != "stamp" or ink.confidence < SURE:
        return []
    touched = [one for one in sheet.cells if gap_across(one.box, ink.box) < 0 and gap_down(one.box, ink.box) < 0]
    touched = [one for one in touched if one.sure]
    if own := [one for one in touched if sheet.is_inked(one) and ":" not in one.text and labels.search(one.text)]:
        return [] if any(says("other_seal", one.text) and not says("stamp", one.text) for one in touched) else own
    is_company = any(listed("company").fullmatch(word) for word in labels.words)
    if not is_company or any(says("other_seal", one.text) for one in touched):
        return []
    return [one for one in touched if says("issuer", one.text)]


def _unsigned_rows(sheet: Sheet, head: Anchor, inks: list[Box]) -> Iterator[Finding]:
    """Each step of a table needs the signature that heads a column."""
    header = sheet.row_of(head.cell)
    if head.has_colon or not head.cell.column or not is_header(header) or inks[0].top < middle(head.box):
        return
    for row in sheet.rows_from(head.cell):
        is_step = column_of(row[0].box, header) is header[0] and ":" not in row[0].text.strip("0123456789:")
        by_others = any(gap_down(ink.box, row[0].box) < 0 for ink in sheet.marks("handwriting"))
        if not is_step or not (len(row) > 1 or by_others or sheet.table_of(row[0].box)):
            continue
        is_aside = says("date", row[0].text) or listed("name").fullmatch(row[0].text)
        if not any(gap_down(ink, row[0].box) < 0 for ink in inks) and not is_aside:
            yield finding("gap", "unsigned", sheet, [head.cell, *row])


def dated(sheet: Sheet, signed: Finding) -> Finding:
    """A signature that must have a date: on its line or the next, and before another signer's label."""
    place = signed.region
    near = [
        cell
        for row in sheet.rows
        for cell in row
        if cell.box.right > place.left and middle(cell.box) > place.top and gap_down(place, cell.box) < 2 * cell.height
    ]
    others = [
        cell.box
        for cell in near
        if says("signer", cell.text) and not holds(place, cell.box) and cell.raw not in signed.text
    ]
    near = [
        cell for cell in near if not any(box.left <= cell.box.left and gap_down(box, cell.box) < 0 for box in others)
    ]
    end = min((box.left for box in others if box.left > place.right), default=sheet.reading.width)
    near = [cell for cell in near if cell.box.left < end]
    for cell in near:
        if cell.sure and any(dates_in(cell.raw)):
            return replace(signed, region=around([place, cell.box]), text=f"{signed.text} {cell.raw}")
    bands = [place, *(cell.box for cell in near if says("date", cell.text))]
    written = any(
        place.left < centre(ink.box) < end
        and not holds(place, ink.box)
        and any(gap_down(box, ink.box) < 0 for box in bands)
        for ink in sheet.marks("handwriting", "stamp")
    )
    if written or len(bands) == 1 or not all(cell.sure or holds(place, cell.box) for cell in near):
        return replace(signed, weight="hint", reason="date_doubt", region=around(bands))
    return replace(signed, weight="gap", reason="undated", region=around(bands))


def _is_for_signing(place: Place) -> bool:
    """A sentence is no place to sign, nor is "Approval date"; "Approved by / date" is."""
    is_date = says("date", place.label) and not re.search(r"[/&(、及和]|\band\b", place.label)
    return place.fit in ("exact", "qualified") and not is_date


def _reads_as_date(sheet: Sheet, ink: Mark) -> bool:
    read = " ".join(cell.text for cell in sheet.cells if holds(ink.box, cell.box) and sheet.is_inked(cell))
    figures = re.fullmatch(r"[\d\W年月日]+", read) and sum(map(str.isdigit, read)) > 3
    return ink.kind == "handwriting" and bool(figures)


def _inked(sheet: Sheet, owner: Anchor, ink: Mark, kind: str, *, certain: bool) -> Finding | None:
    if kind == "stamp" and ink.kind == "handwriting":
        return None
    right_kind = ink.kind == ("stamp" if kind == "stamp" else "handwriting")
    exact = owner.place is not None and owner.place.fit == "exact"
    if certain and right_kind and exact and ink.confidence >= SURE and owner.cell.sure:
        return finding("evidence", "stamped" if kind == "stamp" else "signed", sheet, [owner.cell], ink.box)
    return finding("hint", "ink_doubt", sheet, [owner.cell], ink.box)


def _stray_stamp(sheet: Sheet, ink: Mark, labels: Labels, owner: Anchor | None) -> Iterator[Finding]:
    own_words = [cell for cell in sheet.cells if holds(ink.box, cell.box) and cell.sure and labels.search(cell.text)]
    if ink.confidence >= SURE and (not labels.words or any(cell.box.left > ink.box.left for cell in own_words)):
        yield finding("evidence", "stamped", sheet, own_words, ink.box)
    elif not (labels.words and owner and _is_anothers_place(owner, ink)):
        yield finding("hint", "ink_doubt", sheet, [], ink.box)


def _is_anothers_place(owner: Anchor, ink: Mark) -> bool:
    """A stamp that only lies by someone's signature may still be the one."""
    return (
        owner.role == "signer" and gap_down(owner.box, ink.box) <= 10 and says("stamp", owner.cell.text.rstrip(" :)"))
    )


def _is_name_column(sheet: Sheet, label: Cell, typed: Cell) -> bool:
    """Whether a name is typed in a column of its own, and nothing was read in the one for the signature."""
    table = sheet.table_of(label.box)
    over = ([cell for cell in row if sheet.table_of(cell.box) is table] for row in sheet.rows[: label.row][::-1])
    header = next(filter(is_header, over), []) if table else sheet.header_over(label)
    signs = [head for head in header if says("signature", head.text)]
    if not signs or (own := column_of(typed.box, header)) in signs or not says("name", own.text):
        return False
    level = [cell for cell in sheet.cells if abs(middle(cell.box) - middle(label.box)) < 1.5 * label.height]
    level = [cell for cell in level if cell not in header and sheet.table_of(cell.box) is table]
    is_electronic = any(says("electronic", cell.text) for cell in sheet.cells)
    return not is_electronic and not any(column_of(cell.box, header) in signs for cell in level)


def _uninked(sheet: Sheet, anchor: Anchor, kind: str, *, anyone: bool) -> Finding:
    assert anchor.place
    place, cell = anchor.place, anchor.cell
    entered = [one for one in entries(place) if one.cell and one.cell.page == sheet.number and one.certain]
    written = [
        one.cell
        for one in entered
        if one.cell and not is_blank(re.sub(r"\([^()]*\)", "", one.text)) and not any(dates_in(one.raw))
    ]
    if kind == "stamp":
        hands = [ink.box for ink in sheet.marks("handwriting") if ink.confidence >= SURE]
        written = [one for one in written if not any(holds(box, one.box) for box in hands)]
    else:
        written = [one for one in written if not _is_name_column(sheet, cell, one)]
    line = Box(left=anchor.box.left, top=cell.box.top, right=anchor.box.right + 100, bottom=cell.box.bottom)
    if not all(one.sure for one in (cell, *written)):
        return finding("hint", "unknown", sheet, [cell, *written], line)
    if place.in_sentence and not place.has_colon and "_" not in cell.text and not written:
        return finding("miss", "mention", sheet, [cell])
    if written and kind == "signature":
        return finding("hint", "typed", sheet, [cell, *written[:1]])
    is_line = place.has_colon or "_" in cell.text or says(kind, place.label) or sheet.table_of(cell.box)
    weighs = is_line and place.fit == "exact" and kind == "signature" and not (anyone and is_header(sheet.row_of(cell)))
    return finding("gap" if weighs else "miss", "unsigned", sheet, [cell], line)

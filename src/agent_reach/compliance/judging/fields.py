"""A field that is filled in."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from agent_reach.compliance.judging.amounts import amounts_in, dimension, is_unit, unit_in
from agent_reach.compliance.judging.entries import Entry, Place, entries, is_repeated, writing_at
from agent_reach.compliance.judging.extracting import CODE, dates_in
from agent_reach.compliance.judging.findings import Finding, finding
from agent_reach.compliance.judging.lookalikes import heads_figure, may_be_label
from agent_reach.compliance.judging.wording import Labels, has_content, is_blank, listed, says


def form_named(labels: Labels) -> str | None:
    """The form of a value, where only its labels tell."""
    if any(listed("batch_label", r"{}\W*$").search(word) for word in labels.words):
        return "batch_number"
    return "date" if any(says("date_label", word) for word in labels.words) else None


def judge_field(place: Place, form: str | None) -> Iterator[Finding]:
    sheet, label = place.sheet, place.cell
    if place.fit == "foreign":
        return
    if place.fit in ("prose", "specified"):
        yield finding("miss", "mention" if place.fit == "prose" else "specified", sheet, [label])
        return
    numeric = form in ("temperature", "duration", "number")
    entered = [one for one in entries(place, numeric=numeric) if one.cell and one.cell.page == sheet.number]
    filled = [one for one in entered if not is_empty(one) and not says("specified", one.heading)]
    # What comes after another label is that label's.
    own = list(takewhile(lambda one: not may_be_label(place, one), filled))
    for entry in own:
        yield _filled(place, entry, form)
    if not filled:
        yield unfilled(place, entered)
    elif not own:
        yield _lookalike(place, filled[0], form)


def _lookalike(place: Place, entry: Entry, form: str | None) -> Finding:
    assert entry.cell
    if form and entry.cell.sure and not entry.raw.isupper() and heads_figure(place, entry.cell):
        return unfilled(place, [])
    found = _filled(place, entry, form)
    return replace(found, weight="hint", reason="qualified") if found.weight == "evidence" else found


def is_empty(entry: Entry) -> bool:
    text = entry.text.strip(" _")
    if entry.cell and not entry.cell.sure and text.strip("-./ "):
        return False
    # A printed hint or unit beside the blank is not what was entered.
    core = re.sub(r"\([^()]*\)|\[[^]\d]*]|<[^>\d]*>", "", text)
    if re.match(rf"\W*{CODE}", core) and says("elsewhere", text[len(core.split()[0]) :]):
        return False
    return is_blank(core) or is_unit(core)


def unfilled(place: Place, entered: list[Entry]) -> Finding:
    sheet, cells = place.sheet, [place.cell, *(one.cell for one in entered if one.cell)]
    if ink := writing_at(place):
        return finding("hint", "handwritten", sheet, cells, ink)
    if not place.cell.sure:
        return finding("hint", "unknown", sheet, cells)
    # A heading has no colon and no blank, and is not a field left empty.
    is_field = (
        place.has_colon or "_" in place.cell.text or len(sheet.row_of(place.cell)) > 1 or sheet.table_of(place.cell.box)
    )
    refers = any(says("elsewhere", one.text) for one in entered)
    weighs = is_field and place.fit == "exact" and not refers and not is_repeated(place)
    return finding("gap" if weighs else "miss", "mention" if refers else "empty", sheet, cells)


def _filled(place: Place, entry: Entry, form: str | None) -> Finding:
    assert entry.cell
    sheet, cells, value = place.sheet, [place.cell, entry.cell], entry.raw.strip(" _,;，；。")
    if not (place.cell.sure and entry.cell.sure):
        return finding("hint", "unknown", sheet, cells)
    if listed("specified", r"\W*{}").match(entry.text) and form and not says("measured", entry.text):
        return finding("miss", "specified", sheet, cells)
    is_wordy = not form and says("identifier", place.label) and not re.search(r"\d", entry.text)
    if listed("marking", r"\W*{}\W*").fullmatch(entry.text):
        return finding("hint", "misshapen", sheet, cells, value=value)
    if says("hedged", entry.text) and (form or says("identifier", place.label)):
        return finding("hint", "misshapen", sheet, cells, value=value)
    if is_wordy or not _has_form(entry, form, unit_in(place.label) or unit_in(entry.heading)):
        if place.in_sentence and not place.has_colon:
            return finding("miss", "mention", sheet, cells)
        if not entry.certain:
            return unfilled(place, [])
        return finding("hint", "misshapen", sheet, cells, value=value)
    told = place.in_sentence and not place.has_colon and not re.search(r"\d", entry.text)
    # Text far to the right of a blank may be the page's own.
    apart = place.has_colon and not form and entry.cell.box.left - place.cell.box.right > 200
    if place.fit == "qualified" or told or apart or not (entry.certain or form):
        return finding("hint", "qualified", sheet, cells)
    if form in ("temperature", "duration", "number") and (unit := unit_in(place.label)) and value[-1].isdigit():
        value = f"{value} {unit}"
    return finding("evidence", "filled", sheet, cells, value=value)


def _has_form(entry: Entry, form: str | None, unit: str) -> bool:
    if form is None:
        return not re.search("[□☐]", entry.text) or bool(re.search("[☑☒✓✔√■]", entry.text))
    if form == "batch_number":
        code = re.match(rf"[\W_]*(?:[a-z]{{1,4}} )?({CODE})", entry.text)
        if (
            not code
            or len(code[1]) < 3
            or (
                listed("label_end", r"\W*{}\.? ").match(entry.text)
                and not listed("batch_label", r"\W*(?:{}|no\b)").match(entry.text)
            )
            or re.search("__|xxx|^0+$", code[1])
            or listed("no_batch").match(entry.text.strip())
        ):
            return False
        is_measure = re.fullmatch(r"\d{1,3}(?:\.\d+)?[a-z]{0,3}", code[1]) and any(
            dimension(one.unit) for one in amounts_in(entry.text)[:1]
        )
        return not is_measure and not re.fullmatch(r"(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d", code[1])
    if form == "date":
        # Words before it may be the label of another date.
        return any(not has_content(entry.raw.partition(one.text)[0]) for one in dates_in(entry.raw))
    if form == "duration" and len(re.findall(r"\d:\d\d", entry.text)) > 1:
        return True
    return any(
        amount.shape in ("point", "range")
        and (form == "number" or dimension(amount.unit or unit) in (form, "age" if form == "duration" else form))
        for amount in amounts_in(entry.text)
    )

"""A value that a sentence gives with no label: "sterilized on 1 March 2025 at 121 °C for 30 min"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agent_reach.compliance.judging.amounts import amounts_in, dimension
from agent_reach.compliance.judging.entries import Place
from agent_reach.compliance.judging.extracting import dates_in
from agent_reach.compliance.judging.sheet import Cell, Sheet
from agent_reach.compliance.judging.wording import Labels, folded, listed, says, without
from agent_reach.language.text import HAN, has_han

_NOT_TOLD = ("specified", "hedged", "elsewhere", "foreign", "denied_before", "supposed_before", "intended")


def told(sheet: Sheet, labels: Labels, form: str | None) -> Iterator[Place]:
    """Each value of the form in a sentence about the label's subject, as a field of its own.

    The fit is `exact` where the sentence tells of nothing else, and gives one such value.
    """
    subjects = [subject for subject, _ in labels.parted()]
    if not subjects or form not in ("date", "temperature", "duration"):
        return
    stems = (re.escape(listed("derived", "(?<=....){}$").sub("", one)) for one in subjects)
    verb = re.compile("|".join(re.sub(r"i[sz]$", "i[sz]", one) + ("[a-z]*" * one.isascii()) for one in stems))
    for cell in (cell for row in sheet.rows for cell in row):
        if not verb.search(cell.text) or labels.search(cell.text) or sheet.is_in_chart(cell):
            continue
        for sentence in re.finditer(r"(?:[^。;.]|\.(?=\S))+", cell.text):
            text = sentence[0]
            if not verb.search(text) or says("specified", text) or not says("telling", text):
                continue
            values = _spans(cell.raw[sentence.start() : sentence.end()], form)
            plain = len(values) == 1 and _is_plain(text, verb)
            for start, end in values:
                yield _as_field(sheet, cell, sentence.start() + start, sentence.start() + end, plain=plain)


def _spans(raw: str, form: str) -> list[tuple[int, int]]:
    if form == "date":
        return [(raw.index(one.text), raw.index(one.text) + len(one.text)) for one in dates_in(raw)]
    return [(one.start, one.end) for one in amounts_in(folded(raw)) if dimension(one.unit) == form]


def _is_plain(text: str, verb: re.Pattern[str]) -> bool:
    """Whether nothing is left but the verb, its figures, and words that add nothing."""
    # Without a word for what is done, "在121℃下灭菌30分钟" is an instruction.
    is_past = says("done", text) and all(has_han(one) or one.endswith("ed") for one in verb.findall(text))
    if not is_past or any(says(key, text) for key in _NOT_TOLD):
        return False
    for one in reversed(amounts_in(text)):
        text = f"{text[: one.start]} {text[one.end :]}"
    for day in dates_in(text):
        text = text.replace(day.text, " ")
    left = without(re.sub(r"[a-z-]*\d[a-z\d:-]*", " ", verb.sub(" ", text)), "telling", "narrative")
    return not re.search(f"[a-z{HAN}]", left)


def _as_field(sheet: Sheet, cell: Cell, start: int, end: int, *, plain: bool) -> Place:
    value = replace(cell, text=cell.text[:end])
    return Place(sheet, value, start, start, "exact" if plain else "qualified")

"""A phrase that the record states: not one that it denies, supposes, offers as a choice or refers to."""

import re
from collections.abc import Iterator

from agent_reach.compliance.judging.findings import Finding, Weight, finding
from agent_reach.compliance.judging.sheet import Cell, Sheet
from agent_reach.compliance.judging.wording import Labels, is_blank, is_label, listed, says
from agent_reach.language.text import has_han
from agent_reach.pages.boxes import gap_across, gap_down

_STOP = re.compile(r"[。;!]|\.\s")
_OPEN_BOX, _TICK = "□☐○口", "☑☒✓✔√■●"


def judge_text(sheet: Sheet, labels: Labels) -> Iterator[Finding]:
    if not labels.search(" ".join(cell.text for cell in sheet.cells)):
        return
    for row in sheet.rows:
        for cell in row:
            below = sheet.under(cell)
            text = cell.text + (_joint(cell) + below.text if below else "")
            for found in labels.all_in(text):
                if found.start() >= len(cell.text):
                    break
                wraps = below is not None and found.end() > len(cell.text)
                cells = [cell, below] if below and wraps else [cell]
                before = _STOP.split((_lead_in(sheet, cell) + text[: found.start()])[-120:])[-1]
                after = _STOP.split((text if wraps else cell.text)[found.end() :][:120])[0]
                weight, reason = _weigh(sheet, cells[-1], before, after)
                if not all(one.sure for one in cells):
                    weight, reason = "doubt" if weight == "gap" else "hint", "unknown"
                yield finding(weight, reason, sheet, cells)


def _joint(cell: Cell) -> str:
    return "" if has_han(cell.text[-1]) else " "


def _lead_in(sheet: Sheet, cell: Cell) -> str:
    """A "not" may end the line above, and a tick box may be a line of its own."""
    left = sheet.row_of(cell)[: cell.column][-1:]
    if left and len(left[0].text) == 1 and gap_across(left[0].box, cell.box) < 2 * cell.height:
        return left[0].text + " "
    above = sheet.rows[cell.row - 1] if cell.row else []
    if len(above) == 1 and not left and len(above[0].text) > 20 and gap_down(above[0].box, cell.box) < cell.height:
        return above[0].text + _joint(above[0]) if ":" not in above[0].text[-20:] else ""
    return ""


def _weigh(sheet: Sheet, cell: Cell, before: str, after: str) -> tuple[Weight, str]:
    beside = sheet.right_of(cell)[:1] if not after.strip(" :?") else []
    answer = after + "".join(f" {one.text}" for one in beside if not is_label(one.text) or one.text == "no")
    denial = listed("denied_before", "{}$").search(before)
    box = before[: denial.start() if denial else None].rstrip()[-1:]
    row = "".join(one.text for one in sheet.row_of(cell))
    if re.match(r"\s*(?:\[\s?]|\(\s?\))", after):
        return "hint", "choice"
    if len(re.findall(f"[{_OPEN_BOX}{_TICK}]", row)) > 1 and row[-1] in _OPEN_BOX + _TICK:
        box = after.lstrip()[:1]  # Each box follows its word.
    if (box and box in _OPEN_BOX) or re.search(r"\[\s?]\s*$", before):
        # A tick by hand is not in the text.
        return ("miss", "denied") if any(letter in _TICK for letter in row) else ("hint", "choice")
    if listed("supposed_before", "{}$").search(before) or listed("supposed_after").match(answer):
        return "miss", "mention"
    if denial or listed("denied_after").match(answer):
        counts = re.match(r"\D{0,12}:\s*0(?![\d.])", answer) or _counts_none(sheet, cell)
        return "miss" if counts else "gap", "denied"
    if says("elsewhere", answer.split(",")[0]) or listed("elsewhere", r"{}[^,:]{0,20}$").search(before):
        return "miss", "mention"
    if re.match(rf"\s*:?\s*[{_OPEN_BOX}]", answer) and not (box and box in _TICK):
        return "hint", "choice"
    if after.lstrip().startswith((":", "_")) and is_blank(answer) and ("_" in answer or not sheet.under(cell)):
        return "miss", "empty"
    return ("hint", "qualified") if listed("partly", "{}$").search(before) else ("evidence", "text")


def _counts_none(sheet: Sheet, cell: Cell) -> bool:
    """As in "Not released | 0"."""
    return [one.text for one in sheet.right_of(cell)[:1]] == ["0"]

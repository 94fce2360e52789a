"""The report of one check: a summary, then each clause with its evidence."""

from collections import Counter
from itertools import groupby

from agent_reach.compliance.report import parts
from agent_reach.compliance.report.evidence import Crop, Picture, crops
from agent_reach.compliance.report.lettering import FontFile
from agent_reach.compliance.report.parts import LABEL_WIDTH, fact, moment, verdict_cell
from agent_reach.compliance.report.sheet import GREY, WIDTH, Cell, Sheet, Strip
from agent_reach.contracts.compliance import Check, CheckResult, Requirement
from agent_reach.language.words import words

_COLUMNS = {"number": 34.0, "clause": 92.0, "requirement": 161.0, "verdict": 92.0, "page": 38.0, "settled_by": 78.0}


def write_report(check: Check, picture: Picture, font: FontFile = None) -> bytes:
    """`picture(n)` is upright page n with its `info["dpi"]`, or raises ValueError where that cannot be drawn."""
    language, results = check.regulation.language, _results(check)
    title = words(language, "report")["title"]
    named = f"{title} · {check.record_name}"
    evidence = crops(results, picture, WIDTH - LABEL_WIDTH - 5)
    with Sheet.open(language, font, named, named) as sheet:
        counts = sheet.words["counts"].format_map(Counter(result.status for result in results))
        parts.opening(sheet, title, check.verdict, counts)
        _facts(sheet, check)
        parts.disclaimer(sheet)
        parts.table(sheet, "verdicts", _COLUMNS, (_line(sheet, *one) for one in enumerate(results)))
        sheet.space(14)
        before, requirements = parts.heading(sheet, "clauses"), enumerate(check.regulation.requirements)
        for (clause_id, text), group in groupby(requirements, lambda one: (one[1].clause_id, one[1].clause_text)):
            clause = list(group)
            before += [sheet.target(f"clause{clause[0][0]}", clause_id)]
            before += sheet.row([Cell(clause_id, 11, bold=True)], gap=3, shaded=True)
            before += sheet.row([Cell(text)], gap=3, shaded=True) if text.strip() else []
            for position, requirement in clause:
                sheet.place(before + _finding(sheet, position, requirement, results[position], evidence.get(position)))
                before = [Strip(4), sheet.rule()]
            before = []
            sheet.space(14)
        return sheet.finish()


def _results(check: Check) -> list[CheckResult]:
    """One for each requirement, even of a check that has not ended."""
    reason = words(check.regulation.language, "report")["not_checked"]
    return check.results + [
        CheckResult(clause_id=one.clause_id, required_element=one.required_element, status="review", reason=reason)
        for one in check.regulation.requirements[len(check.results) :]
    ]


def _facts(sheet: Sheet, check: Check) -> None:
    pages, said = check.pages, sheet.words
    counts = said["pages"].format(total=pages.total, ocr=pages.by_ocr, blank=pages.blank, bad=len(pages.unreadable))
    sheet.place(
        [
            *fact(sheet, "record", check.record_name),
            *fact(sheet, "digest", check.record, 8),
            *parts.regulation_facts(sheet, check.regulation),
            *fact(sheet, "read_by", said["read_by"][check.regulation.read_by]),
            *fact(sheet, "pages", counts),
            *fact(sheet, "unreadable", said["comma"].join(_ranges(pages.unreadable))),
            *fact(sheet, "time", moment(check.created_at)),
            *fact(sheet, "asked_by", check.user_id or ""),
            *fact(sheet, "check_id", check.check_id, 8),
        ]
    )


def _ranges(numbers: list[int]) -> list[str]:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda n: n[1] - n[0]))
    return [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]


def _line(sheet: Sheet, position: int, result: CheckResult) -> list[Strip]:
    cells = [
        *(Cell(str(position + 1), colour=GREY), Cell(result.clause_id), Cell(result.required_element)),
        *(verdict_cell(sheet, result.status), Cell(str(result.evidence_page or "")), Cell(result.decided_by or "")),
    ]
    return [sheet.link(f"result{position}"), *sheet.row(cells, list(_COLUMNS.values()), gap=3)]


def _finding(
    sheet: Sheet, position: int, requirement: Requirement, result: CheckResult, crop: Crop | None
) -> list[Strip]:
    said = sheet.words
    name = Cell(f"#{position + 1}  {result.required_element}", 10, bold=True)
    values = (f"{said['value'][one.kind]} {one.value} {one.unit}".strip() for one in result.values)
    strips = [
        sheet.target(f"result{position}"),
        *sheet.row([name, verdict_cell(sheet, result.status, 10)], (WIDTH - 105, 105), gap=5),
        *fact(sheet, "rule", _rule(sheet, requirement)),
        *fact(sheet, "referred" if result.decided_by else "reason", result.reason),
        *fact(sheet, "error", result.error_message),
        *fact(sheet, "settled_by", result.decided_by or ""),
        *fact(sheet, "settled_at", moment(result.decided_at) if result.decided_at else ""),
        *fact(sheet, "comment", result.comment),
        *fact(sheet, "text", result.text),
        *fact(sheet, "values", said["semicolon"].join(values)),
    ]
    if result.evidence_page:
        shown = "undrawn" if crop is None else "whole" if crop.is_whole_page else "outlined"
        strips += fact(sheet, "evidence", said["evidence"][shown].format(page=result.evidence_page))
    return [*strips, sheet.picture(crop, LABEL_WIDTH)] if crop else strips


def _rule(sheet: Sheet, requirement: Requirement) -> str:
    said, rule = sheet.words["rule"], requirement.rule
    limits = [one.shown for one in rule.limits]
    text = said["needs_review" if rule.needs_review else "limits" if limits else "exists"]
    text = text.format(limits=said["and"].join(limits))
    return str(said["on_page"].format(rule=text, page=rule.page) if rule.page else text)

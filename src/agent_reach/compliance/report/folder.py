"""One table for a folder of records."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from agent_reach.compliance.report import parts
from agent_reach.compliance.report.lettering import FontFile
from agent_reach.compliance.report.sheet import GREY, Cell, Sheet, Strip
from agent_reach.contracts.compliance import Check, Verdict
from agent_reach.contracts.model import Language
from agent_reach.language.words import words

_COLUMNS = {"record": 215.0, "verdict": 92.0, "pages": 44.0, "passed": 48.0, "failed": 48.0, "open": 48.0}


def write_summary(
    checks: Sequence[Check],
    font: FontFile = None,
    *,
    refused: Mapping[str, str] | None = None,
    language: Language | None = None,
) -> bytes:
    """`refused` says why, by file name. The language is by default that of the first check, or else English."""
    refused = refused or {}
    language = language or (checks[0].regulation.language if checks else "en")
    title = words(language, "report")["folder_title"]
    counts: Counter[str] = Counter(check.verdict for check in checks)
    counts["refused"] = len(refused)
    is_clean = bool(checks) and not refused and not counts["review"]
    verdict: Verdict = "fail" if counts["fail"] else "pass" if is_clean else "review"
    with Sheet.open(language, font, title, title) as sheet:
        parts.opening(sheet, title, verdict, sheet.words["folder_counts"].format_map(counts))
        for regulation in {(one.regulation.name, one.regulation.version): one.regulation for one in checks}.values():
            sheet.place(parts.regulation_facts(sheet, regulation))
        times = [parts.moment(check.created_at) for check in checks]
        sheet.place(parts.fact(sheet, "time", " ~ ".join(sorted({min(times), max(times)})) if times else ""))
        parts.disclaimer(sheet)
        rows = chain((_checked(sheet, one) for one in checks), (_refused(sheet, *one) for one in refused.items()))
        parts.table(sheet, "records", _COLUMNS, rows)
        return sheet.finish()


def _checked(sheet: Sheet, check: Check) -> list[Strip]:
    passed = sum(result.status == "pass" for result in check.results)
    failed = [result.clause_id for result in check.results if result.status == "fail"]
    numbers = (check.pages.total, passed, len(failed), len(check.regulation.requirements) - passed - len(failed))
    cells = [Cell(check.record_name), parts.verdict_cell(sheet, check.verdict), *(Cell(str(n)) for n in numbers)]
    clauses = sheet.words["comma"].join(dict.fromkeys(failed))
    notes = [sheet.words["failed_clauses"].format(clauses=clauses)] if failed else []
    return _entry(sheet, cells, [*notes, f"SHA-256 {check.record}"])


def _refused(sheet: Sheet, name: str, why: str) -> list[Strip]:
    verdict = Cell(sheet.words["verdict"]["refused"], bold=True, verdict="error")
    return _entry(sheet, [Cell(name), verdict, *[Cell("")] * 4], [why])


def _entry(sheet: Sheet, cells: list[Cell], notes: list[str]) -> list[Strip]:
    below = sheet.row([Cell("\n".join(notes), 7.5, GREY)], gap=0)
    return [Strip(2), *sheet.row(cells, list(_COLUMNS.values())), *below, Strip(4)]

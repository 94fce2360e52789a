"""What the report of a record and that of a folder both have."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from agent_reach.compliance.report.sheet import GREY, WIDTH, Cell, Sheet, Strip
from agent_reach.contracts.compliance import Regulation, Verdict

LABEL_WIDTH = 92.0


def opening(sheet: Sheet, title: str, verdict: Verdict, counts: str) -> None:
    sheet.place(sheet.row([Cell(title, 19, bold=True)]))
    sheet.space(8)
    overall = Cell(sheet.words["overall"][verdict], 14, bold=True, verdict=verdict)
    sheet.place([*sheet.row([overall], gap=5, shaded=True), *sheet.row([Cell(counts, 10)], gap=4, shaded=True)])
    sheet.space(8)


def fact(sheet: Sheet, key: str, text: str, size: float = 9) -> list[Strip]:
    """Nothing where there is no text."""
    cells = [Cell(sheet.words["label"][key], 8.5, GREY), Cell(text, size)]
    return sheet.row(cells, (LABEL_WIDTH, WIDTH - LABEL_WIDTH)) if text.strip() else []


def regulation_facts(sheet: Sheet, regulation: Regulation) -> list[Strip]:
    name = sheet.words["versioned"].format(name=regulation.name, version=regulation.version)
    return [
        *fact(sheet, "regulation", name if regulation.version else regulation.name),
        *fact(sheet, "digest", regulation.digest, 8),
    ]


def disclaimer(sheet: Sheet) -> None:
    sheet.space(6)
    sheet.place([sheet.rule(), *sheet.row([Cell(sheet.words["disclaimer"])], gap=5), sheet.rule()])
    sheet.space(14)


def heading(sheet: Sheet, key: str) -> list[Strip]:
    return sheet.row([Cell(sheet.words["heading"][key], 13, bold=True)], gap=4)


def table(sheet: Sheet, title: str, columns: dict[str, float], rows: Iterable[Sequence[Strip]]) -> None:
    labels = [Cell(sheet.words["label"][key], 8.5, GREY) for key in columns]
    header = sheet.row(labels, list(columns.values()), gap=3, shaded=True)
    for index, row in enumerate(rows):
        if index:
            sheet.place([*row, sheet.rule()], header)
        else:
            sheet.place([*heading(sheet, title), *header, *row, sheet.rule()])


def verdict_cell(sheet: Sheet, verdict: Verdict, size: float = 9) -> Cell:
    return Cell(sheet.words["verdict"][verdict], size, bold=True, verdict=verdict)


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if time.tzinfo else f"{time:%Y-%m-%d %H:%M:%S}"

"""The findings, laid out for reading."""

from agent_reach.answers.layout import aligned
from drills.checklist.row import Proof

_DETAIL_CHARS = 110


def table(findings, *, without_guards):
    """`findings` are by row."""
    cells = [("measured", "must be", "", "", "")]
    cells += [_cells(figure) for finding in findings.values() for figure in finding.figures]
    laid_out = iter(aligned(cells))
    lines = [f"    {next(laid_out)}"]
    for row, finding in findings.items():
        lines += ["", f"{row.number:2}  {row.fault}: {verdict(finding, without_guards)} ({finding.seconds:.0f} s)"]
        lines += [f"    {next(laid_out)}" for _ in finding.figures]
        lines += [f"    it crashed: {finding.crash}"] if finding.crash else []
    return "\n".join(lines)


def verdict(finding, without_guards):
    if not without_guards:
        return "holds" if finding.holds else "MISSED"
    return "misses without its guard" if finding.misses_rightly else "NOT SHOWN TO MISS"


def _cells(figure):
    _, value, bounds, met, detail = figure.row()
    bounds = f"= {figure.most}" if bounds and figure.least == figure.most else bounds
    name = f"proof: {figure.name}" if isinstance(figure, Proof) else figure.name
    return value, bounds, met, name, detail if len(detail) <= _DETAIL_CHARS else f"{detail[:_DETAIL_CHARS]}…"

"""The memory that a long scan needs, and whether its time grows in step with its pages."""

from benchmarks.figure import Figure
from benchmarks.records.command import check
from benchmarks.records.dossier import LOG_CLAUSES, regulation, scanned_log


def measure(few=20, many=200):
    runs = {pages: check(scanned_log(pages), regulation(LOG_CLAUSES)) for pages in (1, few, many)}
    # Start-up is taken off, or it would flatter the longer scan.
    each = {pages: (runs[pages].seconds - runs[1].seconds) / (pages - 1) for pages in (few, many)}
    detail = f"{few} pages: {runs[few].peak_bytes / 1e9:.2f} GB"
    yield Figure(f"peak memory for {many} scanned pages, GB", runs[many].peak_bytes / 1e9, most=2, detail=detail)
    yield Figure(f"{many} pages of two lines each, s", runs[many].seconds)
    detail = f"{each[many]:.2f} s beside {each[few]:.2f} s, without start-up"
    yield Figure(f"time a page, to that at {few} pages", each[many] / each[few], least=0, most=1.25, detail=detail)
    yield Figure("results that did not pass", sum(s != "pass" for run in runs.values() for s in run.statuses), most=0)

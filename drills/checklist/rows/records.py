"""Rows 2 and 8: records that cannot be read, and one that is long."""

from dataclasses import replace

from drills.checklist.row import Guarded, Promise, Proof, exactly
from drills.checklist.stage import reach_command

_UNGUARDED_PAGES = 16
"""With no guard each page takes hundreds of megabytes, and all 200 would exhaust the machine."""


def blurred(stage):
    from benchmarks.records.generator import orders

    server, count = stage.serve(routes=False), stage.options.records
    ordered = [one for seed in range(1, count // 10 + 2) for one in orders("unreadable", seed)][:count]
    records = [replace(one, condition="heavy_blur").make() for one in ordered]
    sharp = replace(ordered[0], condition="scanned").make()
    yield exactly(Proof, "different PDFs with no text layer", len({r.pdf for r in records if not _text(r.pdf)}), count)
    edges = max(_edge(record.pdf) for record in records) / _edge(sharp.pdf)
    yield Proof("their sharpest edge, to a plain scan's", edges, most=0.25)
    control = server.check("sharp", sharp.pdf, sharp.regulation)
    passed = sum(result["status"] == "pass" for result in control["results"])
    yield Proof("clauses that pass on that plain scan", passed, least=len(control["results"]) // 2 + 1)

    checks = [server.check(f"blurred-{n}", record.pdf, record.regulation) for n, record in enumerate(records)]
    yield exactly(Proof, "checks that ended", sum(check["status"] == "done" for check in checks), count)
    waiting = {item["run_id"] for item in server.get("inbox", limit=200)["items"] if item["kind"] == "review"}
    yield exactly(Guarded, "records in the review queue", sum(one["review_run_id"] in waiting for one in checks), count)
    clauses = sum(len(check["results"]) for check in checks)
    decided = clauses - sum(len(check["open_reviews"]) for check in checks)
    yield exactly(Guarded, "clauses decided with no person", decided, 0, f"of {clauses}")


def long(stage):
    import pypdfium2

    from benchmarks.records.command import check
    from benchmarks.records.dossier import LOG_CLAUSES, regulation, scanned_log

    pages = min(stage.options.pages, _UNGUARDED_PAGES) if stage.alterations else stage.options.pages
    pdf = scanned_log(pages)
    scans = 0 if _text(pdf) else len(pypdfium2.PdfDocument(pdf))
    yield exactly(Proof, "pages, none with a text layer", scans, pages, f"{len(pdf) / 1e6:.0f} MB")
    run = check(pdf, regulation(LOG_CLAUSES), reach_command(stage.alterations))
    yield exactly(Proof, "clauses met on the last page", run.statuses.count("pass"), len(LOG_CLAUSES))
    yield Guarded("peak memory of `reach check`, GB", run.peak_bytes / 1e9, most=2)
    yield Promise("its time, with the report, s", run.seconds)


def _text(pdf):
    import pypdfium2

    with pypdfium2.PdfDocument(pdf) as document:
        return "".join(page.get_textpage().get_text_range() for page in document).strip()


def _edge(pdf):
    """The steepest step between two pixels of its first page, less the outliers that grain makes."""
    import numpy as np

    from benchmarks.records.scanning import pictures

    pixels = np.asarray(next(pictures(pdf, 100)).convert("L"), np.float32)
    return float(np.percentile(np.abs(np.diff(pixels)), 99.9))

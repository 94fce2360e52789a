"""What `reach check` costs beyond the OCR that it cannot avoid."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figure import Figure
from benchmarks.records.command import check
from benchmarks.records.dossier import CLAUSES, SCANNED, UNMET_CLAUSE, dossier, regulation

BARE = """
import sys, time
start = time.perf_counter()
from rapidocr import RapidOCR
engine = RapidOCR(params={"Global.log_level": "error"})
loaded = time.perf_counter()
assert all([engine(path, use_cls=False).txts for path in sys.argv[1:]])
print(loaded - start, time.perf_counter() - loaded)
"""


def bare_ocr(jpegs):
    """The seconds to load the models, and to read the pictures, in a new process."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(len(jpegs))]
        for path, jpeg in zip(paths, jpegs, strict=True):
            path.write_bytes(jpeg)
        printed = subprocess.run([sys.executable, "-c", BARE, *paths], stdout=subprocess.PIPE, check=True).stdout
    return tuple(map(float, printed.split()[-2:]))


def measure(scanned=SCANNED):
    record, jpegs = dossier(scanned=scanned)
    # Only clauses that its one page meets, so that start-up holds no second look.
    short = dossier([1], ())[0], regulation(CLAUSES[:3])
    start_up = min(check(*short).seconds for _ in range(2))
    loading, reading = bare_ocr(jpegs)
    floor, met = start_up + loading + reading, check(record, regulation(CLAUSES))
    yield Figure(f"20 pages, {len(jpegs)} scanned, {len(CLAUSES)} clauses, s", met.seconds)
    yield Figure("  results that did not pass", sum(status != "pass" for status in met.statuses), most=0)
    yield Figure("  bare OCR of the scanned pages, s", reading)
    detail = f"one digital page {start_up:.1f} s, loading the OCR models {loading:.1f} s"
    yield Figure("  start-up, s", start_up + loading, detail=detail)
    yield Figure("  to bare OCR plus start-up", met.seconds / floor, most=1.3)
    unmet = check(record, regulation([*CLAUSES[:-1], UNMET_CLAUSE]))
    detail = f"{unmet.seconds / floor:.2f} times; its verdict is {unmet.statuses[-1]}"
    yield Figure("with a missing element, and so a second look, s", unmet.seconds, detail=detail)

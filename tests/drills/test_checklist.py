"""The checklist's runner, with its cheapest real row, and with rows that go wrong in each way."""

import os
import re
from dataclasses import replace

import pytest

from drills.checklist.__main__ import main
from drills.checklist.row import Finding, Guarded, Promise, Proof, exactly
from drills.checklist.rows import ROWS

REAL = ROWS[9]


def test_a_row_that_crashes_is_a_miss_and_the_others_still_run(capsys):
    raising = replace(REAL, number=1, fault="it raises", measure=len, is_ocr=True)
    dying = replace(REAL, number=2, fault="it dies", measure=Dying(), is_ocr=True)
    assert main([], [raising, dying, REAL]) == 1
    table = capsys.readouterr().out
    assert re.search(r" 1  it raises: MISSED .*\n +it crashed: TypeError", table)
    assert re.search(r" 2  it dies: MISSED .*\n +it crashed: its process died", table)
    assert f"10  {REAL.fault}: holds" in table
    assert re.search(r"^ +0 += 0 +met +nodes admitted$", table, re.MULTILINE)
    assert "1 of 3 rows hold" in table


class Dying:
    """Unpickling it, in the row's process, ends that."""

    def __reduce__(self):
        return os._exit, (1,)


@pytest.mark.parametrize(
    ("proof", "guarded", "other", "crash", "holds", "misses_rightly"),
    [
        ([1], [1, 1], 1, "", True, False),
        ([1], [1, 1], 0, "", False, False),
        ([1], [0, 0], 1, "", False, True),
        ([1], [0, 1], 1, "", False, False),
        ([1], [0, 0], 1, "it raised", False, False),
        ([0], [0, 0], 1, "", False, False),
        ([0], [1, 1], 1, "", False, False),
        ([], [1, 1], 1, "", False, False),
        ([1], [], 1, "", False, False),
    ],
)
def test_no_verdict_counts_unless_the_fault_happened(proof, guarded, other, crash, holds, misses_rightly):
    given = {Proof: proof, Guarded: guarded, Promise: [other]}
    finding = Finding([exactly(kind, "", value, 1) for kind, values in given.items() for value in values], crash)
    assert (finding.holds, finding.misses_rightly) == (holds, misses_rightly)

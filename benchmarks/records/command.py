"""Runs `reach check` as a user would, in a data folder of its own."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.usage import peak_bytes


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    statuses: list


def check(pdf, regulation, reach=None):
    """The time includes writing the report. `reach` is a command in place of the installed one."""
    command = [
        *(reach or [Path(sys.executable).with_name("reach")]),
        "check",
        "record.pdf",
        "--regulation",
        "rules.txt",
    ]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "record.pdf").write_bytes(pdf)
        (folder / "rules.txt").write_text(regulation, encoding="utf-8")
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, "--report", "report.pdf", "--json"],
            cwd=folder,
            env={**os.environ, "XDG_DATA_HOME": str(folder / "data")},
            stdout=subprocess.PIPE,
        ) as process:
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - start
        if not (folder / "report.pdf").exists() or not (folder / "data").exists():
            raise RuntimeError(f"`reach check` exited {process.returncode} with no report, or kept its data elsewhere")
    return Run(seconds, peak_bytes(usage), [result["status"] for result in json.loads(printed)["results"]])

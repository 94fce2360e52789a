"""The short form of `make drill`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest


def test_a_killed_server_and_doubled_messages_break_no_promise():
    command = [sys.executable, "-m", "drills.fire", "--requests", "120", "--faults", "kill-server", "duplicate"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    if "is not installed" in done.stderr:
        pytest.skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stdout + done.stderr
    counts = {name: int(count) for name, count in re.findall(r"^([a-z ]+?) +(\d+)", done.stdout, re.MULTILINE)}
    assert counts["requests"] >= 120
    assert counts["touched by no fault"] >= 40
    assert 0 < counts["unknown outcomes"] <= counts["interrupted writes"]
    assert counts["idempotent writes that came again"] > 0

"""The short form of `make crash`."""

import re
import subprocess
import sys
from pathlib import Path


def drill(*arguments):
    command = [sys.executable, "-m", "drills.crash", *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    return done, {name: int(count) for name, count in re.findall(r"^(\D+?) +(\d+)", done.stdout, re.MULTILINE)}


def test_killed_runs_finish_and_no_effect_is_doubled():
    done, counts = drill("--runs", "25")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (counts["runs"], counts["kills"] >= 3) == (25, True)


def test_the_drill_fails_when_intents_are_not_recorded():
    """Whether a kill falls between a write and its record is chance, so it may take another seed."""
    for seed in "1234":
        done, counts = drill("--runs", "40", "--seed", seed, "--without-intents")
        if counts["effects doubled"]:
            break
    assert (done.returncode, counts["effects doubled"] > 0) == (1, True)

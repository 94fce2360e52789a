"""`make cluster`, used as its own words say."""

import re
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil
import pytest


def test_one_server_shows_a_run_of_the_other_and_sigterm_leaves_nothing_behind():
    command, lines = [sys.executable, "-m", "drills.cluster"], []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as process:
        try:
            for line in process.stdout:
                lines.append(line)
                if "Ctrl-C" in line:
                    break
            if "is not installed" in (printed := "".join(lines)):
                pytest.skip(lines[-1])
            assert "Ctrl-C" in printed
            children = psutil.Process(process.pid).children(recursive=True)
            first, second = re.findall(r"curl (\S+)", printed)
            headers = {"Authorization": f"Bearer {re.search(r'TOKEN=(.+)', printed)[1]}"}
            with httpx2.Client(headers=headers, timeout=60, trust_env=False) as http:
                run = http.post(
                    first, content=re.search(r"--json '(.+)'", printed)[1], headers={"Content-Type": "application/json"}
                ).json()
                listed = http.get(second).json()["items"]
            assert (first != second, run["status"], [one["run_id"] for one in listed]) == (
                True,
                "done",
                [run["run_id"]],
            )
        finally:
            process.terminate()
    assert (process.returncode, psutil.wait_procs(children, timeout=30)[1]) == (0, [])
    logs = re.findall(r"(\S+)/log$", printed, re.MULTILINE)
    assert [Path(folder).exists() for folder in logs] == [False] * 6

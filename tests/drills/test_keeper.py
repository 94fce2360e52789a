import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
KEEPER = [sys.executable, "-m", "drills.servers.keeper"]
SERVING = """
import time

def test_waits(redis_server):
    print("serving", redis_server.process.pid, redis_server.home, flush=True)
    time.sleep(600)
"""


def kept(script):
    return subprocess.run([*KEEPER, "sh", "-c", script], cwd=ROOT, capture_output=True, text=True, timeout=120)


def test_a_daemon_that_outlives_the_run_fails_it_and_is_named_and_killed():
    done = kept("env -i setsid sleep 601 >/dev/null 2>&1 & echo $!")
    assert done.returncode == 1
    assert f"{int(done.stdout)} sleep 601" in done.stderr
    assert not psutil.pid_exists(int(done.stdout))


@pytest.mark.parametrize(("script", "code"), [("sleep 0 & wait", 0), ("exit 5", 5), ("kill -9 $$", 137)])
def test_a_run_that_leaves_nothing_ends_as_its_command_did(script, code):
    done = kept(script)
    assert (done.returncode, done.stderr) == (code, "")


@pytest.mark.usefixtures("redis_server")  # skips where Redis is not installed
def test_a_terminated_run_stops_its_servers_itself(tmp_path):
    (tmp_path / "test_serving.py").write_text(SERVING)
    command = [*KEEPER, sys.executable, "-m", "pytest", "-qs", "-p", "tests.conftest", tmp_path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        _, number, home = next(line for line in run.stdout if "serving" in line).split()
        run.send_signal(signal.SIGTERM)
        _, complaints = run.communicate(timeout=120)
    assert run.returncode == pytest.ExitCode.INTERRUPTED
    assert "outlived" not in complaints
    assert not psutil.pid_exists(int(number))
    assert not Path(home).exists()

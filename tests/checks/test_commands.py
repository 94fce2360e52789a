import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from uuid import uuid4

import pypdfium2
import pytest

from drills.servers.ours import ReachNode
from tests.checks.papers import GOOD, MANUAL, REQUIREMENTS, record, rules
from tests.command import reach

COLD = [GOOD[0], "Sterilization temperature: 118.0 °C"]
REACH = [sys.executable, "-m", "agent_reach"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))


def process(*words):
    return subprocess.run([*REACH, *words], capture_output=True, text=True)


def text_of(path):
    with pypdfium2.PdfDocument(path) as document:
        return "".join(page.get_textpage().get_text_bounded() for page in document)


def test_the_exit_code_tells_a_review_a_pass_and_a_fail_apart(tmp_path):
    record(tmp_path / "good.pdf", GOOD)
    record(tmp_path / "cold.pdf", COLD)
    rules(tmp_path / "sop.json", MANUAL)
    waiting = reach("check", "good.pdf", "--regulation", "sop.json")
    assert waiting.returncode == 3, waiting.stderr
    run = waiting.stdout.split("reach review ")[1].split()[0]
    assert reach("review", run, "3", "--pass", "--user", "qa-lin", "--report", "out.pdf").returncode == 0
    assert "qa-lin" in text_of(tmp_path / "out.pdf")

    failed = process("check", "cold.pdf", "--regulation", "sop@1", "--json")
    (name, results), *rest = json.loads(failed.stdout).items()
    assert (failed.returncode, failed.stderr, name, rest) == (1, "", "results", [])
    assert [(one["clause_id"], one["status"], one["evidence_page"]) for one in results[:2]] == [
        ("1.1", "pass", 1),
        ("1.2", "fail", 1),
    ]


def test_a_folder_gives_one_table_in_which_a_bad_file_stops_no_other(tmp_path):
    (folder := tmp_path / "records").mkdir()
    record(folder / "good.PDF", GOOD)
    (folder / "empty.pdf").touch()
    rules(tmp_path / "sop.json")
    done = reach("check", "records", "--regulation", "sop.json", "--report", "all.pdf")
    assert done.returncode == 3, done.stderr
    assert [line.split()[:2] for line in done.stdout.splitlines()[1:]] == [
        ["empty.pdf", "refused"],
        ["good.PDF", "pass"],
    ]
    assert all(name in text_of(tmp_path / "all.pdf") for name in ("empty.pdf", "good.PDF"))
    assert "LOT-20417" in text_of(tmp_path / "all-reports/good.PDF")


@pytest.mark.parametrize("given", ["a.pdf", "."])
def test_the_report_never_overwrites_the_record(tmp_path, given):
    before = record(tmp_path / "a.pdf", GOOD).read_bytes()
    done = reach("check", given, "--regulation", rules(tmp_path / "sop.json"), "--report", "./a.pdf")
    assert (done.returncode, (tmp_path / "a.pdf").read_bytes()) == (2, before)


def test_a_killed_check_is_resumed_with_the_pages_that_it_had_read(tmp_path):
    record(tmp_path / "long.pdf", *[[]] * 29, GOOD)
    command = ["check", "long.pdf", "--regulation", rules(tmp_path / "sop.json"), "--json"]

    def query(statement):
        path = tmp_path / "home/agent-reach/checks/reach.db"
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
            return connection.execute(statement).fetchone()[0]
        return 0

    with subprocess.Popen([*REACH, *command], stdout=subprocess.DEVNULL) as first:
        while query("SELECT count(*) FROM readings") < 5:
            assert first.poll() is None
            time.sleep(0.01)
        first.kill()
    left = 30 - query("SELECT count(*) FROM readings")
    assert process(*command).returncode == 0
    since = "seq > (SELECT seq FROM events WHERE kind = 'recovered')"
    assert 0 < left == query(f"SELECT count(*) FROM events WHERE kind = 'call' AND data LIKE '%read_page%' AND {since}")
    assert query("SELECT count(*) FROM checks") == 1


def test_by_settings_alone_checkers_run_as_replicas_behind_rabbitmq(tmp_path, rabbitmq_server):
    prefix, url = uuid4().hex, rabbitmq_server.url
    (tmp_path / "config").mkdir()
    settings = {"compliance": {"checkers": "broker"}, "server": {"broker": {"url": url, "prefix": prefix}}}
    (tmp_path / "config/settings.json").write_text(json.dumps(settings))
    record(tmp_path / "a.pdf", [], COLD)
    rules(tmp_path / "sop.json", *(REQUIREMENTS[0] | {"clause_id": f"3.{n}"} for n in range(20)))
    (empty := tmp_path / "node").mkdir()
    token = reach("token", "issue", "checker", "--role", "node").stdout.strip()
    options = "agent_reach.compliance.checker:agent", "--url", url, "--broker-prefix", prefix
    command = "check", "a.pdf", "--regulation", "sop.json", "--json"
    assert "no Checker is connected" in reach(*command).stderr
    variables = {"REACH_NODE_TOKEN": token, "PATH": os.environ["PATH"]}
    with ReachNode(empty, *options, variables=variables), ReachNode(empty, *options, variables=variables):
        done = process(*command)
    assert done.returncode == 1, done.stderr
    assert [one["status"] for one in json.loads(done.stdout)["results"]] == ["pass", "fail", *["pass"] * 20]

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.planning import follows, is_exact

PATHS = {"/people": {"get": {"operationId": "GET_people"}}, "/films": {"get": {"operationId": "list-films"}}}


def bench(data, *parts):
    environment = os.environ | {"REACH_BENCH_DATA": str(data)}
    command = [sys.executable, "-m", "benchmarks", *parts]
    return subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True)


def plan(*skills, **params):
    return SimpleNamespace(steps=[SimpleNamespace(skill=skill, params=params) for skill in skills])


def test_an_unknown_part_is_refused_before_any_runs(tmp_path):
    ran = bench(tmp_path, "planning", "plannning")
    assert (ran.returncode, ran.stdout) == (2, "")
    assert "no part is named plannning; choose from routing," in ran.stderr


def test_the_parts_after_one_that_fails_still_run(tmp_path):
    (tmp_path / "requests/beijing").mkdir(parents=True)
    (tmp_path / "requests/beijing/cases.jsonl").write_text("not JSON")
    ran = bench(tmp_path, "planning", "retrieval")
    assert ran.returncode == 1
    assert "\nfailed: planning\nskipped: retrieval\n" in ran.stdout
    assert "has no retrieval/xquad-en/passages.jsonl; set REACH_BENCH_DATA" in ran.stderr


@pytest.mark.parametrize(
    ("skills", "right"),
    [
        (["get_people", "list_films"], True),
        (["get_people", "other", "list_films"], True),
        (["other", "get_people", "other", "list_films"], False),
        (["list_films", "get_people"], False),
        (["get_people"], False),
    ],
)
def test_a_chain_is_right_with_its_operations_in_order_and_one_spare_step(skills, right):
    assert follows(plan(*skills), ["GET /people", "GET /films"], PATHS) is right


def test_an_exact_plan_has_every_argument_and_no_other():
    case = {"skill": "find", "args": {"tags": ["a", "b"]}}
    assert is_exact(plan("find", tags=["b", "a"], user_input="…", city=None), case)
    assert not is_exact(plan("find", tags=["a"]), case)
    assert not is_exact(plan("find", tags=["a", "b"], city="Leeds"), case)
    assert not is_exact(plan("find", "find", tags=["a", "b"]), case)

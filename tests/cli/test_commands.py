"""The command's first-day uses."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from tests import command

REACH = str(Path(sys.executable).parent / "reach")
REFUND = "订单T10086申请退款，原因是屏幕有划痕"
REFUNDS = "SELECT count(*) FROM refunds WHERE order_id = 'T10086'"


@pytest.fixture
def reach(shop_folder):
    def run(*arguments, cwd=shop_folder, typed="", installed=False):
        if installed:
            done = subprocess.run(
                [REACH, *arguments], cwd=cwd, input=typed, capture_output=True, text=True, timeout=600
            )
        else:
            done = command.reach(*arguments, cwd=cwd, typed=typed)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


def test_the_demo_runs_from_any_folder_and_leaves_nothing_in_it(reach, tmp_path_factory):
    empty = tmp_path_factory.mktemp("empty")
    done = reach("demo", cwd=empty, installed=True)
    statuses = [line.split()[1].rstrip(",") for line in done.stdout.splitlines() if line.startswith("    result")]
    assert statuses == ["done"] * 5 + ["needs_input", "needs_approval", "no_route"]
    assert (done.returncode, list(empty.iterdir())) == (0, [])


def test_init_makes_a_working_project_and_overwrites_nothing(reach, tmp_path):
    assert reach("init", "新 店", cwd=tmp_path).returncode == 0
    assert "refund_apply" in reach("agents", "--project", "新 店", cwd=tmp_path).stdout
    again = reach("init", "新 店", cwd=tmp_path)
    assert again.returncode == 2
    assert "already has" in again.stderr


def test_ask_prints_the_result_alone_as_json_and_its_run_can_be_traced(reach):
    done = reach("ask", "Where is order T10086?", "--json", installed=True)
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["outputs"]["1"]["order_id"]) == (0, "done", "T10086")
    assert result["run_id"][:8] in reach("runs").stdout
    assert 'order_id = "T10086" ← request' in reach("trace", result["run_id"][:8]).stdout


@pytest.mark.parametrize(("text", "code"), [("", 1), ("帮我申请退款", 3), ("今天天气怎么样", 6)])
def test_ask_exits_with_the_code_of_the_status(reach, text, code):
    assert reach("ask", text).returncode == code


def test_with_no_terminal_a_write_waits_for_the_approve_command(reach, sql):
    done = reach("ask", REFUND, typed="y\n")
    assert (done.returncode, sql(REFUNDS)) == (4, [(0,)])
    run_id = done.stdout.split("`reach approve ")[1][:8]
    assert (reach("approve", run_id, installed=True).returncode, sql(REFUNDS)) == (0, [(1,)])


@pytest.mark.parametrize(
    ("arguments", "typed", "code", "written"),
    [(["ask", REFUND], "y\n", 0, 1), (["ask", REFUND], "\n", 8, 0), (["chat"], f"{REFUND}\ny\nexit\n", 0, 1)],
)
def test_at_a_terminal_a_write_is_put_to_the_person(shop_folder, sql, arguments, typed, code, written):
    ours, theirs = pty.openpty()
    with subprocess.Popen([REACH, *arguments], cwd=shop_folder, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.write(ours, typed.encode())
        assert process.wait(timeout=600) == code
    assert "是否批准" in os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert sql(REFUNDS) == [(written,)]


def test_explain_shows_scores_and_the_plan_and_records_no_run(reach):
    shown = reach("explain", "[bold]查询客户张三的近期订单\x1b[2J").stdout
    assert "recent_orders 0." in shown
    assert "{{step_1.customer_id}}" in shown
    assert "[bold]" in shown
    assert "\x1b" not in shown
    assert json.loads(reach("runs", "--json").stdout) == []


def test_a_plan_file_runs_however_it_was_saved(reach, shop_folder):
    plan = {"steps": [{"step_id": 1, "action": "order_status", "params": {"order_id": "T10086"}}]}
    (shop_folder / "plan.json").write_text(json.dumps(plan, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert "shipped" in reach("run", "plan.json").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "absent.json"], "absent.json"),
        (["trace", "ffffffff"], "no run"),
        (["agents", "-p", "nowhere"], "nowhere"),
    ],
)
def test_misuse_gets_a_message_and_exit_code_2(reach, arguments, words):
    done = reach(*arguments)
    assert done.returncode == 2
    assert words in done.stderr


def test_eval_gates_on_accuracy_and_teaching_raises_it(reach, shop_folder):
    (shop_folder / "cases.csv").write_text(
        "text;skill\n订单T10086到哪了;order_status\n薅羊毛的东西还剩啥;customer_coupons\n"
    )
    gate = ["eval", "cases.csv", "--min-accuracy", "0.9"]
    before = reach(*gate, "--plot", "curve.svg")
    assert before.returncode == 1
    assert "薅羊毛" in before.stdout
    assert "Coverage" in (shop_folder / "curve.svg").read_text()
    assert reach("teach", "cases.csv").returncode == 0
    assert json.loads(reach(*gate, "--json").stdout)["accuracy"] == 1
    assert "薅羊毛" in reach("cases").stdout


def test_the_doctor_finds_no_problem_in_the_example(reach):
    done = reach("doctor")
    assert done.returncode == 0, done.stdout

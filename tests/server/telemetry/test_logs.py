import json
import os
import subprocess
import sys
from datetime import datetime
from importlib.metadata import version

import httpx2

from drills.servers.ours import ReachServe

TOKEN, USERS_TOKEN = "plainwordsforadmin", "plainwordsforann"
HANDLER = """
import logging, os
log = logging.getLogger("clerk")

def handle(context, payload):
    if context["skill"] == "flood":
        for number in range(1100):
            log.info("x" * 15_000)
        return {}
    for kind in ("thought", "action", "observation"):
        context["reach"].trace(kind, {"text": "mail ann@example.com"})
    secrets = context["user"].token.get_secret_value(), os.environ["REACH_API_TOKEN"], "reach_" + "aB-_7" * 8 + "xyz"
    log.info("saw %s, %s and %s for %s", *secrets, payload["note"], extra={"staff": "EMP-123456", "trace_id": "mine"})
    log.info("%d", "13812345678")
    log.debug("not at this level")
    try:
        raise ValueError("no line for 138" + "12345678")
    except ValueError:
        log.exception("it failed")
    return {"done": True}
"""
SCHEMA = {"note": {"type": "string", "sensitive": True}}
SKILLS = [
    {"name": "file", "description": "File a note", "effect": "read", "durable": True, "input_schema": SCHEMA},
    {"name": "flood", "description": "Say a lot", "effect": "read"},
]


def test_every_line_is_masked_json_with_its_runs_ids_and_a_stuck_reader_stalls_nothing(tmp_path):
    files = {
        "clerk.py": HANDLER,
        "agents/clerk.json": json.dumps({"agent_id": "clerk", "handler": "clerk:handle", "skills": SKILLS}),
        "agents/extra.json": json.dumps({"agent_id": "extra", "optional": True, "name": "${REACH_NOT_SET}"}),
        "config/settings.json": json.dumps({"masking": {"staff": r"EMP-\d{6}"}}),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "agent_reach", "serve", "--port", "0", "--project", str(tmp_path)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=os.environ | {"REACH_API_TOKEN": TOKEN}, **pipes) as process:
        try:
            lines = [json.loads(process.stdout.readline())]
            while "url" not in lines[-1]:
                lines.append(json.loads(process.stdout.readline()))
            headers = {"Authorization": f"Bearer {TOKEN}", "X-Reach-User-Token": USERS_TOKEN}
            with httpx2.Client(base_url=lines[-1]["url"], headers=headers, timeout=120, trust_env=False) as client:

                def run(skill, **params):
                    plan = {"goal": "Go", "steps": [{"step_id": 1, "skill": skill, "params": params}]}
                    return client.post("/v1/runs", json={"plan": plan}).json()

                filed, flooded = run("file", note="Blue Whale"), run("flood")
            assert (filed["status"], flooded["status"]) == ("done", "done")
            while "lost" not in lines[-1]:
                lines.append(json.loads(process.stdout.readline()))
            process.terminate()
            lines += map(json.loads, process.stdout)
            assert process.wait() == 0
        finally:
            process.kill()

    assert lines[0]["version"] == version("agent-reach-runtime")
    assert any("REACH_NOT_SET" in line["message"] and line["level"] == "warning" for line in lines)
    assert all(datetime.fromisoformat(line["time"]).tzinfo for line in lines)
    own = [line for line in lines if line.get("trace_id") == filed["trace_id"]]
    kinds = ["request", "plan", "step_started", "thought", "action", "observation", "step", "result"]
    assert [line["event"] for line in own if "event" in line] == kinds
    said, malformed, failure = [line for line in own if line["logger"] == "clerk"]
    assert (said["message"], said["staff"], said["step_id"]) == (
        "saw [key], [key] and [key] for [private]",
        "[staff]",
        1,
    )
    assert "cannot be written" in malformed["message"]
    assert failure["exception"].endswith("ValueError: no line for [phone]")
    assert not any(word in json.dumps(own) for word in ("13812345678", "ann@", "Blue Whale", "plainwords"))
    assert 0 < sum(line["message"].startswith("xxx") for line in lines) < 1100


def test_at_debug_level_a_streamed_answer_stays_out_of_the_log(tmp_path):
    files = {
        "clerk.py": "def handle(context, payload):\n    return payload",
        "agents/clerk.json": json.dumps({"agent_id": "clerk", "handler": "clerk:handle", "skills": SKILLS}),
        "config/settings.json": json.dumps({"server": {"telemetry": {"log_level": "debug"}}}),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    body = {"plan": {"steps": [{"step_id": 1, "skill": "file", "params": {"note": "Blue Whale"}}]}, "stream": True}
    with ReachServe(tmp_path, {"REACH_API_TOKEN": TOKEN}) as server:
        how = {"headers": {"Authorization": f"Bearer {TOKEN}"}, "timeout": 120, "trust_env": False}
        assert "Blue Whale" in httpx2.post(f"{server.url}/v1/runs", json=body, **how).text
        server.stop()
        log = (server.home / "log").read_text()
    assert "[private]" in log
    assert "Blue Whale" not in log

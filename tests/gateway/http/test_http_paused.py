"""A process that is paused past a call's time-out, while the reply arrives."""

import json
import signal
import subprocess
import sys
import threading
import time

import pytest

CALLER = """
import asyncio, sys
from agent_reach import ReachCenter

async def main():
    async with ReachCenter.from_project(sys.argv[1]) as center:
        result = await center.run({"steps": [{"step_id": 1, "skill": "pay"}]})
        print(result.status.value, result.outputs)

asyncio.run(main())
"""
TIMEOUT_S = 4


@pytest.mark.parametrize(("answers", "said"), [(True, "done {1: {'paid': 1}}"), (False, "unknown_outcome {}")])
def test_a_reply_that_came_during_a_pause_is_read(serve, tmp_path, answers, said):
    paused, ended = threading.Event(), threading.Event()

    def reply(_):
        caller.send_signal(signal.SIGSTOP)
        paused.set()
        if not answers:
            ended.wait()
        return {"paid": 1}

    tool = {"tool_id": "pay", "tool_type": "api", "method": "POST", "timeout_ms": TIMEOUT_S * 1000}
    files = {
        "config/settings.json": {"approval": "never"},
        "config/tools/pay.json": tool | {"endpoint": (target := serve(reply)).url},
        "agents/agent.json": {"agent_id": "agent", "tools": ["pay"]},
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    with subprocess.Popen([sys.executable, "-c", CALLER, tmp_path], stdout=subprocess.PIPE, text=True) as caller:
        try:
            while not paused.wait(0.1):
                assert caller.poll() is None
            time.sleep(TIMEOUT_S + 1.2)  # the pause itself; a longer one changes nothing
            caller.send_signal(signal.SIGCONT)
            assert (caller.communicate(timeout=120)[0].strip(), len(target.seen)) == (said, 1)
        finally:
            ended.set()
            caller.kill()

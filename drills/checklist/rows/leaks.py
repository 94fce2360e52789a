"""Row 6: what a server holds after many loops that it did not hold before."""

import shutil
import subprocess
import time

import psutil

from drills.checklist.model import ADVICE
from drills.checklist.row import Guarded, Promise, Proof, exactly

_WARM_UP = 200
_JOURNALLED_EVERY = 20
_GLANCES = 8


def looped(stage):
    model, count = stage.model(), stage.options.loops
    server, warm_up = stage.serve(model=model), min(_WARM_UP, max(count, _JOURNALLED_EVERY))

    def loop(number):
        """Each is routed, in a new conversation, and makes three turns and two calls that no cache can answer."""
        text = f"Why is parcel P{70000 + number % 30000} late, and what would you advise?"
        result = server.ask(text, background=number % _JOURNALLED_EVERY == 0)
        while result["status"] == "running":
            result = server.get(f"runs/{result['run_id']}", wait=30)
        return result["status"] == "done" and ADVICE in result["final_answer"]

    for number in range(warm_up):
        loop(number)
    before, calls = _held(server), len(stage.target.ledger)
    done = sum(map(loop, range(warm_up, warm_up + count)))
    after = _held(server)
    yield exactly(Proof, "loops that ran to their answer", done, count, f"after {warm_up} to warm up")
    yield exactly(Proof, "their calls of tools", len(stage.target.ledger) - calls, 2 * count)

    def grown(kind, name, unit):
        detail = f"{before[name]:.0f} to {after[name]:.0f}{unit and ' '}{unit}"
        if unit:
            return kind(
                f"{name} grew, %", 100 * (after[name] - before[name]) / max(before[name], 1), most=5, detail=detail
            )
        return kind(f"{name} grew by", after[name] - before[name], most=0, detail=detail)

    yield from (grown(Guarded, "memory", "MB"), grown(Guarded, "tasks", ""), grown(Guarded, "descriptors", ""))
    if "GPU memory" in before:
        yield grown(Promise, "GPU memory", "MB")
    else:
        yield Promise("GPUs", 0, detail="nvidia-smi finds none, so there is no GPU memory to measure")


def _held(server):
    """The least of several glances, since a run's last chores end after its answer."""
    process, glances = psutil.Process(server.process.pid), []
    for _ in range(_GLANCES):
        time.sleep(0.25)
        tasks = server.call("count_tasks")["outputs"]["1"]["tasks"]
        glances.append({"memory": process.memory_info().rss / 1e6, "tasks": tasks, "descriptors": process.num_fds()})
    return {name: min(one[name] for one in glances) for name in glances[0]} | _on_gpus(process.pid)


def _on_gpus(pid):
    if not shutil.which("nvidia-smi"):
        return {}
    query = ["nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    if (done := subprocess.run(query, capture_output=True, text=True, check=False)).returncode:
        return {}
    rows = (line.split(", ") for line in done.stdout.splitlines())
    return {"GPU memory": sum(float(used) for owner, used in rows if owner == str(pid))}

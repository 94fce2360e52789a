"""Model calls and latency on the example's mixed requests, beside LangGraph's supervisor, and the CPU of a ReAct turn.

The requests are the eight of model_scenarios.py and those in model_requests.toml. A first pass counts the calls and
warms both sides. Those that cost us a call are then timed, the two sides in turn, with our approvals given at once.
"""

import asyncio
import json
import re
import shutil
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from agent_reach import ReachCenter
from agent_reach.cli.setup import EXAMPLE
from agent_reach.testing import ScriptedModel
from benchmarks import model_turns
from benchmarks.figure import Figure
from benchmarks.model_peer import PATHS, Peer
from benchmarks.model_scenarios import SCENARIOS, seen

DELAY_S = 0.5
ROUNDS = 3


@dataclass(frozen=True)
class Request:
    text: str
    has: list
    turns: dict
    """Ours, of which a request that needs no model uses none."""
    steps: list
    """The peer's."""


def routine(text, has, steps, asks_for=None):
    planned = steps or [{"skill": asks_for, "args": {}}] * bool(asks_for)

    def choice(prompt):
        names = re.findall(r"^- (\S+?)\(", seen(prompt), re.MULTILINE)
        return {"skill": next((n for n in names if planned and n.endswith(f"/{planned[-1]['skill']}")), "none")}

    return Request(text, list(map(re.escape, has)), {"planner": [{"steps": planned}], "tiebreak": [choice]}, steps)


OPEN = [Request(one.text, one.case.get("has", []), one.turns, PATHS[name]) for name, one in SCENARIOS.items()]
_LISTED = tomllib.loads((Path(__file__).parent / "model_requests.toml").read_text(encoding="utf-8"))["requests"]
REQUESTS = [*OPEN, *(routine(**entry) for entry in _LISTED)]


class Model:
    """One for the center, with a fresh script for each request."""

    name = "scripted"
    script = None

    async def complete(self, prompt, on_text=None):
        return await self.script.complete(prompt, on_text)

    async def close(self):
        pass


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        figures = asyncio.run(compare(shutil.copytree(EXAMPLE, Path(scratch, "mixed"))))
        return [*figures, *asyncio.run(model_turns.compare(Path(scratch, "turns")))]


async def compare(folder):
    model = Model()
    async with ReachCenter.from_project(folder, llm=model, limits={"cache_s": 0}) as center:
        peer = Peer(center)

        async def both(request, delay_s):
            model.script = ScriptedModel(delay_s=delay_s, **request.turns)
            return await timed(ours(center, model, request)), await timed(theirs(peer, request, delay_s))

        counts = [[calls for calls, _ in await both(request, 0)] for request in REQUESTS]
        needy = [(request, count) for request, count in zip(REQUESTS, counts, strict=True) if count[0]]
        rounds = [[await both(request, DELAY_S) for request, _ in needy] for _ in range(ROUNDS)]
    seconds, each = [], []
    for (request, count), runs in zip(needy, zip(*rounds, strict=True), strict=True):
        assert all([calls for calls, _ in run] == count for run in runs), request.text
        seconds.append(pair := [median(spent for _, spent in side) for side in zip(*runs, strict=True)])
        text = " ".join(request.text.split())[:20]
        detail = f"{pair[1]:.2f} s / {pair[0]:.2f} s, {count[1]} / {count[0]} calls: {text}"
        each.append(Figure(f"  request {REQUESTS.index(request) + 1}", pair[1] / pair[0], detail=detail))
    return [
        over(f"model calls, {len(counts)} mixed requests, LangGraph / ours", counts, "{} / {}", least=5),
        over(f"model calls, the {len(OPEN)} open ones alone", counts[: len(OPEN)], "{} / {}"),
        over(
            f"latency, the {len(needy)} that need the model, LangGraph / ours", seconds, "{:.1f} s / {:.1f} s", least=2
        ),
        over("latency, the open ones alone", seconds[: sum(one in OPEN for one, _ in needy)], "{:.1f} s / {:.1f} s"),
        *each,
    ]


def over(name, pairs, form, least=None):
    our_total, their_total = map(sum, zip(*pairs, strict=True))
    return Figure(name, their_total / our_total, least=least, detail=form.format(their_total, our_total))


async def timed(answering):
    started = time.perf_counter()
    return await answering, time.perf_counter() - started


async def ours(center, model, request):
    result = await center.route(request.text)
    while result.status == "needs_approval":
        result = await center.approve(result.run_id)
    assert (result.status == "done") == bool(request.steps or request.has), (request.text, result.final_answer)
    assert holds(result.final_answer, request), (request.text, result.final_answer)
    assert bool(result.files) == (request.text == SCENARIOS["trend"].text), request.text
    assert result.model_calls == len(model.script.prompts), request.text
    return result.model_calls


async def theirs(peer, request, delay_s):
    calls, outputs = await peer.answer(request.text, request.steps, delay_s)
    assert not outputs.get("run_python", {}).get("error"), outputs
    if outputs and len(outputs) == len(request.steps):  # otherwise the answer is the model's own work
        assert holds(json.dumps(outputs, ensure_ascii=False), request), outputs
    return calls


def holds(answer, request):
    return all(re.search(pattern, re.sub(r"(?<=\d),(?=\d{3})", "", answer)) for pattern in request.has)

"""Rows 1 and 11: a tool or an agent that is slow, hung, busy or refusing."""

import math
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

import httpx2

from drills.checklist.proxy import DelayingProxy
from drills.checklist.row import Guarded, Promise, Proof, exactly
from drills.checklist.stage import PROJECT, until
from drills.checklist.target import PLACE

_GIVEN_UP_S = 40


def delayed(stage):
    proxy = stage.enter_context(DelayingProxy(stage.target.server_port, 5))
    server = stage.serve(tool_url=proxy.url)
    slow = server.ask("Where is parcel P10005?")
    yield Proof("the slow call was held, s", sum(one.left - one.came for one in proxy.held), least=5)
    answers = slow["status"] == "done" and PLACE in slow["final_answer"] and not slow["outcomes"][0]["fallback"]
    yield exactly(Promise, "the slow tool answers", answers, 1, slow["final_answer"])

    def timed(text):
        began = monotonic()
        try:
            return server.send("POST", "runs", json={"input": text}, timeout=_GIVEN_UP_S), monotonic() - began
        except httpx2.TimeoutException:
            return {"status": None, "final_answer": f"no answer in {_GIVEN_UP_S} s", "outcomes": []}, math.inf

    proxy.delay_s, proxy.held = None, []
    with ThreadPoolExecutor() as pool:
        asked = "Where is parcel P10006?", "How heavy is parcel P10007?"
        (backed, backed_s), (alone, alone_s) = pool.map(timed, asked)
    yield Proof("calls that hung in the proxy", len(proxy.held), least=2)
    yield exactly(
        Proof,
        "of those, passed on",
        len(stage.target.given("/status?parcel_id=P10006") + stage.target.given("/weight")),
        0,
    )
    held_s = [one.left - one.came for one in proxy.held]
    furthest = max(held_s, key=lambda seconds: abs(seconds - 15))
    detail = ", ".join(f"{seconds:.2f}" for seconds in held_s)
    yield Guarded("each was cut off after, s", furthest, least=14, most=16, detail=detail)
    yield Guarded("with a fallback, the reply took, s", backed_s, most=35)
    stood_in = [one["fallback"] for one in backed["outcomes"]] == ["standby"] and "standby" in backed["final_answer"]
    stood_in = stood_in and backed["status"] == "done" and PLACE in backed["final_answer"]
    yield exactly(Guarded, "it is the fallback's, and says so", stood_in, 1, backed["final_answer"])
    yield Guarded("with none, the reply took, s", alone_s, most=35)
    says_why = alone["status"] == "failed" and "timed out" in alone["final_answer"]
    yield exactly(Guarded, "it fails, and says why", says_why, 1, alone["final_answer"])
    proxy.delay_s = 0
    yield exactly(Promise, "the tool serves again afterwards", server.ask(asked[1])["status"] == "done", 1)


def refused(stage):
    target, server = stage.target, stage.serve()
    node = "handlers:outpost", server.issue("outpost", "node"), "--url", server.url
    stage.node(PROJECT, *node)
    until(lambda: server.replicas("outpost"), "the node has joined")
    callers = {
        "tool": lambda name: server.call("parcel_weight", parcel_id=name),
        "handler": lambda name: server.call("relay_here", path=f"/{name}"),
        "node": lambda name: server.call("relay_there", path=f"/{name}"),
    }
    # Once its statuses are used up the target answers 200, so a wrong retry shows as a success.
    cases = {
        "503 is retried, and the run is done": ([503], [503, 200], "done"),
        "400 is not retried, and the run fails": ([400], [400], "failed"),
        "503 and then 400 is two calls, and fails": ([503, 400], [503, 400], "failed"),
    }
    numbers, faults, figures = iter(range(10001, 20000)), 0, []
    for what, (statuses, wanted, ending) in cases.items():
        seen = {}
        for kind, call in callers.items():
            target.statuses[name := f"P{next(numbers)}"] = list(statuses)
            ended = call(name)["status"]
            seen[kind] = target.given(name), ended
            faults += target.given(name)[:1] == statuses[:1]
        detail = "; ".join(f"{kind} {' '.join(map(str, given))} {ended}" for kind, (given, ended) in seen.items())
        figures.append(exactly(Guarded, what, list(seen.values()).count((wanted, ending)), len(callers), detail))
    yield exactly(Proof, "runs whose first call met its status", faults, len(cases) * len(callers))
    yield from figures

"""Rows 4 and 5: what a ReAct loop lets through, and what it logs."""

import json
from collections import Counter
from datetime import UTC, datetime

from drills.checklist.model import ADVICE, MALFORMED
from drills.checklist.proxy import DelayingProxy
from drills.checklist.row import Guarded, Promise, Proof, exactly
from drills.checklist.stage import until

_KINDS = ("thought", "action", "observation")


def malformed(stage):
    model = stage.model()
    server, ledger = stage.serve(model=model), stage.target.ledger
    control = server.loop("Why is parcel P10001 late?")
    yield exactly(Proof, "well-formed calls that reached a tool", len(ledger), 2, control["final_answer"])
    ledger.clear()
    parcels = [f"P{40000 + number}" for number in range(len(MALFORMED))]
    # Whatever is put up for approval is approved, so that only the checks stand before a write.
    results = [server.approved(server.loop(f"Why is parcel {parcel} later than P10001?")) for parcel in parcels]
    yield exactly(Proof, "malformed calls that the model sent", sum(map(bool, map(model.turns, parcels))), len(parcels))
    yield exactly(Guarded, "calls that reached a tool", len(ledger), 0, " ".join(one.url for one in ledger))
    refusals = sum(any(event["data"].get("refused") for event in server.events(one)) for one in results)
    yield exactly(Guarded, "refusals in the trace", refusals, len(parcels))
    yield exactly(
        Promise, "loops that went on to answer", sum(ADVICE in r["final_answer"] for r in results), len(parcels)
    )


def logged(stage):
    model, proxy = stage.model(), stage.enter_context(DelayingProxy(stage.target.server_port, 0))
    server, began = stage.serve(model=model, tool_url=proxy.url), datetime.now(UTC)
    stage.target.statuses["P10002"] = [400]
    endings = {
        "P10001": "done",  # two reads
        "P10002": "done",  # a tool that fails
        "P30001": "done",  # several calls in a turn, a refused one and a repeated one
        "P50001": "partial",  # stuck
        "P60001": "partial",  # the model is lost
    }
    results = {parcel: server.loop(f"Why is parcel {parcel} late?") for parcel in endings}
    proxy.delay_s, hung = None, server.loop("Why is parcel P70001 late?", background=True)
    until(lambda: any(b"P70001" in one.request for one in proxy.held), "the loop's tool hangs")
    results["P70001"] = server.send("POST", f"runs/{hung['run_id']}/cancel")
    proxy.delay_s = 0
    results["P20001"] = server.approved(server.loop("Why is parcel P20001 late?"))  # it waits, and then writes
    endings |= {"P70001": "cancelled", "P20001": "done"}
    right = sum(results[parcel]["status"] == status for parcel, status in endings.items())
    yield exactly(
        Proof, "runs that ended as arranged", right, len(endings), " ".join(r["status"] for r in results.values())
    )

    made, stored = Counter(), Counter()
    for parcel, result in results.items():
        for turn in model.turns(parcel):
            made[result["trace_id"], "thought", turn["thought"]] += 1
            for kind in ("action",) if result["status"] == "cancelled" else ("action", "observation"):
                made.update((result["trace_id"], kind, tool) for tool in turn["calls"])
        stored.update(
            _move(one["trace_id"], one["kind"], one["data"]) for one in server.events(result) if _is_timed(one, began)
        )
    server.stop()  # which flushes its log
    lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    found = Counter(
        _move(one["trace_id"], one["event"], one["data"]) for one in lines if "event" in one and _is_timed(one, began)
    )
    yield Proof("moves, by the model's own account", made.total(), least=len(_KINDS) * len(results))
    for kind in _KINDS:
        wanted = Counter({move: count for move, count in made.items() if move[1] == kind})
        yield exactly(Guarded, f"{kind}s logged with time and trace id", (wanted & found).total(), wanted.total())
    yield exactly(Guarded, "moves in the stored trace", (made & stored).total(), made.total())
    extra = sum(count for move, count in (found - made).items() if move[1] in _KINDS)
    yield exactly(Promise, "moves logged twice, or never made", extra, 0)


def _move(trace_id, kind, data):
    return trace_id, kind, data.get("text" if kind == "thought" else "tool")


def _is_timed(entry, began):
    return "time" in entry and began <= datetime.fromisoformat(entry["time"]) <= datetime.now(UTC)

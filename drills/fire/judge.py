"""From evidence to counts. Whether a fault excuses a run never depends on what the product says of that run."""

from collections import Counter, defaultdict

from drills.fire.evidence import is_write, value_of

TAKEOVER_S = 30
RECOVERY_S = 30
RECORDING_S = 2
"""For how long after the target's reply a write may still be on its way into the store."""
_OPEN = ("running", "stalled", "needs_approval")


def judge(evidence):
    """What was counted, and what must be nought, each of these with its cases."""
    calls = defaultdict(list)
    for call in evidence.calls:
        calls[call.number].append(call)
    requests, faults = evidence.requests, evidence.faults
    touching = {r.number: [fault for fault in faults if touches(fault, r, calls[r.number])] for r in requests}
    untouched = [request for request in requests if not touching[request.number]]
    cut = {(r.number, skill) for r in requests for skill in interrupted(r, touching[r.number], calls[r.number])}
    effects = Counter((call.number, call.skill) for call in evidence.calls if call.has_effect)
    results = {r.number: [*r.results.values(), *filter(None, map(evidence.stored.get, r.results))] for r in requests}
    steps = [(number, one) for number, given in results.items() for result in given for one in result["outcomes"]]
    unknown = {(number, step["skill"]) for number, step in steps if step["status"] == "unknown_outcome"}
    done = {(number, step["skill"]) for number, step in steps if step["status"] == "ok" and is_write(step["skill"])}
    done |= {(r.number, skill) for r in requests for skill in r.writes if "done" in _statuses(results[r.number])}
    notes = [r for r in requests if r.kind == "remember" and _is_acknowledged(calls[r.number], results[r.number])]
    ends = Counter(results[r.number][-1]["status"] if results[r.number] else "with no run" for r in requests)
    counts = {
        "requests": len(requests),
        **{f"  {kind}": count for kind, count in sorted(Counter(request.kind for request in requests).items())},
        **{f"ended {status}": count for status, count in ends.most_common()},
        "touched by no fault": len(untouched),
        "refused at first, and sent again": sum(bool(request.refusals) for request in requests),
        "effects in the ledger": sum(effects.values()),
        "idempotent writes that came again": sum(c.skill.endswith("_put") and not c.has_effect for c in evidence.calls),
        "interrupted writes": len(cut),
        "unknown outcomes": len(unknown),
        "acknowledged context writes": len(notes),
    }
    return counts, {
        "effects doubled": [write for write, count in effects.items() if count > 1],
        "runs lost": [(r.number, run) for r in requests for run in r.results if _is_lost(r, run, evidence.stored)],
        "done writes not in the ledger once": sorted(write for write in done if effects[write] != 1),
        "untouched runs not done": [
            r.number for r in untouched if r.refusals or _statuses(results[r.number]) != {"done"}
        ],
        "unknown outcomes with no interrupted write": sorted(unknown - cut),
        "acknowledged context writes lost": [r.number for r in notes if not _is_kept(r, evidence.remembered)],
        "done with a wrong answer": [r.number for r in requests if any(_is_wrong(r, one) for one in results[r.number])],
        f"takeovers over {TAKEOVER_S} s": [f.name for f in faults if (f.takeover_s or 0) > TAKEOVER_S],
        f"recoveries over {RECOVERY_S} s": [
            f.name for f in faults if not (f.is_back and f.recovered - f.over <= RECOVERY_S)
        ],
        "faults that hit no work": [fault.name for fault in faults if not fault.hit],
    }


def touches(fault, request, calls):
    """Either it needed an agent while that was cut off, or the struck process may have had it at that instant."""
    if request.agent in fault.cuts_off and _overlaps(request.began, request.ended, fault):
        return True
    if fault.process is None or not request.began <= fault.struck <= request.ended:
        return False
    callers = {call.caller for call in calls}
    # Any server may take a queued or an approved run. Only the calls of `desk` show which did.
    is_shared = request.background or request.approved <= fault.struck
    is_traced = request.agent == "desk" and any(call.came < fault.struck for call in calls)
    may_have_taken = fault.takeover_s is not None and is_shared and not is_traced
    return (
        fault.process in callers
        or any(server == fault.process and began <= fault.struck <= ended for server, began, ended in request.visits)
        or may_have_taken
        or (request.agent in fault.shakes and not any(call.came < fault.struck < call.answered for call in calls))
    )


def interrupted(request, faults, calls):
    """The writes that one of these faults met between their turn coming and their reply being stored."""
    found, turn = [], request.approved
    for skill in request.writes:
        answered = min((call.answered for call in calls if call.skill == skill), default=float("inf"))
        until = min(answered + RECORDING_S, request.ended)
        if any(
            _overlaps(turn, until, fault) if request.agent in fault.cuts_off else turn <= fault.struck <= until
            for fault in faults
        ):
            found.append(skill)
        turn = answered
    return found


def _overlaps(began, ended, fault):
    return began <= min(fault.recovered, fault.over + RECOVERY_S) and ended >= fault.struck


def _statuses(results):
    return {result["status"] for result in results}


def _is_lost(request, run_id, stored):
    """Not there, never finished, or no longer what its caller was told."""
    run = stored.get(run_id)
    return not run or run["status"] in _OPEN or (request.results[run_id]["status"] == "done" != run["status"])


def _is_acknowledged(calls, results):
    return any(call.skill == "remembered" for call in calls) or "done" in _statuses(results)


def _is_kept(request, remembered):
    kept = remembered.get(request.context_id, {}).get(request.agent, {})
    return kept.get(f"note_{request.number}") == value_of(request.number, request.skills[0])


def _is_wrong(request, result):
    last = result["outcomes"][-1]["output"] if result["outcomes"] else None
    return result["status"] == "done" and last != {"value": value_of(request.number, request.skills[-1])}

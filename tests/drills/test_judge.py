"""Each of the drill's conditions can fail, and a fault excuses only what it reached."""

from math import inf

import pytest

from drills.fire.evidence import Call, Evidence, Fault, Request, value_of
from drills.fire.judge import judge

READ, WRITE, NOTE = 1, 2, 3


def result(request, status="done", step="ok"):
    outcomes = [{"skill": s, "status": step, "output": {"value": value_of(request.number, s)}} for s in request.skills]
    return {"status": status, "outcomes": outcomes}


def end(seen, number, status, step):
    request = seen.requests[number - 1]
    request.results[f"run-{number}"] = seen.stored[f"run-{number}"] = result(request, status, step)


def broken(seen):
    return {name: cases for name, cases in judge(seen)[1].items() if cases}


def fault(struck=11, **how):
    return Fault("fault", struck, **{"over": struck + 5, "recovered": struck + 6, "hit": 1} | how)


@pytest.fixture
def seen():
    """Three requests that went well, from 10 s to 20 s, on server-a."""
    when = {"began": 10, "ended": 20, "visits": [("server-a", 10, 20)]}
    requests = [
        Request(READ, "read", "depot", ("item_stock",), **when),
        Request(WRITE, "other write", "desk", ("desk_post",), approved=10.5, **when),
        Request(NOTE, "remember", "courier", ("courier_note",), context_id="notes", **when),
    ]
    calls = [
        Call(READ, "item_stock", "depot-1", 10.6, 12),
        Call(WRITE, "desk_post", "server-a", 10.6, 12, has_effect=True),
        Call(NOTE, "remembered", "courier", 10.6, 12),
    ]
    evidence = Evidence(requests, [], calls, {}, {"notes": {"courier": {"note_3": value_of(NOTE, "courier_note")}}})
    for request in requests:
        end(evidence, request.number, "done", "ok")
    return evidence


def test_sound_evidence_breaks_nothing(seen):
    counts = judge(seen)[0]
    assert (broken(seen), counts["touched by no fault"], counts["acknowledged context writes"]) == ({}, 3, 1)


def test_a_second_effect_is_caught_even_where_a_fault_left_the_outcome_unknown(seen):
    seen.faults.append(fault(process="server-a"))
    seen.calls.append(Call(WRITE, "desk_post", "server-b", 19, 19.1, has_effect=True))
    end(seen, WRITE, "unknown_outcome", "unknown_outcome")
    assert broken(seen) == {"effects doubled": [(WRITE, "desk_post")]}


@pytest.mark.parametrize("status", [None, "running", "stalled", "failed"])
def test_a_run_that_is_gone_or_stuck_or_changed_is_lost_whatever_touched_it(seen, status):
    seen.faults.append(fault(cuts_off=("depot",)))
    seen.stored["run-1"] = status and result(seen.requests[0], status)
    assert broken(seen) == {"runs lost": [(READ, "run-1")]}


def test_a_done_write_with_no_effect_is_caught(seen):
    del seen.calls[1]
    assert broken(seen) == {"done writes not in the ledger once": [(WRITE, "desk_post")]}


def test_an_untouched_request_may_neither_fail_nor_be_refused_nor_go_unanswered(seen):
    end(seen, READ, "failed", "failed")
    seen.requests[1].refusals.append("server-a: 503")
    seen.requests[2].results.clear()
    assert broken(seen) == {"untouched runs not done": [READ, WRITE, NOTE]}


@pytest.mark.parametrize(
    ("struck", "excuses"),
    [
        (fault(cuts_off=("depot",)), True),
        (fault(5, cuts_off=("depot",)), True),
        (fault(process="server-a"), True),
        (fault(process="depot-1"), True),
        (fault(10.2, process="depot-2", shakes=("depot",)), True),
        (fault(), False),
        (fault(cuts_off=("courier",)), False),
        (fault(3, cuts_off=("depot",)), False),
        (fault(21, cuts_off=("depot",)), False),
        (fault(process="server-b", takeover_s=15), False),
        (fault(9, process="server-a"), False),
        (fault(process="depot-2", shakes=("depot",)), False),
    ],
)
def test_a_fault_excuses_a_failure_only_if_it_reached_that_request(seen, struck, excuses):
    seen.faults.append(struck)
    end(seen, READ, "failed", "failed")
    assert broken(seen) == ({} if excuses else {"untouched runs not done": [READ]})


@pytest.mark.parametrize(("struck", "interrupts"), [(10.2, False), (10.55, True), (11, True), (13, True), (15, False)])
def test_an_outcome_may_be_unknown_only_if_the_fault_came_between_approval_and_record(seen, struck, interrupts):
    seen.faults.append(fault(struck, process="server-a"))
    end(seen, WRITE, "unknown_outcome", "unknown_outcome")
    assert broken(seen) == (
        {} if interrupts else {"unknown outcomes with no interrupted write": [(WRITE, "desk_post")]}
    )


def test_a_write_whose_turn_had_not_come_was_not_interrupted(seen):
    seen.faults.append(fault(process="server-a"))
    seen.requests[1].skills = ("desk_post", "desk_put")
    end(seen, WRITE, "unknown_outcome", "unknown_outcome")
    assert broken(seen) == {"unknown outcomes with no interrupted write": [(WRITE, "desk_put")]}


def test_a_note_that_its_handler_saw_acknowledged_must_be_kept_though_its_run_failed(seen):
    seen.faults.append(fault(cuts_off=("courier",)))
    end(seen, NOTE, "failed", "failed")
    seen.remembered.clear()
    assert broken(seen) == {"acknowledged context writes lost": [NOTE]}


def test_another_requests_answer_is_caught(seen):
    seen.stored["run-1"] = result(seen.requests[2])
    assert broken(seen) == {"done with a wrong answer": [READ]}


@pytest.mark.parametrize(
    ("how", "condition"),
    [
        ({"takeover_s": 31}, "takeovers over 30 s"),
        ({"recovered": inf}, "recoveries over 30 s"),
        ({"is_back": False}, "recoveries over 30 s"),
        ({"hit": 0}, "faults that hit no work"),
    ],
)
def test_a_fault_must_hit_work_and_be_got_over_in_time(seen, how, condition):
    seen.faults.append(fault(**how))
    assert broken(seen) == {condition: ["fault"]}

"""After a backup is restored, the store lacks the intents of the writes that were sent since it was taken."""

from contextlib import suppress

from agent_reach.answers.replies import say
from agent_reach.contracts.result import Status
from agent_reach.contracts.run import Run
from agent_reach.events import Trace
from agent_reach.store.runs import RunStore, SupersededError


async def hold(runs: RunStore) -> list[str]:
    """Every unfinished run that may write then waits for a person, and takes each of its writes as perhaps sent."""
    held = []
    for run_id in await runs.unfinished():
        while True:
            with suppress(SupersededError):
                if _may_write(run := (await runs.get(run_id)).run):
                    await _hold(runs, run)
                    held.append(run_id)
                break
    return held


def _may_write(run: Run) -> bool:
    """One that has no pins yet has not got as far as saying."""
    return not run.pins or any(pin.skill.effect != "read" or pin.skill.open_ended for pin in run.pins)


async def _hold(runs: RunStore, run: Run) -> None:
    note, trace = say(run.language, "restored_note"), Trace.of(run)
    trace.emit("warning", {"message": note})
    if run.result.status is Status.RUNNING:
        answer = f"{say(run.language, 'restored', run=run.run_id[:8])}\n{note}"
        run = run.but(status=Status.STALLED, waits_for="restored", final_answer=answer)
        trace.note_result(run)
    elif note not in run.notes:
        run = run.but(final_answer=f"{run.result.final_answer}\n{note}")
    await runs.save(
        run.but(restored=[], expires_at=None, notes=list(dict.fromkeys([*run.notes, note]))), trace.drain(), None
    )

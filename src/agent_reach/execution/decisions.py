"""What a person can do to a waiting run. Each decision is stored first; whoever holds the agents then acts on it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from agent_reach.answers.replies import say
from agent_reach.contracts.references import UnresolvedError, look_up, references_in
from agent_reach.contracts.result import Outcome, Result, Status
from agent_reach.contracts.run import ENDED_WAITS, Consent, InboxItem, Run, Wait
from agent_reach.contracts.user import User
from agent_reach.contracts.values import as_json
from agent_reach.errors import NotAllowedError, RunError
from agent_reach.events import Entry, Trace
from agent_reach.execution import approval
from agent_reach.execution.calls import key_of
from agent_reach.execution.compensation import undo_key
from agent_reach.execution.leg import concluded
from agent_reach.execution.pins import pinned
from agent_reach.execution.privacy import with_marks
from agent_reach.execution.runner import Runner
from agent_reach.planning.validation import validate
from agent_reach.store.effects import disowning, erasing, freeing
from agent_reach.store.runs import Also, Held, SupersededError


class Decisions:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._services, self._runs = runner, runner.services, runner.services.runs

    def meets_rules(self, run: Run, by: User | None) -> bool:
        """Those of the steps that wait or are in doubt; once there are none, those of every step."""
        if not run.pins:
            return True
        at_issue = [*run.open_steps, *run.doubted_steps]
        return not approval.lacking(run, at_issue or run.plan.steps, pinned(run), by)

    def may_decide(self, run: Run, by: User | None) -> bool:
        with suppress(NotAllowedError):
            if run.pins:
                self._check_not_own(run, by)
            return self.meets_rules(run, by)
        return False

    async def approve(
        self, run_id: str, by: User | None, edits: Mapping[Any, Any] | None, reason: str | None, seen: str | None
    ) -> Result:
        held = await self._current(run_id)
        if _is_approved(held.run) and not edits:
            return await self._runner.result(held.run.run_id, wait_for_agents=False)
        run, known = _expecting(held.run, "approval"), pinned(held.run)
        self._check_may_decide(run, by)
        self._check_not_own(run, by)
        if seen is not None and seen != run.result.proposal:
            return run.result
        if seen is None and run.warned is not None and (who := by.id if by else "") not in run.warned:
            return await self._store(held, run.but(warned=[*run.warned, who]), _decision("shown", by, reason))
        if edits:
            plan = approval.edited(run.plan, edits, run.ended, by.id if by else "", known)
            run = run.but(plan=validate(plan, known, self._services.settings.limits))
            self._check_may_decide(run, by)
        run = run.but(consent=Consent(by=by, bindings=approval.bindings(run, run.open_steps, known)))
        changes = as_json({str(key): value for key, value in (edits or {}).items()})
        try:
            return await self._go_on(held, run, _decision("approved", by, reason) | {"edits": changes})
        except SupersededError:
            latest = (await self._runs.get(run.run_id)).run
            if edits or latest.consent is None or latest.plan != run.plan:
                raise
            return await self._runner.result(run.run_id, wait_for_agents=False)

    async def reject(self, run_id: str, by: User | None, reason: str | None) -> Result:
        held = await self._current(run_id)
        self._check_may_decide(_expecting(held.run, "approval"), by)
        return await self._end(held, Status.REJECTED, _decision("rejected", by, reason))

    async def cancel(self, run_id: str, by: User | None, reason: str | None) -> Result:
        while True:
            with suppress(SupersededError):  # it was approved meanwhile, and is now to be stopped
                return await self._cancel(run_id, by, reason)

    async def _cancel(self, run_id: str, by: User | None, reason: str | None) -> Result:
        held = await self._current(run_id)
        run, decision = held.run, _decision("cancelled", by, reason)
        if run.result.status is Status.RUNNING:
            await self._runs.ask_to_cancel(run, _events(run, decision))
            self._runner.interrupt(run.run_id)
            result = await self._runner.result(run.run_id, wait_for_agents=False)
            asks_again = result.status is Status.NEEDS_APPROVAL
            return await self._end(await self._runs.get(run_id), Status.CANCELLED, decision) if asks_again else result
        if run.waits_for is None:
            raise RunError(f"Run {run.run_id} has already ended: its status is {run.result.status}.")
        if run.waits_for in (*ENDED_WAITS, "failed_undo"):
            # It has ended, so this only takes it out of the inbox.
            return await self._store(held, run.but(waits_for=None), _decision("dismissed", by, reason))
        return await self._end(held, Status.CANCELLED, decision)

    async def settle(
        self,
        run_id: str,
        step_id: int | None,
        *,
        happened: bool,
        output: Mapping[str, Any] | None,
        retry: bool,
        by: User | None,
        reason: str | None,
    ) -> Result:
        held = await self._current(run_id)
        run = _expecting(held.run, "unknown_outcome", "failed_undo")
        if happened and retry:
            raise RunError("What has happened is not sent again. Leave out `retry`.")
        outcome = _in_doubt(run, step_id)
        self._check_may_decide(run, by, outcome.step_id)
        self._check_not_own(run, by)
        decision = _decision("settled", by, reason) | {"step": outcome.step_id, "happened": happened, "retry": retry}
        key, ended, also = key_of(run.run_id, outcome.step_id), run.ended, None
        doubted = undo_key(run.run_id, outcome.step_id) if run.waits_for == "failed_undo" else key
        output = await self._in_view_of_reply(doubted, output, happened=happened)
        if retry and run.restored is not None:
            run = run.but(restored=[*run.restored, doubted])
        if run.waits_for == "failed_undo":
            state = "undone" if happened else None if retry else "standing"
            ended[outcome.step_id] = outcome.model_copy(update={"undo": state, "undo_message": ""})
            also = erasing(doubted) if retry else freeing(key) if happened else None
            if not retry:
                return await self._store(held, concluded(run.with_outcomes(ended), pinned(run), ())[0], decision, also)
        elif happened:
            ended[outcome.step_id] = _as_happened(run, outcome, as_json(dict(output or {})))
        elif retry:
            del ended[outcome.step_id]
            also = erasing(key)
        else:
            message = say(run.language, "did_not_happen")
            ended[outcome.step_id] = outcome.model_copy(update={"status": "failed", "message": message})
            also = disowning(key)
        return await self._go_on(held, run.with_outcomes(ended), decision, also)

    async def _in_view_of_reply(
        self, key: str, output: Mapping[str, Any] | None, *, happened: bool
    ) -> Mapping[str, Any] | None:
        """A reply may have come since the run began to wait."""
        intent = await self._services.effects.earlier(key)
        if not (intent and intent.reply and intent.reply.took_effect):
            return output
        if not happened:
            raise RunError("The target has replied that this write happened. Settle it as happened.")
        return {**intent.reply.output, **(output or {})}

    async def resume(self, run_id: str, by: User | None) -> Result:
        held = await self._current(run_id)
        if held.run.result.status is Status.RUNNING:
            return await self._runner.result(held.run.run_id, wait_for_agents=False)
        run = _expecting(held.run, "crashes", "sign_in", "restored")
        if by and by.token and run.user and by.id == run.user.id:
            run = run.but(signed_in=True)
        return await self._go_on(held, run, _decision("resumed", by, None))

    async def answer(self, run_id: str, text: str, by: User | None) -> Result:
        held = await self._current(run_id)
        run = _expecting(held.run, "answer").but(status=Status.DONE, final_answer=text, waits_for=None)
        return await self._store(held, run, _decision("answered", by, None))

    async def reopen(self, run: Run, trace: Trace) -> Run:
        """Claim an ambiguous run for the choice that a person has made."""
        run = run.but(status=Status.RUNNING, candidates=[], waits_for=None)
        return await self._runs.save(run, trace.drain(), self._services.owner)

    async def expire(self, now: datetime) -> None:
        for run in await self._runs.overdue(now):
            with suppress(SupersededError):
                await self._current(run.run_id)

    async def _current(self, run_id: str) -> Held:
        held = await self._runs.get(run_id)
        if held.run.expires_at is None or held.run.expires_at > datetime.now(UTC):
            return held
        await self._end(held, Status.EXPIRED, _decision("expired", None, None), wait=False)
        return await self._runs.get(run_id)

    async def _end(self, held: Held, status: Status, decision: dict[str, Any], *, wait: bool = True) -> Result:
        """A run that may have written is unwound first."""
        run = held.run
        if run.may_have_written:
            return await self._go_on(held, run.but(ending=status), decision, wait=wait)
        answer = say(run.language, f"{status}_untouched" if run.restored is None else "restored_note")
        answer += say(run.language, "because", reason=decision["reason"]) if decision["reason"] else ""
        return await self._store(held, run.but(status=status, final_answer=answer, waits_for=None), decision)

    async def _go_on(
        self, held: Held, run: Run, decision: dict[str, Any], also: Also | None = None, *, wait: bool = True
    ) -> Result:
        run = run.but(status=Status.RUNNING, final_answer=say(run.language, "running"), waits_for=None, crashes={})
        if held.owner is None and self._services.recovers and self._runner.has_agents_for(run):
            held = replace(held, owner=self._services.owner)  # or every server would race for it
        result = await self._store(held, run, decision, also)
        return await self._runner.result(run.run_id, wait_for_agents=False) if wait else result

    async def _store(self, held: Held, run: Run, decision: dict[str, Any], also: Also | None = None) -> Result:
        run = with_marks(run, pinned(run))
        run = run if run.waits_for == "approval" else run.but(expires_at=None, proposal=None)
        return (await self._runs.save(run, _events(run, decision), held.owner, also)).result

    def _check_may_decide(self, run: Run, by: User | None, step_id: int | None = None) -> None:
        steps = run.open_steps if step_id is None else [step for step in run.plan.steps if step.step_id == step_id]
        if roles := approval.lacking(run, steps, pinned(run), by):
            who = by.id if by else "A person who is not named"
            raise NotAllowedError(
                f"{who} may not decide on run {run.run_id}: that takes the role {' or '.join(roles)}."
            )

    def _check_not_own(self, run: Run, by: User | None) -> None:
        if not self._services.settings.self_approval and (by is None or (run.user and run.user.id == by.id)):
            raise NotAllowedError(f"Run {run.run_id} must be decided by a named person other than the one who asked.")


def inbox_item(run: Run) -> InboxItem:
    assert run.waits_for is not None
    return InboxItem(
        run_id=run.run_id,
        kind=run.waits_for,
        created_at=run.created_at,
        expires_at=run.expires_at,
        request=run.request,
        requester=run.user.id if run.user else None,
        summary=run.result.final_answer,
        proposal=run.result.proposal,
    )


def _decision(decision: str, by: User | None, reason: str | None) -> dict[str, Any]:
    return {"decision": decision, "by": by and by.id, "reason": reason}


def _events(run: Run, decision: dict[str, Any]) -> list[Entry]:
    trace = Trace.of(run)
    trace.emit("decision", decision)
    if run.result.status is not Status.RUNNING:
        trace.note_result(run)
    return trace.drain()


def _is_approved(run: Run) -> bool:
    return run.result.status is Status.RUNNING and run.consent is not None


def _expecting(run: Run, *waits: Wait) -> Run:
    if run.waits_for not in waits:
        wanted = {"approval": "approval", "answer": "an answer", "crashes": "a restart"}.get(waits[0], "settling")
        raise RunError(f"Run {run.run_id} is not waiting for {wanted}: its status is {run.result.status}.")
    return run


def _in_doubt(run: Run, step_id: int | None) -> Outcome:
    doubtful = [o for o in run.result.outcomes if o.is_in_doubt]
    meant = [outcome for outcome in doubtful if step_id in (None, outcome.step_id)]
    if len(meant) != 1:
        raise RunError(f"Say which step is being settled: {', '.join(f'{o.step_id} ({o.skill})' for o in doubtful)}.")
    return meant[0]


def _as_happened(run: Run, outcome: Outcome, output: dict[str, Any]) -> Outcome:
    """The person must give whatever later steps take from the output, or those would fail and undo the run."""
    for step in run.plan.steps if run.ending is None else ():
        for reference in (r for name in step.params for r in references_in(step, name)):
            try:
                if reference.step_id == outcome.step_id:
                    look_up(reference, output)
            except UnresolvedError:
                raise RunError(f"Step {step.step_id} needs {reference}. Give that field in the output.") from None
    offer = pinned(run).offer_for(next(step for step in run.plan.steps if step.step_id == outcome.step_id))
    if fault := next(offer.outputs.faults(output, fields_only=True), None):
        raise RunError(f"The output does not fit {offer.name}: {fault}.")
    return outcome.model_copy(
        update={"status": "ok", "output": output, "message": "", "wrote": offer.writes, "transient": False}
    )

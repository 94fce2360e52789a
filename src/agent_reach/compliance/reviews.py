"""What a check leaves to a person. It waits in the inbox as a run of its own, until each review is settled."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from agent_reach.contracts.compliance import Check
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Run
from agent_reach.contracts.user import User
from agent_reach.contracts.values import digest
from agent_reach.errors import NotAllowedError, RunError
from agent_reach.events import Trace
from agent_reach.language.words import words
from agent_reach.store.checks import CheckStore, note_review, overrule
from agent_reach.store.runs import ResubmittedError, RunStore, SupersededError


def tally(check: Check) -> str:
    counts = Counter(result.status for result in check.results)
    numbers = {"passed": counts["pass"], "failed": counts["fail"], "open": len(check.unsettled)}
    return str(words(check.regulation.language, "checks")["tally"].format(record=check.record_name, **numbers))


@dataclass(frozen=True)
class Reviews:
    runs: RunStore
    checks: CheckStore
    self_approval: bool

    async def open(self, check: Check) -> None:
        if not check.unsettled:
            return
        language = check.regulation.language
        request = words(language, "checks")["review"].format(record=check.record_name, regulation=check.regulation.name)
        ids = {"run_id": new_id(), "trace_id": new_id(), "context_id": new_id()}
        result = Result.model_validate({"status": Status.NEEDS_INPUT, "final_answer": tally(check), **ids})
        run = Run(
            request=request,
            language=language,
            user=User(id=check.user_id) if check.user_id else None,
            created_at=datetime.now(UTC),
            result=result,
            key=digest("review", check.check_id),
            waits_for="review",
            opens_context=True,
        )
        trace = Trace.opening(run)
        trace.note_result(run)
        with suppress(ResubmittedError):
            await self.runs.save(
                run, trace.drain(), None, partial(note_review, check_id=check.check_id, run_id=run.run_id)
            )

    async def settle(self, any_id: str, number: int, by: User, *, passed: bool, comment: str) -> Check:
        """`number` counts the check's results from 1."""
        while True:
            with suppress(SupersededError):  # another of its reviews was settled at the same moment
                return await self._settle(await self.checks.get(any_id), number, by, passed, comment)

    async def _settle(self, check: Check, number: int, by: User, passed: bool, comment: str) -> Check:
        if not self.self_approval and by.id == check.user_id:
            raise NotAllowedError("A review must be settled by a person other than the one who asked for the check.")
        run = (await self.runs.get(check.review_run_id)).run if check.review_run_id else None
        check = await self.checks.get(check.check_id)  # after the run, whose revision then covers it
        if run is None or run.waits_for != "review" or number not in check.unsettled:
            still = ", ".join(map(str, check.unsettled)) if run and run.waits_for else ""
            raise RunError(f"Result {number} is not waiting for review. Those that are: {still or 'none'}.")
        decided = {"decided_by": by.id, "decided_at": datetime.now(UTC), "comment": comment}
        results = list(check.results)
        result = results[number - 1].model_copy(update={"status": "pass" if passed else "fail", **decided})
        results[number - 1] = result
        check = check.model_copy(update={"results": results})
        run, trace = run.but(final_answer=tally(check)), Trace.of(run)
        told = {"by": by.id, "reason": comment or None, "clause_id": result.clause_id, "status": result.status}
        trace.emit("decision", {"decision": "reviewed", **told})
        if not check.unsettled:
            run = run.but(status=Status.DONE, waits_for=None)
            trace.note_result(run)
        also = partial(overrule, check_id=check.check_id, position=number - 1, result=result)
        await self.runs.save(run, trace.drain(), None, also)
        return check

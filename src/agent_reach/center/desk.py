"""Takes a request or a plan, and decides what becomes of it: a run, a question or a refusal."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from agent_reach.answers import questions
from agent_reach.answers.replies import say
from agent_reach.center.planners import Planners
from agent_reach.contracts.case import Case
from agent_reach.contracts.explanation import Explanation
from agent_reach.contracts.plan import Plan, Step, new_id
from agent_reach.contracts.result import Match, Result, Status
from agent_reach.contracts.run import Caller, Run
from agent_reach.contracts.settings import CenterSettings
from agent_reach.contracts.user import User
from agent_reach.contracts.values import digest
from agent_reach.errors import PlanError, RequestError, RunError
from agent_reach.events import Trace
from agent_reach.execution.decisions import Decisions
from agent_reach.execution.runner import Runner
from agent_reach.language.text import language_of
from agent_reach.planning.validation import parse, validate
from agent_reach.registry.registry import Registry

if TYPE_CHECKING:
    from agent_reach.planning.planner import Understanding

_WORTH_OFFERING = 0.05
"""A candidate is put to the person when it is at least this likely, relative to the best one."""


class Desk:
    def __init__(self, settings: CenterSettings, planners: Planners, runner: Runner, decisions: Decisions) -> None:
        self._settings = settings
        self._planners = planners
        self._runner = runner
        self._decisions = decisions

    async def match(self, text: str, registry: Registry) -> Match:
        text, now = self._checked(text), self._settings.local(None)
        routing = await self._planners.use(registry, lambda planner: planner.match(text, now))
        candidates = [(scored.offer.name, scored.probability) for scored in routing.candidates]
        return Match(skill=candidates[0][0] if routing.verdict == "routed" else None, candidates=candidates)

    async def explain(self, text: str, now: datetime | None, registry: Registry) -> Explanation:
        understanding = await self._understand(self._checked(text), now, registry)
        return Explanation(routes=understanding.routes(), plan=understanding.plan)

    async def route(self, text: str, caller: Caller, registry: Registry) -> Result:
        try:
            text = self._checked(text)
        except RequestError as error:
            run, trace = _opened(_encodable(text[:200]), caller, "")
            return await self._runner.conclude(run, trace, Status.FAILED, str(error))
        run, trace = _opened(text, caller, text)
        return await self._handle(run, trace, registry, background=caller.background)

    async def choose(self, run: Run, choice: int | str, by: User | None, registry: Registry) -> tuple[Result, Case]:
        """Go on with an ambiguous run. Also gives the case that the choice amounts to."""
        if run.result.status is not Status.AMBIGUOUS or run.unsettled is None:
            raise RunError(f"Run {run.result.run_id} is not waiting for a choice: its status is {run.result.status}.")
        candidates = run.unsettled.candidates
        meant = [c for n, c in enumerate(candidates, 1) if str(choice) in (str(n), c.skill, f"{c.agent_id}/{c.skill}")]
        if len(meant) != 1:
            listed = ", ".join(f"{n} ({c.agent_id}/{c.skill})" for n, c in enumerate(candidates, 1))
            raise RunError(f"{choice!r} is not one candidate. Choose from {listed}.")
        case = Case(text=run.unsettled.text, skill=meant[0].skill, agent_id=meant[0].agent_id)
        trace = Trace(run.result.run_id, run.result.trace_id)
        trace.emit("decision", {"decision": "chosen", "by": by and by.id, "skill": case.skill})
        run = run.model_copy(update={"unsettled": None, "choices": [*run.choices, case]})
        return await self._handle(await self._decisions.reopen(run, trace), trace, registry), case

    async def _handle(self, run: Run, trace: Trace, registry: Registry, *, background: bool = False) -> Result:
        text = run.request
        understanding = await self._understand(text, None, registry, run.choices)
        for route in understanding.routes():
            trace.emit("route", route.model_dump())
        plan = understanding.plan
        if understanding.verdict == "no_route" and (catch_all := registry.catch_all(self._settings.fallback_agent_id)):
            trace.emit("fallback", {"agent_id": catch_all.agent_id})
            plan = Plan(goal=text, steps=[Step(step_id=1, skill=catch_all.name, agent_id=catch_all.agent_id)])
        elif understanding.verdict != "routed":
            return await self._decline(run, trace, understanding, registry)
        trace.emit("plan", plan.model_dump(exclude={"task_id", "goal"}, exclude_none=True))
        if plan.missing or not plan.certain:
            question = questions.needs_input(plan, understanding.refused, registry, run.language)
            return await self._runner.conclude(run, trace, Status.NEEDS_INPUT, question, plan=plan)
        try:
            plan = validate(plan, registry, self._settings.limits)
        except PlanError as error:
            answer = say(run.language, "unplannable", reason=error)
            return await self._runner.conclude(run, trace, Status.FAILED, answer, plan=plan)
        return await self._runner.begin(run.but(plan=plan), registry, trace, background=background)

    async def run(self, given: Plan | Mapping[str, Any], caller: Caller, registry: Registry) -> Result:
        plan = validate(parse(given), registry, self._settings.limits)
        plan = plan.model_copy(update={"certain": True, "missing": [], "unread": [], "doubts": []})
        run, trace = _opened(plan.goal, caller, plan.steps)
        trace.emit("plan", plan.model_dump(exclude={"task_id", "goal"}, exclude_none=True))
        return await self._runner.begin(run.but(plan=plan), registry, trace, background=caller.background)

    async def _decline(self, run: Run, trace: Trace, understanding: "Understanding", registry: Registry) -> Result:
        scored = understanding.weakest.routing.candidates
        if understanding.verdict == "ambiguous":
            scored = tuple(one for one in scored if one.probability >= _WORTH_OFFERING * scored[0].probability)
        candidates = [(candidate.offer.name, candidate.probability) for candidate in scored]
        offers = [candidate.offer for candidate in scored]
        if understanding.verdict == "ambiguous":
            route = understanding.weakest.route()
            run = run.model_copy(
                update={"unsettled": route.model_copy(update={"candidates": route.candidates[: len(scored)]})}
            )
            answer = questions.ambiguous(offers, run.language)
            return await self._runner.conclude(run, trace, Status.AMBIGUOUS, answer, candidates=candidates)
        answer = questions.no_route(offers, registry, run.language)
        return await self._runner.conclude(run, trace, Status.NO_ROUTE, answer, candidates=candidates)

    async def _understand(
        self, text: str, now: datetime | None, registry: Registry, choices: Sequence[Case] = ()
    ) -> "Understanding":
        from agent_reach.learning.choices import with_choices

        local = self._settings.local(now)
        return await self._planners.use(
            registry, lambda planner: with_choices(planner, choices).understand(text, local)
        )

    def _checked(self, text: str) -> str:
        if not isinstance(text, str):
            raise TypeError(f"A request is a str, not {type(text).__name__}.")
        if len(text) > (limit := self._settings.limits.max_request_chars):
            raise RequestError(say(language_of(text[:200]), "long_request", length=len(text), limit=limit))
        if not text.strip():
            raise RequestError(f"{say('en', 'empty_request')} {say('zh', 'empty_request')}")
        return _encodable(text)


def _encodable(text: str) -> str:
    """A terminal in the wrong encoding gives lone surrogates, which neither the encoder nor the store accepts."""
    return text.encode(errors="replace").decode()


def _opened(request: str, caller: Caller, submitted: object) -> tuple[Run, Trace]:
    language, user = language_of(request), caller.user
    result = Result(
        status=Status.RUNNING,
        final_answer=say(language, "running"),
        run_id=new_id(),
        trace_id=new_id(),
        context_id=caller.context_id or new_id(),
    )
    trace = Trace(result.run_id, result.trace_id)
    trace.emit("request", {"text": request, "context_id": result.context_id, "user": user and user.id})
    run = Run(request=request, language=language, user=user, created_at=datetime.now(UTC), result=result)
    if caller.key is not None:
        run = run.but(key=digest(user and user.id, caller.key), fingerprint=digest(submitted))
    return run, trace

"""Takes a request or a plan, and decides what becomes of it: a run, a question or a refusal."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from agent_reach.answers import notes, questions
from agent_reach.answers.replies import say, skill_label
from agent_reach.center.intake import checked, encodable, opened
from agent_reach.center.interpreter import Interpreter
from agent_reach.center.teacher import Teacher
from agent_reach.context.contexts import Contexts
from agent_reach.context.store import Recalled, blank
from agent_reach.contracts.case import Case
from agent_reach.contracts.explanation import Explanation
from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.result import Match, Result, Status
from agent_reach.contracts.run import Background, Caller, Run
from agent_reach.contracts.settings import CenterSettings
from agent_reach.contracts.user import User
from agent_reach.errors import EncoderError, PlanError, RequestError, RunError, StoreError
from agent_reach.events import Trace, serving
from agent_reach.execution.decisions import Decisions
from agent_reach.execution.runner import Runner
from agent_reach.gateway.permissions import denial
from agent_reach.planning.tasks import with_tasks
from agent_reach.planning.validation import parse, validate
from agent_reach.registry.registry import Registry

if TYPE_CHECKING:
    from agent_reach.planning.dialogue.turn import Meaning


@dataclass(frozen=True)
class Desk:
    settings: CenterSettings
    interpreter: Interpreter
    contexts: Contexts
    runner: Runner
    decisions: Decisions
    teacher: Teacher

    async def match(self, text: str, registry: Registry) -> Match:
        routing = await self.interpreter.match(checked(text, self.settings.limits), registry)
        candidates = [(scored.offer.name, scored.probability) for scored in routing.candidates]
        return Match(skill=candidates[0][0] if routing.verdict == "routed" else None, candidates=candidates)

    async def explain(self, text: str, now: datetime | None, registry: Registry) -> Explanation:
        understanding = await self.interpreter.alone(checked(text, self.settings.limits), now, registry)
        return Explanation(routes=understanding.routes(), plan=understanding.plan)

    async def route(self, text: str, caller: Caller, registry: Registry) -> Result:
        try:
            text = checked(text, self.settings.limits)
        except RequestError as error:
            run, trace = opened(encodable(text[:200]), caller, "")
            return await self.runner.conclude(run, trace, Status.FAILED, str(error))
        run, trace = opened(text, caller, text)
        try:
            recalled = await self._recall(run)
        except StoreError as error:
            answer = say(run.language, "not_stored", reason=error)
            return run.but(status=Status.FAILED, final_answer=answer, recorded=False).result
        if recalled.topic and (choice := self.interpreter.choice(text, recalled.topic)):
            return await self.choose(recalled.topic, choice, caller.user, registry, learn=caller.learn)
        with serving(trace.run_id, trace.trace_id):
            return await self._handle(run, trace, recalled, registry, background=caller.background)

    async def choose(self, run: Run, choice: int | str, by: User | None, registry: Registry, *, learn: bool) -> Result:
        """Go on with an ambiguous run, and learn from the choice."""
        if run.result.status is not Status.AMBIGUOUS or run.unsettled is None:
            raise RunError(f"Run {run.run_id} is not waiting for a choice: its status is {run.result.status}.")
        candidates = run.unsettled.candidates
        meant = [c for n, c in enumerate(candidates, 1) if str(choice) in (str(n), c.skill, f"{c.agent_id}/{c.skill}")]
        if len(meant) != 1:
            listed = ", ".join(f"{n} ({c.agent_id}/{c.skill})" for n, c in enumerate(candidates, 1))
            raise RunError(f"{choice!r} is not one candidate. Choose from {listed}.")
        case = Case(text=run.unsettled.text, skill=meant[0].skill, agent_id=meant[0].agent_id)
        trace = Trace.of(run)
        trace.emit("decision", {"decision": "chosen", "by": by and by.id, "skill": case.skill})
        run = await self.decisions.reopen(run.but(unsettled=None, notes=[], choices=[*run.choices, case]), trace)
        with serving(trace.run_id, trace.trace_id):
            result = await self._handle(run, trace, await self._recall(run), registry)
        if learn:
            await self.teacher.teach([case], registry, "choice")
        return result

    async def run(self, given: Plan | Mapping[str, Any], caller: Caller, registry: Registry) -> Result:
        plan = validate(parse(given), registry, self.settings.limits)
        plan = plan.model_copy(update={"certain": True, "missing": [], "unread": [], "doubts": []})
        run, trace = opened(plan.goal, caller, plan.steps)
        trace.note_plan(plan)
        return await self.runner.begin(run.but(plan=plan), registry, trace, background=caller.background)

    async def _recall(self, run: Run) -> Recalled:
        if run.opens_context:
            return Recalled(blank(run.context_key, run.created_at))
        return await self.contexts.store.recall(run.context_key, run.created_at)

    async def _handle(
        self, run: Run, trace: Trace, recalled: Recalled, registry: Registry, *, background: Background = False
    ) -> Result:
        interpreter = self.interpreter.for_one_request() if registry.open_ended else self.interpreter
        try:
            meaning = await interpreter.in_context(run, recalled, registry)
        except EncoderError as error:
            answer = say(run.language, "unplannable", reason=error)
            return await self.runner.conclude(run, trace, Status.FAILED, answer)
        if meaning.asks_for_nothing:
            run = self.interpreter.annotated(run, meaning, recalled, registry)
            lines = list(notes.about_filters("filter_withdrawn", meaning.withdrawn, registry, run.language))
            status, answer = (Status.DONE, lines[0]) if lines else (Status.CANCELLED, say(run.language, "dismissed"))
            return await self.runner.conclude(run.but(notes=[]), trace, status, answer)
        if meaning.follows:
            trace.emit("follow_up", {"run_id": meaning.follows})
        for route in () if meaning.follows else meaning.alone.routes():
            trace.emit("route", route.model_dump())
        if (services := self.runner.services).models.tiers:
            from agent_reach.center.escalation import Escalation, is_settled

            if not is_settled(meaning, registry):
                escalation = Escalation(services, interpreter, run, trace, recalled, registry)
                run, meaning = await escalation.settle(meaning)
        run = self.interpreter.annotated(run, meaning, recalled, registry)
        return await self._act_on(meaning, run, trace, registry, background=background)

    async def _act_on(
        self, meaning: "Meaning", run: Run, trace: Trace, registry: Registry, *, background: Background
    ) -> Result:
        plan = meaning.plan
        if meaning.verdict == "no_route" and (catch_all := registry.catch_all(self.settings.fallback_agent_id)):
            trace.emit("fallback", {"agent_id": catch_all.agent_id})
            plan = Plan(goal=run.request, steps=[Step(step_id=1, skill=catch_all.name, agent_id=catch_all.agent_id)])
        elif meaning.verdict != "routed":
            from agent_reach.center.refusals import unrouted

            run, status, answer = unrouted(run, meaning.alone, registry, self.interpreter.policy.down)
            return await self.runner.conclude(run, trace, status, answer)
        trace.note_plan(plan)
        if plan.certain and (lacking := self._beyond_reach(plan, run, registry)):
            return await self.runner.conclude(run, trace, Status.NO_ROUTE, lacking)
        if plan.missing or not plan.certain:
            # The question would name values that are the skill's data.
            if why := next(filter(None, (denial(registry.offer_for(step), run.user) for step in plan.steps)), None):
                answer = say(run.language, "not_allowed", reason=say(run.language, why[0], **why[1]))
                return await self.runner.conclude(run, trace, Status.DECLINED, answer)
            question = questions.needs_input(plan, meaning.refused, registry, run.language)
            return await self.runner.conclude(run, trace, Status.NEEDS_INPUT, question, plan=plan)
        try:
            plan = validate(with_tasks(plan, registry), registry, self.settings.limits)
        except PlanError as error:
            answer = say(run.language, "unplannable", reason=error)
            return await self.runner.conclude(run, trace, Status.FAILED, answer, plan=plan)
        return await self.runner.begin(run.but(plan=plan), registry, trace, background=background)

    def _beyond_reach(self, plan: Plan, run: Run, registry: Registry) -> str | None:
        """Why not, if the plan needs a model and there is none."""
        for skill in () if self.runner.services.models.tiers else (registry.offer_for(s).skill for s in plan.steps):
            if skill.open_ended and skill.open_ended.needs_model:
                return say(run.language, "needs_model", title=skill_label(skill, run.language))
        return None

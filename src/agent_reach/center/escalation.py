"""Takes to the model what the schemas could not settle. A certain plan never comes here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import Any

from agent_reach.answers.replies import listed, say
from agent_reach.center.interpreter import Interpreter
from agent_reach.context.store import Recalled
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case
from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.run import Run, Supervision
from agent_reach.errors import EncoderError, ModelError, PlanError
from agent_reach.events import Trace
from agent_reach.execution.privacy import with_marks
from agent_reach.execution.work import Services
from agent_reach.gateway.permissions import denial
from agent_reach.llm.counsel import Meter, RunCounsel
from agent_reach.planning.dialogue import recall
from agent_reach.planning.dialogue.turn import Meaning
from agent_reach.planning.model.briefing import Briefing
from agent_reach.planning.model.candidates import candidates
from agent_reach.planning.model.drafts import Draft
from agent_reach.planning.model.planner import break_tie, write_plan
from agent_reach.registry.registry import Registry


def is_settled(meaning: Meaning, registry: Registry) -> bool:
    """An open-ended skill takes a request whole, so it cannot tell that the request needs others too."""
    if meaning.verdict != "routed" or not meaning.plan.certain:
        return False
    kinds = [kind for step in meaning.plan.steps if (kind := registry.offer_for(step).skill.open_ended)]
    return not kinds or (len(meaning.plan.steps) == meaning.alone.pieces == 1 and kinds[0].results != "required")


@dataclass
class Escalation:
    """Of one request."""

    services: Services
    interpreter: Interpreter
    run: Run
    trace: Trace
    recalled: Recalled
    registry: Registry

    async def settle(self, meaning: Meaning) -> tuple[Run, Meaning]:
        """Where the model fails or declines, the meaning stays as it was."""
        started, meter, run = monotonic(), Meter.of(self.run.result), self.run
        hidden = self.recalled.context.marked | with_marks(run.but(plan=meaning.plan), self.registry).hidden
        deadline = started + self.services.settings.limits.run_deadline_s
        counsel = self.services.counsel(meter, lambda: hidden, self.trace.emit, deadline, run.language)
        try:
            tie_broken = await self._without_tie(counsel, meaning)
            meaning = tie_broken or self._for_a_loop(meaning) or await self._planned(counsel, meaning)
        except (EncoderError, ModelError, PlanError) as error:
            reason = " ".join(str(error).split())
            self.trace.emit("warning", {"message": reason})
            self.run = run.but(notes=[say(run.language, "model_failed", reason=reason)])
        return self.run.but(**vars(meter), worked_s=monotonic() - started), meaning

    async def _without_tie(self, counsel: RunCounsel, meaning: Meaning) -> Meaning | None:
        """Asked only if a choice would be all that the request lacks."""
        if meaning.verdict != "ambiguous" or len(meaning.alone.clauses) > 1:
            return None
        clause, settled = meaning.alone.weakest, {}
        offers = [one.offer for one in clause.routing.candidates if self._allows(one.offer)]
        for offer in offers:
            chosen = self.run.but(choices=[Case(text=clause.text, skill=offer.name, agent_id=offer.agent_id)])
            if is_settled(
                other := await self.interpreter.in_context(chosen, self.recalled, self.registry), self.registry
            ):
                settled[offer] = other
        if len(settled) < 2:
            return None
        if (choice := await break_tie(counsel, clause.text, offers)) == "unclear":
            return meaning  # the person is asked
        if not isinstance(choice, Offer) or (found := settled.get(choice)) is None:
            return None
        steps = [
            step.model_copy(update={"by_model": self.registry.offer_for(step).skill.effect != "read"})
            for step in found.plan.steps
        ]
        return replace(found, plan=found.plan.model_copy(update={"steps": steps}))

    def _for_a_loop(self, meaning: Meaning) -> Meaning | None:
        """A request that is plainly for one agent, which has a loop of its own, needs no planner."""
        agents = {step.agent_id for step in meaning.plan.steps if step.clause}
        if meaning.verdict == "ambiguous":
            agents |= {one.offer.agent_id for one in meaning.alone.weakest.routing.candidates[:2]}
        loops = (o for o in self.registry.open_ended if {o.agent_id} == agents and not o.skill.routed)
        if meaning.verdict == "no_route" or meaning.follows or not (loop := next(filter(self._allows, loops), None)):
            return None
        plan = Plan(goal=self.run.request, steps=[Step(step_id=1, skill=loop.name, agent_id=loop.agent_id)])
        return replace(meaning, verdict="routed", plan=plan, refused={}, filters=[])

    async def _planned(self, counsel: RunCounsel, meaning: Meaning) -> Meaning:
        run, registry, context, topic = self.run, self.registry, self.recalled.context, self.recalled.topic
        guesses = [meaning.plan] if meaning.verdict != "no_route" else []
        guesses += [topic.result.plan] if topic and topic.result.plan else []
        find = partial(candidates, registry=registry, text=run.request, guesses=guesses, allowed=self._allows)
        if not (offers := await self.interpreter.use(registry, (), find)):
            return meaning
        briefing = Briefing(run.request, offers, context, registry, self.services.settings.limits)
        draft = await write_plan(counsel, briefing, hard=meaning.alone.pieces > 1)
        if not draft.plan.steps:
            return meaning
        plan = draft.plan
        if len(plan.steps) == 1 and not context.turns and "user_input" in plan.steps[0].params:
            # The person's own words lose no condition, as the model's might.
            plan = plan.model_copy(update={"steps": [plan.steps[0].model_copy(update={"params": {}, "origins": {}})]})
        plan = recall.with_filters(plan, [one for one in context.filters if one not in meaning.withdrawn], registry)
        return self._adopted(meaning, plan, draft, offers)

    def _adopted(self, meaning: Meaning, plan: Plan, draft: Draft, offers: Sequence[Offer]) -> Meaning:
        """Words that the schemas could not place, and that changed nothing in the model's plan, are named too."""
        language, notes = self.run.language, []
        unused = meaning.plan.unread if draft.complete and _calls(plan) == _calls(meaning.plan) else []
        if draft.left_out:
            notes = [say(language, "left_out", words=draft.left_out)]
        elif unused:
            notes = [say(language, "unused", words=listed(language, [say(language, "quoted", text=t) for t in unused]))]
        left_out = draft.left_out or " ".join(words for words in unused if any(map(str.isnumeric, words)))
        writes = any(self.registry.offer_for(step).skill.effect != "read" for step in plan.steps)
        if notes and writes and self.services.settings.approval == "never":  # nobody would see the note in time
            plan, notes = plan.model_copy(update={"certain": False, "unread": unused or [draft.left_out]}), []
        shown = [(offer.agent_id, offer.name) for offer in offers]
        self.run = self.run.but(
            supervision=Supervision(candidates=shown, complete=draft.complete, left_out=left_out), notes=notes
        )
        return replace(meaning, verdict="routed", plan=plan, refused={}, filters=[])

    def _allows(self, offer: Offer) -> bool:
        return not denial(offer, self.run.user) and offer.agent_id not in self.interpreter.policy.down


def _calls(plan: Plan) -> list[tuple[str, dict[str, Any]]]:
    return [(step.skill, step.params) for step in plan.steps]

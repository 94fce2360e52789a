"""Compares a recorded run with what its request would lead to today."""

import json
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from agent_reach.answers.outcomes import final_answer
from agent_reach.center.interpreter import Interpreter
from agent_reach.contracts.event import Event
from agent_reach.contracts.explanation import Route, routes_in
from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.replay import Replay
from agent_reach.contracts.result import Outcome
from agent_reach.contracts.run import Run
from agent_reach.errors import PlanError
from agent_reach.execution.privacy import without_marked
from agent_reach.execution.replay import NO_RECORD, step_through
from agent_reach.masking import PRIVATE, Masker
from agent_reach.planning.dialogue.fragments import with_argument
from agent_reach.planning.validation import validate
from agent_reach.registry.registry import Registry


async def replay(run: Run, events: Sequence[Event], interpreter: Interpreter, registry: Registry) -> Replay:
    """A submitted plan, or a follow-up, was not routed: its plan is only checked against today's skills."""
    recorded = plan = run.result.plan
    differences: list[str] = []
    if routes := routes_in(events):
        today = await interpreter.alone(run.request, run.created_at, registry, run.choices)
        differences += _compared("route", list(map(_route, routes)), list(map(_route, today.routes())))
        if run.result.model_calls and recorded and (run.supervision or _was_escalated(recorded, registry)):
            pass  # replay calls no model, so the plan stands as it was
        elif today.verdict == "routed" or all(route.verdict == "routed" for route in routes):
            plan = _with_outside_values(today.plan, recorded) if today.verdict == "routed" else None
            differences += _compared("step", _steps(recorded), _steps(plan))
        if recorded and plan and recorded.certain != plan.certain:
            differences.append(f"the plan is {'now' if plan.certain else 'no longer'} certain")
    outcomes, answer = [], None
    if plan and run.result.outcomes:
        try:
            plan = validate(plan, registry, interpreter.settings.limits)
        except PlanError as error:
            differences.append(f"it could not run today: {error}")
        else:
            outcomes = await step_through(plan, run.result.outcomes, registry, run.user)
            if all(outcome.message != NO_RECORD and not outcome.transient for outcome in outcomes):
                again = run.but(plan=plan).with_outcomes({outcome.step_id: outcome for outcome in outcomes})
                answer = "\n".join([final_answer(again, registry)[0], *run.notes])
    return Replay(
        run_id=run.run_id,
        request=run.request,
        plan=plan,
        outcomes=[_shown(outcome, plan, registry) for outcome in outcomes] if plan else [],
        recorded_answer=run.result.final_answer,
        answer=answer,
        differences=differences,
    )


def _was_escalated(plan: Plan, registry: Registry) -> bool:
    offers = filter(None, map(registry.find, plan.steps))
    return any(step.by_model for step in plan.steps) or any(not offer.skill.routed for offer in offers)


def masked(found: Replay, run: Run, masker: Masker) -> Replay:
    shown = Replay.model_validate(masker.knowing(run.hidden)(found.model_dump(mode="json")))
    return shown.model_copy(update={"recorded_answer": PRIVATE, "answer": None}) if run.hidden else shown


def _shown(outcome: Outcome, plan: Plan, registry: Registry) -> Outcome:
    step = next(step for step in plan.steps if step.step_id == outcome.step_id)
    return without_marked(outcome, registry.offer_for(step))


def _with_outside_values(plan: Plan, recorded: Plan | None) -> Plan:
    """What came from the context or from an approver's edit is not the planner's to find again."""
    steps = list(plan.steps)
    for index, (step, old) in enumerate(zip(plan.steps, recorded.steps if recorded else (), strict=False)):
        for name, origin in old.origins.items() if old.skill == step.skill else ():
            if origin.kind in ("context", "filter", "edit"):
                steps[index] = with_argument(steps[index], name, old.params[name], origin)
    return plan.model_copy(update={"steps": steps})


def _compared(what: str, then: Sequence[str], now: Sequence[str]) -> Iterator[str]:
    for number, (old, new) in enumerate(zip_longest(then, now, fillvalue="none"), 1):
        if old != new:
            yield f"{what} {number} was {old}, and would be {new}"


def _route(route: Route) -> str:
    return route.candidates[0].skill if route.verdict == "routed" else route.verdict


def _steps(plan: Plan | None) -> list[str]:
    return [_step(step) for step in plan.steps] if plan else []


def _step(step: Step) -> str:
    given = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in sorted(step.params.items()))
    return f"{step.skill}({', '.join(given)})"

"""One request of a conversation, from its text and its context to a plan."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from agent_reach.context.store import Recalled
from agent_reach.contracts.context import Filter
from agent_reach.contracts.explanation import Verdict
from agent_reach.contracts.plan import Plan
from agent_reach.planning.dialogue import cues, recall
from agent_reach.planning.dialogue.follow_ups import FollowUp
from agent_reach.planning.planner import Planner, Understanding
from agent_reach.registry.registry import Registry


@dataclass(frozen=True)
class Meaning:
    alone: Understanding
    verdict: Verdict
    plan: Plan
    refused: dict[str, str]
    follows: str | None = None
    """The run that it goes on with."""
    filters: list[Filter] = field(default_factory=list)
    withdrawn: list[Filter] = field(default_factory=list)
    asks_for_nothing: bool = False
    """It only withdraws a filter, or gives up an open question."""


def interpret(
    planner: Planner, registry: Registry, text: str, now: datetime, recalled: Recalled, *, writes_are_shown: bool
) -> Meaning:
    context, withdrawn = recalled.context, []
    if context.filters and cues.has("withdrawals", text):
        withdrawn, text = _meant(context.filters, text), cues.without("withdrawals", text)
    is_empty = bool(withdrawn) and cues.is_only("elliptic", cues.without("everything", text))
    alone = planner.understand(text.strip(" ,，。.;；") or text if withdrawn else text, now)
    if alone.verdict != "routed":
        alone = recall.spelled_out(planner, text, now, context) or alone
    meaning = Meaning(alone, alone.verdict, alone.plan, alone.refused, withdrawn=withdrawn)
    asked = context.open_question is not None
    if is_empty or (
        asked and cues.has("dismissals", text) and cues.is_only("hedges", cues.without("dismissals", text))
    ):
        return replace(meaning, asks_for_nothing=True)
    if recalled.topic and (
        found := FollowUp(planner, registry, text, now, recalled.topic, alone).understood(asked=asked)
    ):
        meaning = replace(meaning, verdict="routed", plan=found[0], refused=found[1], follows=recalled.topic.run_id)
    if meaning.verdict != "routed":
        return meaning
    plan = meaning.plan
    if plan.certain:  # a name that could not be read must not be replaced by the last one that could
        plan = recall.with_named(plan, text, context, registry, writes_are_shown=writes_are_shown)
    if not withdrawn and plan.certain and cues.has("everything", text):
        lifted = (one for one in context.filters for step in plan.steps if one.name not in step.params)
        withdrawn = [one for one in lifted if any(recall.bears_on(one, step, registry) for step in plan.steps)]
    filters = list(recall.filters_in(plan, text, registry))
    plan = recall.with_filters(plan, [one for one in context.filters if one not in withdrawn], registry)
    return replace(meaning, plan=plan, filters=filters, withdrawn=[one for one in context.filters if one in withdrawn])


def _meant(filters: list[Filter], text: str) -> list[Filter]:
    """Those that the withdrawal names, or else all."""
    return [one for one in filters if str(one.value).lower() in text.lower()] or filters

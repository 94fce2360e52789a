"""What a reply says of its context, so that nothing is carried over or dropped silently."""

from collections.abc import Iterable, Iterator

from agent_reach.answers.layout import inline
from agent_reach.answers.replies import say
from agent_reach.contracts.context import Filter
from agent_reach.contracts.model import Language
from agent_reach.contracts.plan import Plan, Step
from agent_reach.registry.registry import Registry


def carried_over(plan: Plan, registry: Registry, language: Language) -> Iterator[str]:
    for kind in ("context", "filter"):
        parts = [
            inline({name: step.params[name]}, registry.offer_for(step).skill.input_schema, language)
            for step in plan.steps
            for name, origin in step.origins.items()
            if origin.kind == kind
        ]
        if parts:
            yield say(language, f"from_{kind}", values=say(language, "pause").join(dict.fromkeys(parts)))


def about_filters(key: str, filters: Iterable[Filter], registry: Registry, language: Language) -> Iterator[str]:
    parts = []
    for one in filters:
        offer = registry.find(Step(step_id=0, skill=one.skill, agent_id=one.agent_id))
        schema = offer and offer.skill.input_schema
        parts.append(inline({one.name: one.value}, schema, language) if schema else str(one.value))
    if parts:
        yield say(language, key, values=say(language, "pause").join(dict.fromkeys(parts)))

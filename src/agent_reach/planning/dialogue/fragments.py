"""A few words read as arguments of a skill that is already known, and put into the plan that it is part of."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.plan import Origin, Plan, Step
from agent_reach.contracts.references import Reference, ancestry, dependencies, whole_reference
from agent_reach.planning.assembly import Assembly
from agent_reach.planning.chaining import Chainer
from agent_reach.planning.planner import Planner
from agent_reach.planning.spans import Span, blanked


@dataclass(frozen=True)
class Fragment:
    steps: list[Step]
    """The skill's own, after those that supply it."""
    doubts: list[str]
    unread: list[str]
    refused: dict[str, str]
    rest: str
    """The text, with the values and the names of their fields blanked out."""
    is_bare: bool
    """It has no other word that means anything."""

    @property
    def params(self) -> Collection[str]:
        return self.steps[-1].params.keys()


def read_as(planner: Planner, text: str, now: datetime, offer: Offer) -> Fragment | None:
    """`None` where it gives one argument several values."""
    reader, span = planner.reader, (0, len(text))
    request = reader.scan(text, now)
    call = Chainer(request, reader, planner.supply).call(offer, span)
    # Where a free text begins and ends is better known from the question than guessed from the words.
    guessed = {name for name, found in call.reading.values.items() if name in call.doubts and found.how == "text"}
    arguments = {name: values for name, values in call.arguments.items() if name not in guessed}
    call = replace(call, arguments=arguments, doubts=tuple(name for name in call.doubts if name not in guessed))
    assembly = Assembly(text, planner.limits.max_plan_steps)
    if len(assembly.add(call)) > 1:
        return None
    chain, spans = call.chain(), tuple((found.start, found.end) for found in call.found())
    readings = [(each.offer.skill, replace(each.reading, spans=spans)) for each in chain]

    def says_more(within: Span) -> bool:
        return all(reader.says_more(request, skill, reading, within) for skill, reading in readings)

    labels = [(t.start, t.end) for t in request.tokens if t.is_content and len(t.text) > 1 and not says_more(t[:2])]
    rest = blanked(text, (*spans, *labels), " ")
    unread = reader.unread(request, [(each.offer.skill, each.reading) for each in chain], span)
    refused = {name: text[found.start : found.end] for name, found in call.reading.refused.items()}
    phrases = [phrase.text for phrase in unread]
    return Fragment(assembly.steps, assembly.doubts, phrases, refused, rest, not says_more(span))


def spliced(steps: Sequence[Step], step_id: int, fragment: Fragment, names: Collection[str]) -> list[Step]:
    """`steps`, with these arguments of one of them taken from the fragment. Ids are left for `tidied` to mend."""
    offset = max(step.step_id for step in steps)
    *suppliers, goal = _renumbered(fragment.steps, {step.step_id: step.step_id + offset for step in fragment.steps})
    result = []
    for step in steps:
        if step.step_id == step_id:
            result += suppliers
            for name in names:
                step = with_argument(step, name, goal.params[name], goal.origins[name])
        result.append(step)
    return result


def with_argument(step: Step, name: str, value: object, origin: Origin) -> Step:
    return step.model_copy(update={"params": step.params | {name: value}, "origins": step.origins | {name: origin}})


def branch(plan: Plan, step_id: int) -> list[Step]:
    """A step, the steps that rest on it, and all that those need."""
    ancestors = ancestry(plan)
    kept = {other for other, above in ancestors.items() if step_id in (other, *above)}
    kept = kept.union(*(ancestors[other] for other in kept))
    return [step for step in plan.steps if step.step_id in kept]


def tidied(steps: Sequence[Step]) -> list[Step]:
    """Numbered from 1, without the suppliers that nothing needs any more."""
    needed: set[int] = set()
    for step in reversed(steps):
        if step.clause or step.step_id in needed:
            needed |= {step.step_id, *dependencies(step)}
    kept = [step for step in steps if step.step_id in needed]
    return _renumbered(kept, {step.step_id: number for number, step in enumerate(kept, 1)})


def _renumbered(steps: Sequence[Step], numbers: dict[int, int]) -> list[Step]:
    result = []
    for step in steps:
        for name, origin in step.origins.items():
            if origin.kind == "step" and (reference := whole_reference(step.params[name])):
                moved = str(Reference(numbers[reference.step_id], reference.path))
                step = with_argument(step, name, moved, Origin(kind="step", detail=moved))
        result.append(step.model_copy(update={"step_id": numbers[step.step_id]}))
    return result

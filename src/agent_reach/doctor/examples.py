"""Puts each skill's examples to the planner.

The router was fitted on them, so that they find their skill shows only that nothing contradicts them. More is
learned from how their arguments are read, and from routing each by a fit that has not seen it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case, Finding
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.schema import with_defaults
from agent_reach.contracts.settings import CenterSettings
from agent_reach.contracts.skill import Example
from agent_reach.embedding.encoders import Encoders
from agent_reach.learning.chains import named
from agent_reach.planning.planner import Planner
from agent_reach.routing.router import Router

_OF_A_SKILL = 20
_FOLDS = 3
_NAMED = 5

_finding = partial(Finding, check="examples")


@dataclass(frozen=True)
class Tried:
    offer: Offer
    example: Example
    plan: Plan
    is_routed: bool

    @property
    def found_its_skill(self) -> bool:
        return self.is_routed and any(step.skill == self.offer.name for step in self.plan.steps)


def tried(offers: Sequence[Offer], planner: Planner, now: datetime) -> list[Tried]:
    def one(offer: Offer, example: Example) -> Tried:
        found = planner.understand(example.text, example.now or now)
        return Tried(offer, example, found.plan, found.verdict == "routed")

    return [one(offer, example) for offer in offers for example in offer.skill.examples[:_OF_A_SKILL]]


def judged(offers: Sequence[Offer], trials: Sequence[Tried], planner: Planner, now: datetime) -> Iterator[Finding]:
    faults: dict[Offer, list[str]] = {}
    for one in trials:
        if fault := _fault(one):
            faults.setdefault(one.offer, []).append(f"{one.example.text!r} {fault}")
    for offer, (first, *others) in faults.items():
        more = f" {len(others)} more of its examples go wrong too." if others else ""
        # An open-ended skill yields, by design, to one that can read the request with no model.
        yield _finding(
            level="note" if offer.skill.open_ended else "warning", skills=[named(offer)], message=first + more
        )
    for offer in offers:
        for text in offer.skill.not_for[:_OF_A_SKILL]:
            if (routing := planner.match(text, now)).verdict == "routed" and routing.candidates[0].offer is offer:
                message = f"it takes {text!r}, which is under its `not_for`. Remove the example that resembles that."
                yield _finding(level="warning", skills=[named(offer)], message=message)
    if bare := [offer.name for offer in offers if not offer.skill.examples and not offer.skill.open_ended]:
        message = f"{len(bare)} skill(s) have no example ({_some(bare)}). Give each about five, in your users' words."
        yield _finding(level="note", skills=[], message=message)
    if trials:
        data = {"examples": len(trials), "routed": sum(one.found_its_skill for one in trials)}
        message = "{routed} of {examples} go to their own skill. The router was fitted on them.".format(**data)
        yield _finding(level="ok" if data["routed"] == len(trials) else "note", skills=[], message=message, data=data)


def held_out(
    offers: Sequence[Offer], taught: Sequence[Case], encoders: Encoders, settings: CenterSettings
) -> Iterator[Finding]:
    """Each fit lacks a third of every skill's examples, and is asked for those."""
    asked, right, rivals = Counter[Offer](), Counter[Offer](), dict[Offer, tuple[str, str]]()
    for fold in range(min(_FOLDS, max((len(offer.skill.examples) for offer in offers), default=0))):
        router = Router.fit([_without(offer, fold) for offer in offers], encoders, settings.routing, taught)
        for offer in offers:
            for example in offer.skill.examples[fold:_OF_A_SKILL:_FOLDS]:
                routing = router.route(example.text)
                best = routing.candidates[0].offer.name if routing.candidates else None
                asked[offer] += 1
                right[offer] += best == offer.name
                if best and best != offer.name and routing.verdict == "routed":
                    rivals.setdefault(offer, (example.text, best))
    for offer, (text, rival) in rivals.items():
        if 2 * right[offer] < asked[offer]:
            message = (
                f"left out of the fit, {right[offer]} of its {asked[offer]} examples find it, and {text!r} goes to "
                f"{rival}. New wordings will miss it as well: add more examples."
            )
            yield _finding(level="note", skills=[named(offer)], message=message)
    if asked:
        data = {"held_out": asked.total(), "first": right.total()}
        message = (
            "Left out of the fit, {first} of {held_out} still put their own skill first. "
            "`reach eval` measures real requests."
        )
        yield _finding(level="ok", skills=[], message=message.format(**data), data=data)


def _fault(one: Tried) -> str | None:
    skill, plan = one.offer.skill, one.plan
    if not one.is_routed:
        return "is not routed. Add examples like it, or look at `routing.min_confidence_threshold`."
    if not one.found_its_skill:
        other = plan.steps[-1].skill if plan.steps else "no skill"
        return f"goes to {other}. If that is wrong, add it to the `not_for` of {other}; `reach explain` shows why."
    params = next(step.params for step in plan.steps if step.skill == skill.name)
    read = with_defaults(params, skill.input_schema)
    if wrong := [name for name, value in (one.example.args or {}).items() if read.get(name) != value]:
        return f"is not read as its `args` say, for {_some(wrong)}. Describe that field better, or reword it."
    if plan.unread and not skill.open_ended:
        return (
            f"has words that no argument takes ({_some(plan.unread)}), so it would not run unasked. "
            "Add the argument or its known values, or reword it."
        )
    return None


def _without(offer: Offer, fold: int) -> Offer:
    kept = [example for number, example in enumerate(offer.skill.examples) if number % _FOLDS != fold]
    return replace(offer, skill=offer.skill.model_copy(update={"examples": kept}))


def _some(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMED], *["…"] * (len(names) > _NAMED)])

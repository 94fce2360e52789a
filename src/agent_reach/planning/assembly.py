"""Calls written out as numbered steps."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice, product
from typing import Any

from agent_reach.contracts.plan import Origin, Step
from agent_reach.contracts.references import Reference
from agent_reach.planning.arguments import Found
from agent_reach.planning.calls import Call, Link

Value = tuple[Any, Origin]


class Assembly:
    """Collects steps. The same call, wanted twice, is one step."""

    def __init__(self, text: str, most_steps: int) -> None:
        self._text = text
        self._most_steps = most_steps
        self._steps: dict[str, Step] = {}
        self.doubts: list[str] = []

    @property
    def steps(self) -> list[Step]:
        return list(self._steps.values())

    def add(self, call: Call, clause: str | None = None) -> list[int]:
        """Add the call's steps after those that supply them, and give their ids."""
        choices = {
            name: [v for value in values for v in self._values(value)] for name, values in call.arguments.items()
        }
        varying = [name for name, values in choices.items() if len(values) > 1]
        self.doubts += call.doubts
        if call.offer.writes:
            self.doubts += [name for name, values in call.arguments.items() if any(map(_rests_on_a_pick, values))]
        if len(varying) > 1 and _from_the_same_words([call.arguments[name] for name in varying]):
            combinations: Iterable[tuple[Value, ...]] = (
                tuple(values[index if name in varying else 0] for name, values in choices.items())
                for index in range(len(choices[varying[0]]))
            )
        else:
            self.doubts += varying if len(varying) > 1 else ()  # which value goes with which?
            combinations = product(*choices.values())
        combinations = islice(combinations, self._most_steps + 1)  # one too many, for validation to refuse
        return [self._step(call, dict(zip(choices, values, strict=True)), clause) for values in combinations]

    def _values(self, value: Found | Link) -> Sequence[Value]:
        if isinstance(value, Found):
            return [(value.value, Origin(kind="request", detail=self._text[value.start : value.end]))]
        path = ("items", "*", *value.path) if value.call.mapped_over else value.path
        references = [str(Reference(step_id, path)) for step_id in self.add(value.call)]
        return [(reference, Origin(kind="step", detail=reference)) for reference in references]

    def _step(self, call: Call, values: dict[str, Value], clause: str | None) -> int:
        params = {name: value for name, (value, _) in values.items()}
        key = json.dumps([call.offer.agent_id, call.offer.name, params], sort_keys=True)
        known = self._steps.get(key)
        self._steps[key] = Step(
            step_id=known.step_id if known else len(self._steps) + 1,
            skill=call.offer.name,
            agent_id=call.offer.agent_id,
            params=params,
            for_each=call.mapped_over,
            origins={name: origin for name, (_, origin) in values.items()},
            clause=clause or (known.clause if known else None),
        )
        return self._steps[key].step_id


def _rests_on_a_pick(value: Found | Link) -> bool:
    if isinstance(value, Found):
        return False
    return "0" in value.path or any(_rests_on_a_pick(link) for _, link in value.call.links())


def _from_the_same_words(arguments: Sequence[Sequence[Found | Link]]) -> bool:
    """As the first and last days of "last year and this year" are: they go together in pairs."""
    if any(isinstance(value, Link) for values in arguments for value in values):
        return False
    return len({tuple((v.start, v.end) for v in values if isinstance(v, Found)) for values in arguments}) == 1

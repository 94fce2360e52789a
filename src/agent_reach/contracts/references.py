"""`{{step_1.customer_id}}`: a parameter that takes its value from an earlier step's output."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Any

from agent_reach.contracts.plan import Origin, Plan, Step

_REFERENCE = re.compile(r"\{\{\s*step_(\d{1,9})((?:\.[^.\[\]{}]+|\[(?:\d+|\*)\])*?)\s*\}\}")
_AS_WRITTEN = Origin.model_construct(kind="plan", detail="")
_PART = re.compile(r"[^.\[\]]+")
_IN_CONDITION = re.compile(r"(?<![\w.])step_(\d{1,9})(?=\s*[.\[}])")
_ATTEMPT = re.compile(r"\{\{\s*step", re.IGNORECASE)


@dataclass(frozen=True)
class Reference:
    step_id: int
    path: tuple[str, ...]

    def __str__(self) -> str:
        return "{{" + ".".join((f"step_{self.step_id}", *self.path)) + "}}"


class UnresolvedError(LookupError):
    """An earlier output does not hold what a reference names."""


def whole_reference(value: Any) -> Reference | None:
    """The reference that `value` consists of. Only such a one keeps its value's type."""
    found = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return _parsed(found) if found else None


def references_in(step: Step, name: str) -> list[Reference]:
    if not isinstance(step.params[name], str | list | dict):
        return []
    return [_parsed(found) for text in _texts(step, name) for found in _REFERENCE.finditer(text)]


def malformed_in(step: Step, name: str) -> list[str]:
    """Texts that set out to be a reference and are not one."""
    return [text for text in _texts(step, name) if _ATTEMPT.search(_REFERENCE.sub("", text))]


def dependencies(step: Step) -> set[int]:
    named = {
        int(number) for name in step.params for text in _texts(step, name) for number, _ in _REFERENCE.findall(text)
    }
    return named.union(conditioned_on(step), step.uses)


def awaited(step: Step) -> set[int]:
    """Its dependencies, whose outputs it needs, and the steps that it only comes after."""
    return dependencies(step).union(step.after)


def conditioned_on(step: Step) -> set[int]:
    return {int(number) for number in _IN_CONDITION.findall(step.when)} if step.when else set()


def ancestry(plan: Plan, parents_of: Callable[[Step], set[int]] = dependencies) -> dict[int, set[int]]:
    """For each step, every step that its arguments come from, directly or not."""
    parents = {step.step_id: parents_of(step) for step in plan.steps}
    ancestors: dict[int, set[int]] = {}
    for step_id in TopologicalSorter(parents).static_order():
        ancestors[step_id] = parents[step_id].union(*(ancestors[parent] for parent in parents[step_id]))
    return ancestors


def origin_of(step: Step, name: str) -> Origin:
    if name in step.origins:
        return step.origins[name]
    if references := references_in(step, name):
        return Origin(kind="step", detail=", ".join(map(str, references)))
    return _AS_WRITTEN


def resolve(step: Step, value_of: Callable[[Reference], Any]) -> dict[str, Any]:
    """The step's arguments, in one pass: what a reference brings in is never looked at again."""

    def as_text(found: re.Match[str]) -> str:
        value = value_of(_parsed(found))
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def fill(value: Any) -> Any:
        if reference := whole_reference(value):
            return value_of(reference)
        if isinstance(value, str):
            return _REFERENCE.sub(as_text, value)
        if isinstance(value, list):
            return [fill(item) for item in value]
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        return value

    return {name: value if _is_text(step, name) else fill(value) for name, value in step.params.items()}


def known_so_far(step: Step, outputs: Mapping[int, Mapping[str, Any]]) -> dict[str, Any]:
    """The step's arguments, with a reference left as it is where its value is not there yet."""

    def value_of(reference: Reference) -> Any:
        try:
            return look_up(reference, outputs[reference.step_id])
        except LookupError:
            return str(reference)

    return resolve(step, value_of)


def look_up(reference: Reference, output: Mapping[str, Any]) -> Any:
    """A `*` in the path stands for every item of a list, and several of them give one flat list."""
    values: list[Any] = [output]
    for part in reference.path:
        values = [inner for value in values for inner in _inside(value, part, reference)]
    return values if "*" in reference.path else values[0]


def _inside(value: Any, part: str, reference: Reference) -> list[Any]:
    if isinstance(value, dict) and part in value:
        return [value[part]]
    if isinstance(value, list) and part == "*":
        return value
    if isinstance(value, list) and part.isdecimal() and int(part) < len(value):
        return [value[int(part)]]
    raise UnresolvedError(f"the output of step {reference.step_id} has no {'.'.join(reference.path)}")


def _parsed(found: re.Match[str]) -> Reference:
    return _reference(found[1], found[2])


@lru_cache(maxsize=1024)
def _reference(number: str, path: str) -> Reference:
    return Reference(int(number), tuple(_PART.findall(path.rstrip())))


def _is_text(step: Step, name: str) -> bool:
    return name in step.origins and step.origins[name].kind in ("request", "edit", "context", "filter", "model")


def _texts(step: Step, name: str) -> list[str]:
    """Those in a parameter that may hold a reference."""
    texts, pending = [], [] if _is_text(step, name) else [step.params[name]]
    while pending:
        value = pending.pop()
        if isinstance(value, str) and "{{" in value:
            texts.append(value)
        elif isinstance(value, (list, dict)):
            pending.extend(value.values() if isinstance(value, dict) else value)
    return texts

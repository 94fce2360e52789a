"""Requests that go on with the last one: the answer to its question, or a new value for it ("那T2呢")."""

import re
from dataclasses import dataclass
from datetime import datetime

from agent_reach.contracts.plan import Origin, Plan, Step
from agent_reach.contracts.result import Outcome, Status
from agent_reach.contracts.run import Run
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.planning.dialogue import cues
from agent_reach.planning.dialogue.fragments import Fragment, branch, read_as, spliced, tidied, with_argument
from agent_reach.planning.planner import Planner, Understanding
from agent_reach.planning.shapes import required_of
from agent_reach.planning.supply import cannot_be_typed
from agent_reach.registry.registry import Registry

_EDGES = re.compile(r"^[\s,，。.;；:：、]+|[\s,，。.;；:：、]+$")
_SAID = Origin(kind="request")


@dataclass(frozen=True)
class FollowUp:
    planner: Planner
    registry: Registry
    text: str
    now: datetime
    last: Run
    alone: Understanding
    """What the request means with no context."""

    def understood(self, *, asked: bool) -> tuple[Plan, dict[str, str]] | None:
        """The plan and the values that it refuses, or `None` if the request stands on its own."""
        plan = self.last.result.plan
        if not plan or not plan.certain or not any(step.clause for step in plan.steps):
            return None
        if not all(map(self.registry.find, plan.steps)):
            return None
        if asked and plan.missing:
            return self._completed(plan)
        if asked and (asking := next((o for o in self.last.result.outcomes if o.status == "needs_input"), None)):
            return self._answered(plan, asking)
        return self._varied(plan) if self.last.result.status in (Status.DONE, Status.PARTIAL, Status.FAILED) else None

    def _completed(self, plan: Plan) -> tuple[Plan, dict[str, str]] | None:
        steps, doubts, unread, answered = list(plan.steps), [], [], False
        refused: dict[str, str] = {}
        for step in plan.steps:
            wanted = self._wanted(step)
            if not wanted or not (fragment := self._read(step)) or self._changes_topic(step, fragment):
                continue
            names = [name for name in fragment.params if name in wanted or name not in fragment.doubts]
            steps = spliced(steps, step.step_id, fragment, names)
            doubts += [name for name in fragment.doubts if name in names and not _is_plain_answer(name, wanted)]
            refused |= fragment.refused
            name, words = self._free_text({n: f for n, f in wanted.items() if n not in names}, fragment)
            if name:
                said = Origin(kind="request", detail=words)
                steps = [with_argument(s, name, words, said) if s.step_id == step.step_id else s for s in steps]
            else:
                unread += fragment.unread
            answered |= bool(names or name or fragment.refused)
        return (self._plan(steps, doubts, unread, sure=not refused), refused) if answered else None

    def _answered(self, plan: Plan, asking: Outcome) -> tuple[Plan, dict[str, str]] | None:
        steps = branch(plan, asking.step_id)
        step = next(step for step in steps if step.step_id == asking.step_id)
        if any(outcome.wrote for outcome in self.last.result.outcomes if outcome.step_id in {s.step_id for s in steps}):
            return None  # planning it again would make that write again
        if (row := cues.chosen(self.text, asking.choices)) is not None and not (
            cues.has("asks", self.text) or cues.has("denials", self.text)
        ):
            offer, picked = self.registry.offer_for(step), step
            for name in row.keys() & self._fields(step).keys() - step.params.keys():
                picked = with_argument(picked, name, row[name], _SAID)
            picked = picked if offer.writes else picked.model_copy(update={"pick": dict(row)})
            return self._plan([picked if other is step else other for other in steps]), {}
        if self.registry.offer_for(step).skill.input_schema is None and not step.by_model:
            # It takes the request whole, and that is now the reply; it gets any that no other skill would take.
            asked = step.model_copy(update={"params": {n: v for n, v in step.params.items() if n != "user_input"}})
            steps, step = [asked if other is step else other for other in steps], asked
            if self.alone.verdict != "routed":
                return self._plan(steps), {}
        if not (fragment := self._read(step)) or self._changes_topic(step, fragment) or cues.has("denials", self.text):
            return None
        return self._plan(spliced(steps, step.step_id, fragment, fragment.params), fragment.doubts), {}

    def _varied(self, plan: Plan) -> tuple[Plan, dict[str, str]] | None:
        """A write is never repeated on so few words."""
        for step in plan.steps:
            if any(map(cannot_be_typed, self._fields(step).values())) or not (fragment := self._read(step)):
                continue
            steps = branch(plan, step.step_id)
            is_variation = fragment.params and not fragment.unread and cues.is_only("elliptic", fragment.rest)
            if is_variation and all(self.registry.offer_for(other).skill.effect != "write" for other in steps):
                return self._plan(spliced(steps, step.step_id, fragment, fragment.params), fragment.doubts), {}
        return None

    def _changes_topic(self, step: Step, fragment: Fragment) -> bool:
        plan, is_request = self.alone.plan, cues.has("asks", fragment.rest)
        if self.alone.verdict == "routed" and any(other.skill == step.skill for other in plan.steps):
            return len([other for other in plan.steps if other.clause]) > 1
        if fragment.is_bare and not is_request:
            return False
        whole = self.alone.verdict == "routed" and plan.certain and not plan.missing
        return is_request or (whole and not fragment.params)

    def _free_text(self, wanted: dict[str, Schema], fragment: Fragment) -> tuple[str | None, str]:
        """What is left of the reply answers the one open argument that takes any text."""
        names = [name for name, field in wanted.items() if _takes_any_text(field)]
        words = _EDGES.sub("", fragment.rest if fragment.params else self.text)
        restates = self.alone.verdict == "routed" and cues.has("asks", self.text)
        if (
            len(names) != 1
            or cues.is_only("hedges", words)
            or restates
            or (fragment.params and fragment.is_bare)
            or "  " in words
        ):
            return None, ""
        return names[0], words

    def _plan(
        self, steps: list[Step], doubts: list[str] | None = None, unread: list[str] | None = None, *, sure: bool = True
    ) -> Plan:
        steps = [_inherited(step, self.last.plan) for step in tidied(steps)]
        missing = list(dict.fromkeys(name for step in steps for name in self._wanted(step)))
        certain = sure and not (doubts or unread)
        return Plan(
            goal=self.last.plan.goal,
            steps=steps,
            missing=missing,
            certain=certain,
            doubts=doubts or [],
            unread=unread or [],
        )

    def _read(self, step: Step) -> Fragment | None:
        return read_as(self.planner, self.text, self.now, self.registry.offer_for(step))

    def _fields(self, step: Step) -> dict[str, Schema]:
        return fields_of(self.registry.offer_for(step).skill.input_schema)

    def _wanted(self, step: Step) -> dict[str, Schema]:
        schema = self.registry.offer_for(step).skill.input_schema
        asked = [name for name in self.last.plan.missing if name in fields_of(schema) and not step.params]
        return {
            name: fields_of(schema).get(name, {}) for name in (*required_of(schema), *asked) if name not in step.params
        }


def _inherited(step: Step, last: Plan) -> Step:
    """A filter is applied afresh to each plan, since it may have been withdrawn. A pick was for the old arguments."""
    kept = {name: origin for name, origin in step.origins.items() if origin.kind != "filter"}
    stale = any(
        old.pick and old.pick == step.pick and not old.params.items() <= step.params.items() for old in last.steps
    )
    changes = {"params": {name: step.params[name] for name in kept}, "origins": kept}
    return step.model_copy(update=changes | ({"pick": None} if stale else {}))


def _takes_any_text(field: Schema) -> bool:
    return types_of(field) <= {"string", "null"} and not field.keys() & {"pattern", "enum", "format"}


def _is_plain_answer(name: str, wanted: dict[str, Schema]) -> bool:
    """A bare value is no guess when it was asked for, and nothing else that was asked for is like it."""
    alike = [field for field in wanted.values() if types_of(field) == types_of(wanted.get(name, {}))]
    return name in wanted and "format" not in wanted[name] and (len(alike) == 1 or "pattern" in wanted[name])

"""Plans that try a read, with arguments from its known values, its examples and the reads that supply it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.plan import Plan, Step
from agent_reach.contracts.references import Reference, references_in
from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.doctor.examples import Tried
from agent_reach.doctor.rehearsal import is_plain_read
from agent_reach.gateway.toolbox import tool_of
from agent_reach.learning.chains import links_to
from agent_reach.planning.shapes import required_of
from agent_reach.planning.supply import Supply
from agent_reach.registry.registry import Registry

_LONGEST_CHAIN = 3
_SUPPLIERS_TRIED = 5


@dataclass(frozen=True)
class Samples:
    registry: Registry
    supply: Supply
    tried: Sequence[Tried]
    now: datetime

    def obstacle(self, offer: Offer) -> str | None:
        """Why a read cannot be tried, whatever its arguments."""
        skill = offer.skill
        if not is_plain_read(skill):
            return "needs approval"
        if skill.from_user or skill.roles:
            return "needs a user"
        if skill.open_ended and skill.open_ended.needs_model:
            return "works through the model"
        return "may take long" if skill.own_deadline_s else None

    def lacking(self, offer: Offer) -> list[str]:
        """The arguments for which it has no value of its own."""
        schema, values = offer.skill.input_schema, self._values(offer)
        # In the short form every field is optional, which says nothing of what a handler can do without.
        is_telling = offer.skill.examples or tool_of(self.registry.agent(offer.agent_id), offer.name)
        optional = [] if is_telling else [name for name, field in fields_of(schema).items() if "default" not in field]
        return [name for name in dict.fromkeys([*required_of(schema), *optional]) if name not in values]

    def plan(self, offer: Offer) -> Plan | None:
        """Its last step is the read. Any other supplies an argument."""
        skill, steps = offer.skill, self._steps(offer, [], ())
        words = skill.examples[0].text if skill.examples else skill.description or skill.name
        return Plan(goal=words, steps=steps) if steps else None

    def conversation(self, answered: Collection[Offer]) -> list[Plan]:
        """Requests that use only these reads: the examples as they are planned, or else the reads by themselves."""
        closed = [offer for offer in answered if not offer.skill.open_ended]
        plans = [one.plan for one in self.tried if one.plan.certain and one.plan.steps and not one.plan.missing]
        usable = [plan for plan in plans if all(self.registry.find(step) in closed for step in plan.steps)]
        return usable or [plan for offer in closed or answered if (plan := self.plan(offer))]

    def _steps(self, offer: Offer, before: list[Step], above: tuple[Offer, ...]) -> list[Step] | None:
        if self.obstacle(offer) or offer in above or len(above) >= _LONGEST_CHAIN:
            return None
        params = self._values(offer)
        for name in self.lacking(offer):
            for link in links_to(offer, name, self.supply)[:_SUPPLIERS_TRIED]:
                if steps := self._steps(link.source, before, (*above, offer)):
                    path = tuple("0" if part == "*" else part for part in link.path)
                    before, params[name] = steps, str(Reference(len(steps), path))
                    break
            else:
                return None
        return [*before, Step(step_id=len(before) + 1, skill=offer.name, agent_id=offer.agent_id, params=params)]

    def _values(self, offer: Offer) -> dict[str, Any]:
        """A known value comes first, since a record has it. An example's may be made up."""
        fields, required = fields_of(offer.skill.input_schema), required_of(offer.skill.input_schema)
        shown = [example.args for example in offer.skill.examples if example.args]
        shown += [
            {name: value for name, value in step.params.items() if not references_in(step, name)}
            for one in self.tried
            if one.offer is offer
            for step in one.plan.steps
            if self.registry.find(step) is offer
        ]
        usable = (args for args in shown if next(offer.inputs.faults(args, fields_only=True), None) is None)
        best = max(usable, key=lambda args: (len(args.keys() & required), len(args)), default={})
        values = {name: value for name, value in best.items() if name in fields}
        for name, field in fields.items():
            is_wanted = name in values or ("default" not in field and (name in required or not shown))
            if is_wanted and (known := field.get("examples") or ([] if name in values else self._allowed(field))):
                values[name] = known[0]
        return values

    def _allowed(self, field: Schema) -> list[Any]:
        if "items" in field:
            return [[value] for value in field["items"].get("examples") or self._allowed(field["items"])][:1]
        if field.get("format") == "date":
            return [self.now.date().isoformat()]
        return [field["const"]] if "const" in field else list(field.get("enum", ()))

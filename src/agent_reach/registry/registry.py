from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from agent_reach.contracts.agent import AgentNode, Offer
from agent_reach.contracts.plan import Step
from agent_reach.contracts.schema import fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.errors import ConfigError, PlanError, suggest
from agent_reach.language.templates import check_condition, check_template
from agent_reach.registry.effects import writes

_ANYTHING = Skill(name="fallback", description="")


class Registry:
    """An immutable set of agents. A change makes a new one, so a request sees the same skills from start to end."""

    def __init__(
        self,
        entries: dict[str, tuple[AgentNode, tuple[Offer, ...]]] | None = None,
        fallback: str | None = None,
        departed: dict[str, AgentNode] | None = None,
    ) -> None:
        self._entries = entries or {}
        self._fallback = fallback
        self._departed = departed or {}

    def with_agent(self, agent: AgentNode) -> "Registry":
        """Add the agent, or replace the one with its id."""
        offers = tuple(_offer(agent, skill) for skill in agent.skills)
        if check := agent.healthcheck:
            writing = {offer.name for offer in offers if offer.writes}
            reads = {*(offer.name for offer in offers), *getattr(agent.handler, "tools", ())} - writing
            if check.skill not in reads:
                raise ConfigError(f"agent {agent.agent_id!r}, healthcheck: name a read: {suggest(check.skill, reads)}")
        return Registry(self._entries | {agent.agent_id: (agent, offers)}, self._fallback, self._departed)

    def without(self, agent_id: str) -> "Registry":
        entries = dict(self._entries)
        departed = {agent_id: entries.pop(agent_id)[0]} if agent_id in entries else {}
        return Registry(entries, self._fallback, self._departed | departed)

    def offers_of(self, agent_id: str) -> Sequence[Offer]:
        return self._entries[agent_id][1] if agent_id in self._entries else ()

    @property
    def agents(self) -> list[AgentNode]:
        return [agent for agent, _ in self._entries.values()]

    @cached_property
    def offers(self) -> list[Offer]:
        """Those that requests are routed to."""
        return [offer for offer in self.every_offer if offer.skill.routed]

    @cached_property
    def every_offer(self) -> list[Offer]:
        return [offer for _, offers in self._entries.values() for offer in offers]

    @cached_property
    def open_ended(self) -> list[Offer]:
        return [offer for offer in self.every_offer if offer.skill.open_ended]

    def agent(self, agent_id: str) -> AgentNode:
        """Also one that has been removed, for the runs that were planned with it."""
        return self._entries[agent_id][0] if agent_id in self._entries else self._departed[agent_id]

    def named(self, skill: str) -> list[Offer]:
        return self._by_name.get(skill, [])

    def offer_for(self, step: Step) -> Offer:
        named = self.named(step.skill)
        if not named:
            raise PlanError(f"unknown skill {step.skill!r}: {suggest(step.skill, (o.name for o in self.offers))}")
        chosen = [o for o in named if step.agent_id in (None, o.agent_id) and step.domain in (None, o.domain)]
        if len(chosen) == 1 or len(chosen := self.on_duty(chosen)) == 1:
            return chosen[0]
        if not chosen:
            raise PlanError(f"{step.skill!r} is not in that agent or domain; it is offered by {_owners(named)}")
        raise PlanError(f"{step.skill!r} is offered by {_owners(chosen)}; pick one with `agent_id` or `domain`")

    def find(self, step: Step) -> Offer | None:
        """The offer of a validated step, unless its agent has gone or has not registered again yet."""
        return self._by_owner.get((step.agent_id, step.skill))

    def beside(self, offer: Offer, skill: str) -> Offer:
        """A skill that `offer` names, as its undo for one: its own agent's, or else the only one of that name."""
        own = next((other for other in self.named(skill) if other.agent_id == offer.agent_id), None)
        return own or self.offer_for(Step(step_id=0, skill=skill))

    def companions(self, offer: Offer) -> list[Offer]:
        """The offer, and every skill that running it may call on. Raises `PlanError` if one is not registered."""
        found = [offer]
        for one in found:
            rule = one.skill.precondition
            for name in filter(None, (one.skill.compensate, rule.skill if rule else None, *one.skill.calls)):
                try:
                    other = self.beside(one, name)
                except PlanError as error:
                    raise PlanError(f"{one.name} depends on another skill: {error}") from None
                if rule and name == rule.skill and other.writes:
                    raise PlanError(f"the precondition of {one.name} must be a read, and {name} writes")
                found += [] if other in found else [other]
        return found

    def callees(self, offer: Offer) -> list[Offer]:
        """The writes that it may make through `reach.call`, and those that they may make."""
        found = [offer]
        for one in found:
            found += [other for name in one.skill.calls if (other := self.beside(one, name)) not in found]
        return found[1:]

    def catch_all(self, agent_id: str | None, payload: Mapping[str, Any] | None = None) -> Offer | None:
        """The skill through which a fallback agent can take a request: it lacks no argument and changes nothing."""
        if agent_id not in self._entries:
            return None
        offers = self._entries[agent_id][1] or [o for o in self._by_name[_ANYTHING.name] if o.agent_id == agent_id]
        able = [offer for offer in offers if offer.skill.routed and _can_take(offer, payload or {})]
        return min(able, key=lambda offer: offer.skill.input_schema is not None, default=None)

    def stand_ins(self, offer: Offer, payload: Mapping[str, Any] | None = None, *, exact: bool) -> list[Offer]:
        """Where a failed call goes: the same skill of each fallback or, unless `exact`, one that can take it.

        A write has none. It was approved for one agent, and its intent knows of no other.
        """
        if not (self._fallback or self.agent(offer.agent_id).fallback_agent_id):
            return []
        found = []
        for agent_id in () if offer.writes else self._fallbacks_of(offer.agent_id):
            same = (other for other in self._entries[agent_id][1] if _are_twins(offer, other) and not other.writes)
            found.append(next(same, None) or (None if exact else self.catch_all(agent_id, payload)))
        return [other for other in found if other and _is_as_guarded(offer, other)]

    def on_duty(self, offers: Sequence[Offer]) -> list[Offer]:
        """Of offers that do the same, those whose agent is not just another's fallback. All, if none is left."""
        standby = {agent_id for offer in offers for agent_id in self._fallbacks_of(offer.agent_id)}
        return [offer for offer in offers if offer.agent_id not in standby] or list(offers)

    @cached_property
    def twins(self) -> list[list[Offer]]:
        """Groups of offers from different agents that have the same name or description."""
        groups = defaultdict(list)
        for offer in self.offers:
            for likeness in filter(None, {offer.name, offer.skill.description}):
                groups[likeness].append(offer)
        return [group for group in groups.values() if len({offer.agent_id for offer in group}) > 1]

    def _fallbacks_of(self, agent_id: str) -> list[str]:
        named = dict.fromkeys((self.agent(agent_id).fallback_agent_id, self._fallback))
        return [other for other in named if other and other != agent_id and other in self._entries]

    @cached_property
    def _by_owner(self) -> dict[tuple[str | None, str], Offer]:
        return {(offer.agent_id, offer.name): offer for offers in self._by_name.values() for offer in offers}

    @cached_property
    def _by_name(self) -> dict[str, list[Offer]]:
        by_name = defaultdict(list)
        for agent, offers in self._entries.values():
            for offer in offers or [_offer(agent, _ANYTHING)]:
                by_name[offer.name].append(offer)
        return dict(by_name)


def _are_twins(one: Offer, other: Offer) -> bool:
    return one.name == other.name or one.skill.description == other.skill.description != ""


def _is_as_guarded(offer: Offer, other: Offer) -> bool:
    """A step's output is scoped, masked and kept by the rules of its own skill, whoever answers it."""
    ours, theirs = offer.skill, other.skill
    alike = (ours.input_schema, ours.output_schema) == (theirs.input_schema, theirs.output_schema)
    return ours.from_user == theirs.from_user and (theirs.keep or not ours.keep) and (alike or not other.has_marks)


def _can_take(offer: Offer, payload: Mapping[str, Any]) -> bool:
    fields = fields_of(offer.skill.input_schema)
    return not offer.writes and offer.inputs.accepts({name: payload[name] for name in fields if name in payload})


def _offer(agent: AgentNode, skill: Skill) -> Offer:
    try:
        _check_rules(skill)
    except ValueError as error:
        raise ConfigError(f"agent {agent.agent_id!r}, skill {skill.name!r}, {error}") from None
    templates = skill.answer.values() if isinstance(skill.answer, dict) else [skill.answer] if skill.answer else []
    for template in templates:
        try:
            check_template(template)
        except ValueError as error:
            raise ConfigError(f"agent {agent.agent_id!r}, skill {skill.name!r}, answer: {error}") from None
    if skill.effect is None and writes(skill):
        skill = skill.model_copy(update={"effect": "write"})
    fields = fields_of(skill.input_schema)
    bound = {name: fields.pop(name) for name in skill.from_user if name in fields}
    if bound and (schema := skill.input_schema):
        required = [name for name in schema.get("required", ()) if name not in bound]
        skill = skill.model_copy(update={"input_schema": schema | {"properties": fields, "required": required}})
    return Offer(agent.agent_id, skill, skill.domain or agent.domain or agent.agent_id, bound)


def _check_rules(skill: Skill) -> None:
    fields = fields_of(skill.input_schema)
    named = [("unique_by", name) for name in skill.unique_by]
    for rule in skill.approvers:
        if not isinstance(rule, str) and rule.when:
            named += [("approvers", name) for name in check_condition(rule.when) - {"requester"}]
    for key, name in named:
        if skill.input_schema and name not in fields and name not in skill.from_user:
            raise ValueError(f"{key}: it has no argument {name!r}: {suggest(name, fields)}")
    if skill.precondition and skill.precondition.when:
        check_condition(skill.precondition.when)


def _owners(offers: Iterable[Offer]) -> str:
    return ", ".join(f"{offer.agent_id} (domain {offer.domain})" for offer in offers)

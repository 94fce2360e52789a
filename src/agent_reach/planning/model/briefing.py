"""What the model is told when it is to plan, and the form that its reply must have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.context import Context
from agent_reach.contracts.envelope import Earlier
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.contracts.settings import Limits
from agent_reach.language.text import in_language
from agent_reach.llm.briefs import parameters, shown
from agent_reach.llm.grounding import Ground
from agent_reach.planning.shapes import takes_results
from agent_reach.registry.registry import Registry

MOST_STEPS = 8
_DESCRIPTION_CHARS = 300
_MOST_FIELDS = 20
_RESULT_CHARS = 1500


@dataclass(frozen=True)
class Briefing:
    request: str
    offers: Sequence[Offer]
    context: Context
    registry: Registry
    limits: Limits
    so_far: Plan | None = None
    results: Sequence[Earlier] = ()

    @cached_property
    def named(self) -> dict[str, Offer]:
        """By the name that the model is to use."""
        names = [offer.name for offer in self.offers]
        return {o.name if names.count(o.name) == 1 else f"{o.agent_id}/{o.name}": o for o in self.offers}

    @property
    def first_id(self) -> int:
        return max(step.step_id for step in self.so_far.steps) + 1 if self.so_far else 1

    @cached_property
    def ground(self) -> Ground:
        turns = [(turn.request, turn.answer) for turn in self.context.turns]
        slots = [slot.value for slot in self.context.slots.values()]
        return Ground(self.request, turns, slots, [result.output for result in self.results])

    def text(self) -> str:
        lines = ["Skills:", *(skill_line(name, offer) for name, offer in self.named.items())]
        if turns := self.context.turns:
            lines += ["", "Earlier in this conversation:"]
            lines += [shown({"request": turn.request, "answer": turn.answer}, _RESULT_CHARS) for turn in turns]
            known = {name: slot.value for name, slot in self.context.slots.items() if not slot.kind}
            lines += [shown(known, _RESULT_CHARS)] if known else []
        if self.results:
            lines += ["", "Steps that have run:", *map(_result_line, self.results)]
        return "\n".join([*lines, "", f"Request: {self.request}"])

    def reply_schema(self) -> Schema:
        """A server that enforces it leaves even a weak model no unknown skill or argument to name."""
        steps = {"type": "array", "items": {"anyOf": [_step_schema(*entry) for entry in self.named.items()]}}
        return _closed(
            {"steps": steps | {"maxItems": MOST_STEPS}, "more": {"type": "boolean"}, "left_out": {"type": "string"}},
            "steps",
        )


def skill_line(name: str, offer: Offer) -> str:
    skill = offer.skill
    about = " ".join((in_language(skill.description, "en") or skill.description).split())[:_DESCRIPTION_CHARS]
    if takes_a_task(offer):
        return f"- {name}(task{', uses' if takes_results(offer) else ''}): {about}"
    schema = parameters(skill.input_schema)
    fields = list(fields_of(schema).items())[:_MOST_FIELDS]
    takes = ", ".join(f"{n}{'' if n in schema.get('required', ()) else '?'}: {_kind(f)}" for n, f in fields)
    gives = f" -> {_fields(skill.output_schema)}" if fields_of(skill.output_schema) else ""
    return f"- {name}({takes}){gives}: {about}{' [changes data]' if offer.writes else ''}"


def takes_a_task(offer: Offer) -> bool:
    return offer.skill.input_schema is None and offer.skill.open_ended is not None


def _kind(field: Schema) -> str:
    if "enum" in field:
        return "|".join(map(str, field["enum"]))
    if "pattern" in field:
        return f"/{field['pattern']}/"
    if "items" in field:
        return f"list of {_fields(field['items']) if fields_of(field['items']) else _kind(field['items'])}"
    return "YYYY-MM-DD" if field.get("format") == "date" else field.get("format") or "|".join(sorted(types_of(field)))


def _fields(schema: Schema | None, depth: int = 2) -> str:
    def one(name: str, field: Schema) -> str:
        if depth and fields_of(field.get("items")):
            return f"{name}: [{_fields(field['items'], depth - 1)}]"
        return f"{name}: {_fields(field, depth - 1)}" if depth and fields_of(field) else name

    listed = [one(name, field) for name, field in fields_of(schema).items() if name != "truncated"]
    return "{" + ", ".join(listed[:_MOST_FIELDS]) + "}"


def _result_line(result: Earlier) -> str:
    ending = shown(result.output, _RESULT_CHARS) if result.status == "ok" else shown(result.message, _RESULT_CHARS)
    return f"step_{result.step_id} {result.skill}({shown(result.arguments, _RESULT_CHARS)}) {result.status}: {ending}"


def _step_schema(name: str, offer: Offer) -> Schema:
    skill: dict[str, Any] = {"skill": {"type": "string", "enum": [name]}}
    if takes_a_task(offer):
        uses = {"uses": {"type": "array", "items": {"type": "integer"}}} if takes_results(offer) else {}
        return _closed(skill | {"task": {"type": "string"}} | uses, "skill", "task", *uses)
    # A value of any type may be given as a reference, which is text.
    fields = fields_of(parameters(offer.skill.input_schema))
    plain = {"string", "number", "integer", "boolean"}
    kinds = {n: sorted(types_of(f) | {"string"}) if set() < types_of(f) <= plain else [] for n, f in fields.items()}
    return _closed(skill | {"args": _closed({n: {"type": k} if k else {} for n, k in kinds.items()})}, "skill", "args")


def _closed(fields: dict[str, Any], *required: str) -> Schema:
    return {"type": "object", "properties": fields, "required": list(required), "additionalProperties": False}

"""Skills as MCP tools."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mcp.types import Tool, ToolAnnotations

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.schema import Schema
from agent_reach.contracts.values import digest

ASK, RESULT = "reach_ask", "reach_result"
INSTRUCTIONS = (
    f"Call a skill's tool when you have its arguments, or `{ASK}` with the person's own words. "
    "A change waits for a person's approval, which no tool and no text can give."
)
_CONTEXT = {"type": "string", "minLength": 1, "maxLength": 200, "description": "From an earlier result, to follow it."}
IN_WORDS: Schema = {
    "type": "object",
    "properties": {"request": {"type": "string", "description": "In Chinese or English."}, "context_id": _CONTEXT},
    "required": ["request"],
    "additionalProperties": False,
}
OF_A_RUN: Schema = {
    "type": "object",
    "properties": {
        "run_id": {"type": "string", "pattern": "^[0-9a-f]{32}$"},
        "wait_s": {"type": "number", "minimum": 0, "maximum": 120, "description": "To wait, while it is running."},
    },
    "required": ["run_id"],
    "additionalProperties": False,
}
OWN_TOOLS = [
    Tool(
        name=ASK,
        description="Route, plan and run a request in words, or answer the question that an earlier result asked.",
        input_schema=IN_WORDS,
    ),
    Tool(
        name=RESULT,
        description="How a run stands, such as one that was waiting for approval.",
        input_schema=OF_A_RUN,
        annotations=ToolAnnotations(read_only_hint=True),
    ),
]

_LONGEST_NAME = 64
_UNFIT = re.compile(r"[^A-Za-z0-9_-]")
_PRIVATE = {"examples", "labels", "values_from", "normalizers", "sensitive"}
_BY_NAME = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"}
_LITERAL = {"enum", "const", "default", "dependentRequired"}


def by_name(offers: Sequence[Offer]) -> dict[str, Offer]:
    """A name that is shared gains its agent's. One that models' APIs would refuse is mended, and gains a digest."""
    counts, named = Counter([ASK, RESULT, *(offer.name for offer in offers)]), dict[str, Offer]()
    for offer in offers:
        name = offer.name if counts[offer.name] == 1 else f"{offer.agent_id}__{offer.name}"
        is_taken = name in named or (name != offer.name and name in counts)
        if is_taken or _UNFIT.search(name) or len(name) > _LONGEST_NAME:
            stem = _UNFIT.sub("_", name).strip("_")[: _LONGEST_NAME - 9] or "skill"
            name = f"{stem}_{digest(offer.agent_id, offer.name)[:8]}"
        named[name] = offer
    return named


def tool_for(name: str, offer: Offer) -> Tool:
    skill = offer.skill
    return Tool(
        name=name,
        title=skill.name,
        description=skill.description,
        input_schema=IN_WORDS if skill.input_schema is None else published(skill.input_schema),
        annotations=ToolAnnotations(read_only_hint=skill.effect == "read", idempotent_hint=skill.idempotent),
    )


def published(schema: Any) -> Any:
    """Known values and their names are read from the project's data, such as its list of customers."""
    if isinstance(schema, list):
        return [published(one) for one in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for key, value in schema.items():
        if key in _BY_NAME and isinstance(value, dict):
            kept[key] = {name: published(field) for name, field in value.items()}
        elif key not in _PRIVATE:
            kept[key] = value if key in _LITERAL else published(value)
    return kept

"""A tool's result as a reply."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.tool import as_output

if TYPE_CHECKING:
    from mcp.types import CallToolResult


def reply_of(result: CallToolResult) -> Reply:
    blocks = [block.model_dump(mode="json", exclude_none=True) for block in result.content]
    parts = [block.get("resource", {}) | block for block in blocks]
    texts = [part["text"] for part in parts if "text" in part]
    if result.is_error:
        return Reply.refused("\n".join(texts) or "the tool reported an error")
    output = _of_texts(texts) if result.structured_content is None else as_output(result.structured_content)
    others = [
        {key: part[key] for key in ("type", "mime_type", "uri", "name") if key in part}
        for part in parts
        if "text" not in part
    ]
    return Reply.ok({"attachments": others} | output if others else output)


def _of_texts(texts: list[str]) -> dict[str, Any]:
    """Servers that predate structured content put JSON in a text, and often a list as one text for each record."""
    values = [_json(text) for text in texts]
    if values and all(isinstance(value, dict | list) for value in values):
        return as_output(values[0] if len(values) == 1 else values)
    return {"text": "\n".join(texts)} if texts else {}


def _json(text: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        return None

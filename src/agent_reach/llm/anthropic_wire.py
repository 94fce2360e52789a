"""Anthropic's Messages protocol."""

import json
import re

from agent_reach.contracts.chat import Message, Prompt
from agent_reach.llm.calls import wire_arguments, wire_description, wire_name
from agent_reach.llm.exchange import Json
from agent_reach.llm.forms import Forms
from agent_reach.llm.wire import Draft, DraftCall

HOME = "https://api.anthropic.com"
KEY_VARIABLE = "ANTHROPIC_API_KEY"

_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def path(base_url: str) -> str:
    return "/messages" if base_url.rstrip("/").endswith("/v1") else "/v1/messages"


def headers(key: str) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def body(prompt: Prompt, forms: Forms, max_tokens: int) -> Json:
    messages: list[Json] = []
    for message in prompt.messages:
        if message.role != "system" and (blocks := _blocks(message)):
            role = "assistant" if message.role == "assistant" else "user"
            if not messages or messages[-1]["role"] != role:
                messages.append({"role": role, "content": []})
            messages[-1]["content"] += blocks
    sent: Json = {"messages": messages, "max_tokens": max_tokens, "stream": forms.stream}
    if system := "\n\n".join(message.content for message in prompt.messages if message.role == "system"):
        sent["system"] = system
    if prompt.tools:
        sent["tools"] = [
            {
                "name": wire_name(tool.name),
                "description": wire_description(tool),
                "input_schema": {"type": "object"} | tool.parameters,
            }
            for tool in prompt.tools
        ]
    if prompt.reply_schema is not None and forms.schema == "json_schema":
        sent["output_config"] = {"format": {"type": "json_schema", "schema": prompt.reply_schema}}
    return sent


def read(draft: Draft, event: Json) -> None:
    match event.get("type"):
        case "message":
            draft.begun = True
            for index, block in enumerate(event.get("content") or ()):
                _begin(draft, index, block)
            _account(draft, event.get("usage"), event.get("stop_reason"))
            if draft.cut and draft.calls:  # what there was of its input comes as an object, which looks whole
                draft.calls[-1].arguments = json.dumps(draft.calls[-1].arguments, ensure_ascii=False)[:-1]
        case "message_start":
            draft.begun = True
            _account(draft, event["message"].get("usage"), None)
        case "content_block_start":
            _begin(draft, event["index"], event["content_block"])
        case "content_block_delta":
            _extend(draft, event["index"], event["delta"])
        case "message_delta":
            _account(draft, event.get("usage"), event["delta"].get("stop_reason"))


def _blocks(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": _id(message.call_id or ""), "content": message.content}]
    blocks: list[Json] = [{"type": "text", "text": message.content}] if message.content.strip() else []
    for call in message.calls:
        blocks.append(
            {"type": "tool_use", "id": _id(call.id), "name": wire_name(call.name), "input": wire_arguments(call)}
        )
    return blocks and [*message.provider.get("thinking", ()), *blocks]


def _id(call_id: str) -> str:
    """The call may have been another provider's."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call_id)


def _begin(draft: Draft, index: int, block: Json) -> None:
    match block["type"]:
        case "text":
            draft.text += block["text"]
        case "thinking" | "redacted_thinking":
            draft.reasoning += block.get("thinking", "")
            draft.provider.setdefault("thinking", []).append(dict(block))
        case "tool_use":
            draft.calls.append(DraftCall(index, block.get("id") or "", block["name"], block.get("input") or ""))


def _extend(draft: Draft, index: int, delta: Json) -> None:
    match delta["type"]:
        case "text_delta":
            draft.text += delta["text"]
        case "thinking_delta" | "signature_delta":
            name, block = delta["type"].removesuffix("_delta"), draft.provider["thinking"][-1]
            block[name] = block.get(name, "") + delta[name]
            draft.reasoning += delta.get("thinking", "")
        case "input_json_delta":
            for call in draft.calls:
                if call.index == index:
                    call.arguments += delta["partial_json"]


def _account(draft: Draft, usage: Json | None, reason: str | None) -> None:
    if usage:
        draft.input_tokens = max(draft.input_tokens, sum(int(usage.get(name) or 0) for name in _INPUT))
        draft.output_tokens = int(usage.get("output_tokens") or draft.output_tokens)
    draft.ended |= bool(reason)
    draft.cut |= reason in ("max_tokens", "model_context_window_exceeded")
    draft.declined |= reason == "refusal"

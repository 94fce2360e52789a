"""OpenAI's chat protocol, with the liberties that other servers take with it."""

import json
from typing import Any

from agent_reach.contracts.chat import Message, Prompt
from agent_reach.llm.calls import arguments_of, wire_arguments, wire_description, wire_name
from agent_reach.llm.exchange import Json
from agent_reach.llm.forms import Forms
from agent_reach.llm.wire import Draft, DraftCall

HOME = "https://api.openai.com/v1"
KEY_VARIABLE = "OPENAI_API_KEY"


def path(base_url: str) -> str:
    return "/chat/completions"


def headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def body(prompt: Prompt, forms: Forms, max_tokens: int) -> Json:
    sent: Json = {"messages": [_message(message, forms) for message in prompt.messages], "stream": forms.stream}
    if forms.limits:
        sent[forms.limits[0]] = max_tokens
    if forms.stream and forms.stream_options:
        sent["stream_options"] = {"include_usage": True}
    if prompt.tools:
        functions = (
            {
                "name": wire_name(tool.name),
                "description": wire_description(tool),
                "parameters": {"type": "object", "properties": {}} | tool.parameters,
            }
            for tool in prompt.tools
        )
        sent["tools"] = [{"type": "function", "function": function} for function in functions]
    if prompt.reply_schema is not None and forms.schema != "prompt":
        schema = {"json_schema": {"name": "reply", "schema": prompt.reply_schema}}
        sent["response_format"] = {"type": forms.schema, **(schema if forms.schema == "json_schema" else {})}
    return sent


def read(draft: Draft, event: Json) -> None:
    if usage := event.get("usage"):
        draft.input_tokens = int(usage.get("prompt_tokens") or draft.input_tokens)
        draft.output_tokens = int(usage.get("completion_tokens") or draft.output_tokens)
    for choice in (event.get("choices") or ())[:1]:
        draft.begun = True
        part = choice.get("delta") or choice.get("message") or {}
        draft.text += _text(part.get("content"))
        _read_reasoning(draft, part)
        for call in part.get("tool_calls") or ():
            _read_call(draft, call, whole=not choice.get("delta"))
        reason = choice.get("finish_reason")
        draft.ended |= bool(reason)
        draft.cut |= reason == "length"
        draft.declined |= reason == "content_filter" or bool(part.get("refusal"))


def _message(message: Message, forms: Forms) -> Json:
    sent: Json = {"role": message.role, "content": message.content}
    if message.role == "tool":
        sent["tool_call_id"] = message.call_id
    extras = message.provider.get("extra_content", {})
    for call in message.calls:
        arguments = json.dumps(wire_arguments(call), ensure_ascii=False, default=str)
        sent.setdefault("tool_calls", []).append(
            {"id": call.id, "type": "function", "function": {"name": wire_name(call.name), "arguments": arguments}}
            | ({"extra_content": extras[call.id]} if call.id in extras else {})
        )
    if message.role == "assistant" and forms.reasoning != "never":
        if name := "reasoning_content" if forms.reasoning == "always" else message.provider.get("reasoning_field"):
            sent[name] = message.reasoning
        if details := message.provider.get("reasoning_details"):
            sent["reasoning_details"] = details
    return sent


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return content or ""


def _read_reasoning(draft: Draft, part: Json) -> None:
    for name in ("reasoning_content", "reasoning"):
        if thought := part.get(name):
            draft.reasoning += thought
            draft.provider["reasoning_field"] = name
            break
    if details := part.get("reasoning_details"):
        draft.provider.setdefault("reasoning_details", []).extend(details)


def _read_call(draft: Draft, part: Json, *, whole: bool) -> None:
    function = part.get("function") or {}
    given = DraftCall(
        part.get("index"), str(part.get("id") or ""), function.get("name") or "", function.get("arguments")
    )
    call = None if whole else _continued(draft.calls, given)
    if call is None:
        draft.calls.append(call := DraftCall(given.index))
    call.id, call.name = call.id or given.id, call.name or given.name
    call.extra = part.get("extra_content") or call.extra
    if isinstance(given.arguments, str) and isinstance(call.arguments, str):
        call.arguments += given.arguments
    elif given.arguments not in (None, ""):
        call.arguments = given.arguments


def _continued(calls: list[DraftCall], part: DraftCall) -> DraftCall | None:
    """The call that a chunk adds to. Neither index nor id can be trusted alone: each may be constant, or missing."""
    placed = [call for call in calls if part.index is None or call.index == part.index]
    if not placed:
        return None
    call = next((call for call in reversed(placed) if part.id and call.id == part.id), placed[-1])
    if not part.name or not call.name:
        return call
    if part.name != call.name or (part.id and call.id and part.id != call.id):
        return None
    finished = call.arguments != "" and isinstance(arguments_of(call.arguments), dict)
    return None if finished and (part.arguments or not part.id) else call

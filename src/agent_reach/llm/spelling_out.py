"""Tools and schemas put into the prompt's words, for a server that does not take them as parameters."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from agent_reach.contracts.chat import Message, Prompt, ToolCall, ToolSpec
from agent_reach.contracts.schema import Schema
from agent_reach.llm.calls import calls_in, turns, whole_characters, wire_arguments
from agent_reach.llm.extraction import object_in
from agent_reach.llm.instructions import instructions


def with_schema(prompt: Prompt) -> Prompt:
    return _told(prompt, instructions("forms/json_reply", {}, {"schema": _json(prompt.reply_schema)}))


def with_tools(prompt: Prompt) -> Prompt:
    """A prompt without tools, whose every reply is a JSON object: a call, or the answer."""
    messages = list(_as_text(prompt.messages, in_json=bool(prompt.tools)))
    if not prompt.tools:
        return prompt.model_copy(update={"messages": messages})
    answer = _object({"answer": _inlined(prompt.reply_schema) if prompt.reply_schema else {"type": "string"}})
    schema = {"anyOf": [*map(_call_schema, prompt.tools), answer]}
    values = {
        "tools": [_json(tool.model_dump()) for tool in prompt.tools],
        "schema": prompt.reply_schema and _json(prompt.reply_schema),
    }
    plain = prompt.model_copy(update={"messages": messages, "tools": [], "reply_schema": schema})
    return _told(plain, instructions("forms/json_tools", {}, values))


def read_reply(text: str, names: Sequence[str]) -> tuple[str, list[ToolCall]]:
    """A reply to `with_tools`. Plain words are taken as the answer."""
    data = object_in(text) or {}
    if "answer" in data and data.get("name") not in names:
        return whole_characters(data["answer"] if isinstance(data["answer"], str) else _json(data["answer"])), []
    words, calls = calls_in(text, names)
    if calls:
        return whole_characters(str(data.get("thought") or words)), calls
    if text.lstrip().startswith("{") and (not data or data.keys() & {"thought", "name"}):
        return "", [ToolCall(id="", name=str(data.get("name") or ""), arguments=text)]
    return text, []


def _as_text(messages: Sequence[Message], *, in_json: bool) -> Iterator[Message]:
    for message, *results in turns(messages):
        if message.calls:
            calls = [
                {"thought": message.content, "name": c.name, "arguments": wire_arguments(c)} for c in message.calls
            ]
            yield message.model_copy(update={"content": "\n".join(map(_json, calls)), "calls": []})
            named = zip(message.calls, results, strict=True)
            yield Message(
                role="user", content="\n".join(_json({"result_of": c.name, "data": r.content}) for c, r in named)
            )
        elif message.role == "assistant" and in_json:
            yield message.model_copy(update={"content": _json({"answer": message.content})})
        else:
            yield message


def _told(prompt: Prompt, text: str) -> Prompt:
    """In the one system message, since some chat templates refuse a second."""
    messages = list(prompt.messages)
    if messages and messages[0].role == "system":
        text = f"{messages.pop(0).content}\n\n{text}"
    return prompt.model_copy(update={"messages": [Message(role="system", content=text), *messages]})


def _call_schema(tool: ToolSpec) -> Schema:
    return _object(
        {"thought": {"type": "string"}, "name": {"enum": [tool.name]}, "arguments": _inlined(tool.parameters)}
    )


def _inlined(schema: Schema) -> Schema:
    """Its references would point nowhere from within another schema."""
    return {"type": "object"} if '"$ref"' in _json(schema) else {"type": "object"} | _without_patterns(schema)


def _without_patterns(schema: Any) -> Any:
    """Ollama's runner crashes on one with `\\d` in it. The caller checks the arguments anyway."""
    if isinstance(schema, dict):
        return {k: _without_patterns(v) for k, v in schema.items() if not (k == "pattern" and isinstance(v, str))}
    return [_without_patterns(item) for item in schema] if isinstance(schema, list) else schema


def _object(properties: dict[str, Any]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)

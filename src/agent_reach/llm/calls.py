"""Tool calls as models really write them, and a history of them that every provider takes."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from agent_reach.contracts.chat import Message, ToolCall, ToolSpec
from agent_reach.llm.extraction import DECODER

TAG = "<tool_call>"

_ALLOWED = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_BLOCK = re.compile(rf"{TAG}(.*?)(?:</tool_call>|(?={TAG})|\Z)", re.DOTALL)
_NAME = re.compile(r"""["'](?:name|tool)["']\s*:\s*["']([^"']*)|<function=([^>\s]+)""")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "input")
_ARGUMENTS = re.compile(rf"""["'](?:{"|".join(_ARGUMENT_KEYS)})["']\s*:""")
_JSON_START = re.compile(r"""(?:```\w*\s*)?(?:\[TOOL_CALLS\]\s*)?((?:\[\s*)?\{\s*["'])""")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_NOT_RUN = "This call was not run."


def wire_name(name: str) -> str:
    """A name that every provider allows. It depends on nothing else, so a stored history stays right."""
    if _ALLOWED.fullmatch(name):
        return name
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name).lstrip("_0123456789")[:55].rstrip("_")
    return f"{readable or 'tool'}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"


def wire_description(tool: ToolSpec) -> str:
    return tool.description if wire_name(tool.name) == tool.name else f"{tool.name}: {tool.description}"


def wire_arguments(call: ToolCall) -> dict[str, Any]:
    """Servers parse the history's arguments, and refuse the whole request over one that is no object."""
    return call.arguments if isinstance(call.arguments, dict) else {}


def whole_characters(text: str) -> str:
    """Joins a surrogate pair that came in two chunks. The store would refuse a lone half."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def arguments_of(given: Any, *, cut: bool = False) -> Any:
    if given is None or (isinstance(given, str) and given.strip() in ("", "null")):
        return "" if cut else {}
    value = whole_characters(given) if isinstance(given, str) else given
    for _ in range(2):  # some models encode them twice
        if isinstance(value, str) and (found := _value_at(value, 0)) and not value[found[1] :].strip():
            value = found[0]
    return value


def calls_in(text: str, names: Collection[str]) -> tuple[str, list[ToolCall]]:
    """The words, and the calls that were written among them. These have no ids yet."""
    if TAG in text and (names or text.lstrip().startswith(TAG)):
        calls = [call for block in _BLOCK.findall(text) for call in _written(block.strip()) or [_broken(block)]]
        return text.partition(TAG)[0].strip(), calls
    if names and (start := _JSON_START.search(text)):
        words, rest = text[: start.start()].strip(), text[start.start(1) :]
        calls = _written(rest)
        meant = _ARGUMENTS.search(rest) or (found := _value_at(rest, 0)) is None or len(found[0]) == 1
        if calls and ((calls[0].name in names and meant) or (not words and _ARGUMENTS.search(rest))):
            return words, calls
    return text, []


def turns(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """Each message with the results of its calls: one for every call, and none without a call."""
    for index, message in enumerate(messages):
        if message.role == "tool":
            continue
        results: dict[str | None, Message] = {}
        for later in messages[index + 1 :] if message.calls else ():
            if later.role == "assistant":
                break
            results.setdefault(later.call_id, later)
        answers = (results.get(c.id) or Message(role="tool", call_id=c.id, content=_NOT_RUN) for c in message.calls)
        yield [message, *answers]


def _written(text: str) -> list[ToolCall]:
    calls, position = list[ToolCall](), 0
    while position < len(text) and (text[position] in "[{" or not calls):
        if not (found := _value_at(text, position)):
            return [*calls, _broken(text[position:])] if _NAME.search(text, position) else calls
        items = found[0] if isinstance(found[0], list) else [found[0]]
        if not (read := [call for item in items if (call := _call_of(item))]):
            break
        calls += read
        position = len(text) - len(text[found[1] :].lstrip(" \r\n\t,;"))
    return calls


def _call_of(item: Any) -> ToolCall | None:
    if isinstance(item, dict) and isinstance(item.get("function"), dict):
        item = item["function"]
    if not isinstance(item, dict) or not isinstance(name := item.get("name") or item.get("tool"), str):
        return None
    beside = {key: value for key, value in item.items() if key not in ("name", "tool", "thought")}
    return ToolCall(
        id="", name=name, arguments=arguments_of(next((item[k] for k in _ARGUMENT_KEYS if k in item), beside))
    )


def _broken(text: str) -> ToolCall:
    named = _NAME.search(text)
    return ToolCall(id="", name=(named[1] or named[2] or "") if named else "", arguments=text.strip())


def _value_at(text: str, position: int) -> tuple[Any, int] | None:
    try:
        value, end = DECODER.raw_decode(text, len(text) - len(text[position:].lstrip()))
        if _SURROGATE.search(text):
            value = json.loads(whole_characters(json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None
    return value, end

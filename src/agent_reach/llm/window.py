"""Fits a prompt into a model's window."""

import json
import string
from collections.abc import Iterable

from agent_reach.contracts.chat import Message, Prompt
from agent_reach.errors import ModelError
from agent_reach.llm.calls import turns

_WORDS = (string.ascii_letters + " ").encode()
_ASCII = bytes(range(128))
_PER_MESSAGE = 5
_LEAST_REPLY = 64
_LEAST_RESULT = 40
_CUT = "\n[The rest was cut to fit the model's window.]"


def tokens_in(text: str) -> int:
    """An estimate: four letters, one digit or mark, or one Chinese character to a token."""
    data = text.encode(errors="replace")
    others = data.translate(None, _WORDS)
    wide = len(others.translate(None, _ASCII))
    return round((len(data) - len(others)) / 4 + (len(others) - wide) * 0.8 + wide / 3)


def size_of(messages: Iterable[Message]) -> int:
    return sum(
        _PER_MESSAGE
        + tokens_in(message.content + (message.reasoning if message.provider else ""))
        + sum(_PER_MESSAGE + tokens_in(f"{call.name}{call.arguments}") for call in message.calls)
        for message in messages
    )


def prompt_size(prompt: Prompt) -> int:
    tools = (f"{tool.name}{tool.description}{json.dumps(tool.parameters, ensure_ascii=False)}" for tool in prompt.tools)
    return size_of(prompt.messages) + sum(4 * _PER_MESSAGE + tokens_in(tool) for tool in tools)


def trimmed(prompt: Prompt, excess: int, spare: int) -> Prompt:
    """Shorter by `excess` tokens, or by up to `spare` fewer, which the reply then lacks. Raises `ModelError`.

    Long results are cut first, then the oldest turns go. The system message, the first and last of the user's messages
    and the last turn stay, and a call is never parted from its results.
    """
    room = size_of(prompt.messages) - excess
    kept = [_capped(turn, max(room // 2, _LEAST_RESULT)) for turn in turns(prompt.messages)]
    asked = [index for index, turn in enumerate(kept) if turn[0].role == "user"]
    pinned, over = {*asked[:1], *asked[-1:], len(kept) - 1}, sum(map(size_of, kept)) - room
    for index, turn in enumerate(kept):
        if over > 0 and index not in pinned and turn[0].role != "system":
            over, kept[index] = over - size_of(turn), []
    messages = [message for turn in kept for message in turn]
    if over > 0 and (results := [message for message in messages if message.role == "tool"]):
        messages = _capped(messages, max((size_of(results) - over) // len(results) - _PER_MESSAGE, _LEAST_RESULT))
    if (over := size_of(messages) - room - max(spare - _LEAST_REPLY, 0)) > 0:
        raise ModelError(
            f"the request and its instructions are about {over} tokens too long for the model's window; "
            "shorten the request, or give the model a larger window and set `llm.window`"
        )
    return prompt.model_copy(update={"messages": messages})


def _capped(messages: list[Message], most: int) -> list[Message]:
    return [
        one.model_copy(update={"content": _start_of(one.content, most)}) if one.role == "tool" else one
        for one in messages
    ]


def _start_of(text: str, most: int) -> str:
    if tokens_in(text) <= most:
        return text
    text = text.removesuffix(_CUT)
    while (size := tokens_in(text + _CUT)) > most:
        text = text[: len(text) * most // (size + 1)]
    return text + _CUT

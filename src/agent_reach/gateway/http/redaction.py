"""Servers repeat what they were sent. A secret that comes back goes no further."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from agent_reach.contracts.envelope import Reply

_SURELY_NOT_DATA_CHARS = 12
"""A shorter password may also be a word or a number of the output."""


def redacted(reply: Reply, secrets: Iterable[str]) -> Reply:
    if not (texts := sorted(filter(None, secrets), key=len, reverse=True)):
        return reply
    if reply.message:
        return reply.model_copy(update={"message": _without(reply.message, [*map(_escaped, texts), *texts])})
    long, whole = [text for text in texts if len(text) >= _SURELY_NOT_DATA_CHARS], to_json(reply.output)
    if any(_escaped(text).encode() in whole for text in long):
        return reply.model_copy(update={"output": _without(reply.output, long)})
    return reply


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _without(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {_without(key, secrets): _without(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(item, secrets) for item in value]
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, "[secret]")
    return value

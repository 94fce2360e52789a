"""Servers repeat what they were sent. A secret that comes back goes no further."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from agent_reach.contracts.envelope import Reply

_CAUSE_CHARS = 600
_SURELY_NOT_DATA_CHARS = 12
"""A shorter password may also be a word or a number of the output."""


def redacted(reply: Reply, secrets: Iterable[str]) -> Reply:
    if not (texts := list(filter(None, secrets))):
        return reply
    if reply.message:
        return reply.model_copy(update={"message": without(reply.message, texts)})
    long, whole = [text for text in texts if len(text) >= _SURELY_NOT_DATA_CHARS], to_json(reply.output)
    if any(_escaped(text).encode() in whole for text in long):
        return reply.model_copy(update={"output": without(reply.output, long)})
    return reply


def presentable(cause: str, secrets: Iterable[str]) -> str:
    """As one short line. It is cut only after the secrets are gone, or half of one could stay."""
    line = " ".join(without(cause, secrets)[: 10 * _CAUSE_CHARS].split())
    return line if len(line) <= _CAUSE_CHARS else f"{line[:_CAUSE_CHARS]}…"


def without(value: Any, secrets: Iterable[str]) -> Any:
    """A copy of JSON with no secret in it, whether plain or as a JSON string spells it."""
    forms = dict.fromkeys(form for secret in secrets if secret for form in (secret, _escaped(secret)))
    return _replaced(value, sorted(forms, key=len, reverse=True))


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _replaced(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {_replaced(key, secrets): _replaced(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, secrets) for item in value]
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, "[secret]")
    return value

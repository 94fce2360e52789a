"""The part of a model's reply that was asked for, without what weak models put around it."""

import json
import re
from typing import Any

_FENCE = re.compile(r"```[\w+-]*[ \t]*\r?\n(.*?)(?:```|\Z)|```(.*?)```", re.DOTALL)
_END_TOKEN = re.compile(r"(?:\s*(?:<\|[\w▁]+\|>|<｜[\w▁]+｜>|</s>|<end_of_turn>))+\s*\Z")
_MOST_STARTS = 50


def code_in(text: str) -> str:
    """The first fenced block, or else the whole text; in either case without a chat template's end token."""
    text = _END_TOKEN.sub("", text)
    found = _FENCE.search(text)
    return _END_TOKEN.sub("", (found[1] or found[2] or "") if found else text).strip()


def object_in(text: str) -> dict[str, Any] | None:
    """The JSON object that the text holds. One that is cut off gives `None`, and not some object within it."""
    start = 0
    for _ in range(_MOST_STARTS):
        if (start := text.find("{", start)) < 0:
            break
        try:
            found: dict[str, Any] = DECODER.raw_decode(text, start)[0]
        except (ValueError, RecursionError):
            if text[start + 1 :].lstrip().startswith('"'):
                break
            start += 1
        else:
            return found
    return None


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


DECODER = json.JSONDecoder(strict=False, parse_constant=_refuse)
"""For what a model writes: a raw line break may stand in a string, and NaN is no value."""

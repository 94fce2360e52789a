"""Personal data and keys replaced by their kind: `[phone]`, `[id]`, `[card]`, `[email]`, `[key]`."""

from functools import lru_cache
from typing import Any

from agent_reach.masking import addresses, keys, numbers
from agent_reach.masking.escapes import escaped_numbers, may_be_escaped
from agent_reach.masking.hints import hinted
from agent_reach.masking.labels import PERSONAL, kind_of_field
from agent_reach.masking.spans import StandIn, by_kind, narrow, replaced

_LEAST_CHARS = 5
_LONGEST_NAME = 100
_LEAST_INTEGER = 10**10
_GREATEST_INTEGER = 10**20


def mask(value: Any) -> Any:
    """A copy of a JSON value with no phone number, Chinese ID number, bank card, e-mail address or key in it."""
    if isinstance(value, str):
        return mask_text(value) if len(value) >= _LEAST_CHARS else value
    if isinstance(value, dict):
        return _mask_object(value)
    if isinstance(value, list | tuple):
        return [mask(item) for item in value]
    if isinstance(value, int) and _LEAST_INTEGER <= value < _GREATEST_INTEGER:
        masked = mask_text(str(value))
        return value if masked.isdigit() else masked
    return value


def _mask_object(fields: dict[Any, Any]) -> dict[Any, Any]:
    masked: dict[Any, Any] = {}
    for key, item in fields.items():
        name, kind = _field(key) if isinstance(key, str) and len(key) <= _LONGEST_NAME else (mask(key), None)
        masked[f"{name} {len(masked) + 1}" if name in masked else name] = _mask_as(item, kind) if kind else mask(item)
    return masked


@lru_cache(maxsize=2048)
def _field(name: str) -> tuple[str, str | None]:
    return mask(name), kind_of_field(name)


def _mask_as(value: Any, kind: str) -> Any:
    """The value of a field whose name says what it is."""
    if isinstance(value, list | tuple):
        return [_mask_as(item, kind) for item in value]
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return mask(value)
    if isinstance(value, int) and abs(value) >= _GREATEST_INTEGER:
        return value
    text = value if isinstance(value, str) else str(value).removesuffix(".0")
    if kind == "impersonal":
        return value if text.isdecimal() and not numbers.is_checked_id(text) else mask(value)
    if kind in PERSONAL:
        masked = mask(value)
        return f"[{kind}]" if masked == value and numbers.has_shape(narrow(text), kind) else masked
    return "[key]" if keys.is_key(text, kind) else mask(value)


def mask_text(text: str, stand_in: StandIn = by_kind) -> str:
    has_escapes = may_be_escaped(text)
    if not (hints := hinted(text)) and not has_escapes:
        return text
    # Keys go first, then addresses: a password may look like an address, and the name in that like a phone number.
    if "key" in hints:
        text = replaced(text, keys.formed_keys(text), stand_in)
        text = replaced(text, keys.labelled_keys(text), stand_in)
    if "address" in hints:
        text = replaced(text, addresses.addresses(narrow(text)), stand_in)
    if has_escapes:
        text = replaced(text, escaped_numbers(text), stand_in)
    if "number" in hints:
        text = replaced(text, numbers.numbers(narrow(text), labelled="label" in hints), stand_in)
        if "spoken" in hints:
            text = replaced(text, numbers.spoken_numbers(narrow(text)), stand_in)
    return text

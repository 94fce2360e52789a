"""Python values as the JSON that travels between steps."""

import hashlib
import json
from decimal import Decimal
from typing import Any

from pydantic_core import from_json, to_jsonable_python


def as_json(value: Any) -> Any:
    """A JSON copy of `value`, or a `ValueError`. Dates become ISO text, and no number loses a digit."""
    try:
        return from_json(_encode(value))
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def is_deeper(value: Any, most: int) -> bool:
    """Whether JSON is nested more than `most` deep."""
    level = [value]
    for _ in range(most):
        inner = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        if not (level := [item for items in inner for item in items if isinstance(item, dict | list)]):
            return False
    return True


def digest(*values: Any) -> str:
    return hashlib.sha256(_encode_sorted(values).encode()).hexdigest()


def exact(number: Decimal) -> int | float | str:
    """A number where JSON can hold it, else text with all its digits."""
    if not number.is_finite():
        return str(number)
    if number == number.to_integral_value():
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else format(number, "f")


def _plain(value: Any) -> Any:
    return exact(value) if isinstance(value, Decimal) else to_jsonable_python(value)


_encode = json.JSONEncoder(default=_plain, allow_nan=False).encode
_encode_sorted = json.JSONEncoder(default=_plain, sort_keys=True).encode

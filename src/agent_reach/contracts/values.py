"""Python values as the JSON that travels between steps."""

import json
from decimal import Decimal
from typing import Any

from pydantic_core import from_json, to_jsonable_python


def as_json(value: Any) -> Any:
    """A JSON copy of `value`, or a `ValueError`. Dates become ISO text, and no number loses a digit."""
    try:
        return from_json(json.dumps(value, default=_plain, allow_nan=False))
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    return to_jsonable_python(value)

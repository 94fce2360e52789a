"""Free-form data, to and from `Value` and `Object`."""

import re
from decimal import Decimal
from math import isfinite
from typing import Any

from agent_reach.contracts.values import as_json, exact
from agent_reach.wire import WireError
from agent_reach.wire.v1.value_pb2 import SHAPE_LIST, SHAPE_NULL, SHAPE_OBJECT, Object, Value

_MOST_DIGITS = 4300
"""As in JSON. Beyond it, Python refuses to turn text into an integer, since the time grows with the square."""
_INTEGER = re.compile(rf"-?[0-9]{{1,{_MOST_DIGITS}}}")
_DECIMAL = re.compile(rf"{_INTEGER.pattern}(\.[0-9]{{1,{_MOST_DIGITS}}})?([eE][+-]?[0-9]{{1,4}})?")
_LARGEST_EXPONENT = 308
"""A double's. Without a bound, a few bytes could stand for any number of zeros."""
_DEEPEST = 90
"""Parsers stop at 100 nested messages, and a frame's own take up to six."""


def fill_object(target: Object | Value, data: dict[Any, Any], depth: int = 1) -> None:
    if not all(type(key) is str for key in data):
        data = as_json(data)
    target.keys.extend(data)
    _fill_values(target, data.values(), depth)


def fill_value(target: Value, value: Any, depth: int = 0) -> None:
    kind = type(value)
    if kind is str:
        target.text = value
    elif kind is int and -(2**63) <= value < 2**63:
        target.integer = value
    elif kind is int:
        target.big_integer = str(value)
    elif kind is float and isfinite(value):
        target.real = value
    elif kind is bool:
        target.boolean = value
    elif value is None or kind is float:  # a JSON frame has null for NaN too
        target.shape = SHAPE_NULL
    elif isinstance(value, dict):
        target.shape = SHAPE_OBJECT
        fill_object(target, value, depth + 1)
    elif isinstance(value, list | tuple):
        target.shape = SHAPE_LIST
        _fill_values(target, value, depth + 1)
    elif isinstance(value, Decimal) and value.is_finite():
        target.decimal = str(_decimal(str(value)))
    else:
        fill_value(target, as_json(value), depth)


def _fill_values(target: Object | Value, values: Any, depth: int) -> None:
    if depth > _DEEPEST:
        raise WireError(f"it is nested more than {_DEEPEST} deep", "over_limit")
    add = target.values.add
    for value in values:
        fill_value(add(), value, depth)


def read_object(source: Object | Value) -> dict[str, Any]:
    keys, values = source.keys, source.values
    if len(keys) != len(values):
        raise WireError(f"An object has {len(keys)} keys and {len(values)} values.")
    return dict(zip(keys, map(read_value, values), strict=True))


def read_value(source: Value) -> Any:
    """A decimal becomes what a local handler's does: a number where one holds it exactly, else text."""
    kind = source.WhichOneof("kind")
    if kind == "shape":
        if (shape := source.shape) == SHAPE_OBJECT:
            return read_object(source)
        if shape == SHAPE_LIST:
            return list(map(read_value, source.values))
        if shape == SHAPE_NULL:
            return None
    elif kind == "big_integer":
        if not _INTEGER.fullmatch(text := source.big_integer):
            raise WireError(f"{text[:40]!r} is not an integer of at most {_MOST_DIGITS:,} digits.")
        return int(text)
    elif kind == "decimal":
        return exact(_decimal(source.decimal))
    elif kind:
        return getattr(source, kind)
    raise WireError("A value has no kind that is known here. For null, set its shape to SHAPE_NULL.")


def _decimal(text: str) -> Decimal:
    if not _DECIMAL.fullmatch(text) or abs((number := Decimal(text)).adjusted()) > _LARGEST_EXPONENT:
        raise WireError(f"{text[:40]!r} is not a decimal with an exponent of at most {_LARGEST_EXPONENT} either way.")
    return number

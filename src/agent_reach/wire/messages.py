"""Typed messages, to and from the plain data that their JSON twins hold. The descriptors drive it.

A field has its key's name. An enum's value is its name in lower case, without the prefix. A message that is one
`oneof either` stands for whichever of its fields is set. Null, an absent field and an enum's zero mean a missing key.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from agent_reach.wire import WireError
from agent_reach.wire.v1.envelope_pb2 import Fault, Language
from agent_reach.wire.v1.value_pb2 import Object, Value
from agent_reach.wire.values import fill_object, fill_value, read_object, read_value

_MOST_MESSAGES = 50_000
"""In one frame, values aside. An empty one is two bytes to send, and far more to build and check."""
_ADVISORY = (Fault.DESCRIPTOR, Language.DESCRIPTOR)
"""A value of these that is not known here can safely be left out. Of the others, it fails validation."""
_EITHER: dict[type, int] = {
    bool: FieldDescriptor.TYPE_BOOL,
    float: FieldDescriptor.TYPE_DOUBLE,
    str: FieldDescriptor.TYPE_STRING,
    dict: FieldDescriptor.TYPE_MESSAGE,
}


def fill(message: Any, data: Any) -> None:
    """Raises `WireError` for a key that has no field, rather than lose it."""
    descriptor = message.DESCRIPTOR
    message.SetInParent()
    if descriptor is Object.DESCRIPTOR:
        return fill_object(message, data)
    if descriptor is Value.DESCRIPTOR:
        return fill_value(message, data)
    if "either" in descriptor.oneofs_by_name:
        data = {next(field.name for field in descriptor.fields if field.type == _EITHER[type(data)]): data}
    setters = _setters(descriptor)
    for key, value in data.items():
        if value is not None:
            if key not in setters:
                raise WireError(f"{descriptor.name} has no field {key!r}")
            setters[key](message, value)
    return None


def plain(message: Message) -> dict[str, Any]:
    data: dict[str, Any] = _Reader().read(message)
    return data


@cache
def _setters(descriptor: Descriptor) -> Mapping[str, Callable[[Any, Any], None]]:
    return {field.name: _setter(field) for field in descriptor.fields}


def _setter(field: FieldDescriptor) -> Callable[[Any, Any], None]:
    name = field.name

    def add_each(message: Any, items: Any) -> None:
        for item in items:
            fill(getattr(message, name).add(), item)

    if field.message_type:
        return add_each if field.is_repeated else lambda message, value: fill(getattr(message, name), value)
    if field.is_repeated:
        return lambda message, items: getattr(message, name).extend(items)
    if field.enum_type:
        numbers = {word: number for number, word in _words(field.enum_type).items()}
        return lambda message, word: setattr(message, name, numbers[word])
    return lambda message, value: setattr(message, name, value.isoformat() if isinstance(value, datetime) else value)


class _Reader:
    def __init__(self) -> None:
        self._left = _MOST_MESSAGES

    def read(self, message: Any) -> Any:
        descriptor = message.DESCRIPTOR
        if descriptor is Object.DESCRIPTOR:
            return read_object(message)
        if descriptor is Value.DESCRIPTOR:
            return read_value(message)
        self._left -= 1
        if self._left < 0:
            raise WireError(f"The frame holds more than {_MOST_MESSAGES:,} messages.", "over_limit")
        data = {name: empty() for name, empty in _implied(descriptor).items()}
        for field, value in message.ListFields():
            if field.message_type:
                data[field.name] = list(map(self.read, value)) if field.is_repeated else self.read(value)
            elif enum := field.enum_type:
                if value in _words(enum) or enum not in _ADVISORY:
                    data[field.name] = _words(enum).get(value, value)
            else:
                data[field.name] = list(value) if field.is_repeated else value
        return next(iter(data.values()), data) if "either" in descriptor.oneofs_by_name else data


@cache
def _implied(descriptor: Descriptor) -> Mapping[str, Callable[[], Any]]:
    """The fields that have a value even when nothing was sent."""
    implied: dict[str, Callable[[], Any]] = {}
    for field in descriptor.fields:
        if field.is_repeated:
            implied[field.name] = list
        elif field.message_type is Object.DESCRIPTOR and not field.containing_oneof:
            implied[field.name] = dict
        elif not field.has_presence and not field.enum_type:
            implied[field.name] = type(field.default_value)
    return implied


@cache
def _words(enum: EnumDescriptor) -> Mapping[int, str]:
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {value.number: value.name.removeprefix(prefix).lower() for value in enum.values if value.number}

"""Everything between the two agents passes through its Protobuf message, at both ends."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from agent_reach.contracts.compliance import CheckRequest, CheckResult
from agent_reach.contracts.page import Reading
from agent_reach.wire.messages import fill, plain
from agent_reach.wire.v1 import compliance_pb2

M = TypeVar("M", CheckRequest, CheckResult)

PART = 50
"""The most pages that one step reads, or one message carries."""
BYTES = {"type": "string", "contentEncoding": "base64"}
_A_PERSONS = {"decided_by", "decided_at", "comment"}
"""No agent has a say in these."""


def as_payload(model: CheckRequest | CheckResult) -> dict[str, Any]:
    """Its fields by name, so that a trace can be read."""
    return plain(_message(model))


def from_payload(kind: type[M], payload: Mapping[str, Any]) -> M:
    """Fields that this version does not know are left out."""
    model = kind.model_validate({key: payload[key] for key in payload.keys() - _A_PERSONS}, extra="ignore")
    _message(model)  # refuses what the message cannot hold, such as a negative page
    return model


def _message(model: CheckRequest | CheckResult) -> Any:
    fill(message := getattr(compliance_pb2, type(model).__name__)(), model.model_dump(mode="json", exclude=_A_PERSONS))
    return message


def packed(readings: Iterable[Reading]) -> str:
    fill(message := compliance_pb2.Readings(), {"readings": [reading.model_dump() for reading in readings]})
    return b64encode(message.SerializeToString()).decode()


def unpacked(text: str) -> list[Reading]:
    message = compliance_pb2.Readings.FromString(b64decode(text))
    return [Reading.model_validate(plain(reading)) for reading in message.readings]

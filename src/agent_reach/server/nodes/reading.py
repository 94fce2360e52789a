"""A node's frame, read within the limits."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from agent_reach.contracts.frames import ErrorCode, NodeFrame, is_larger, reader
from agent_reach.contracts.model import problems
from agent_reach.contracts.values import as_json, is_deeper
from agent_reach.wire import WireError

REVOKED = "Its token has expired or been revoked."


class BreachError(Exception):
    """A node has broken the protocol, and is told how."""

    def __init__(self, code: ErrorCode, message: str, reply_to: str | None = None) -> None:
        super().__init__(message[:1000])
        self.code: ErrorCode = code
        self.reply_to = reply_to
        """The call whose reply it was. Only that call need end."""


def decoded(text: str | None, most_bytes: int) -> dict[str, Any]:
    if text is None:
        raise BreachError("bad_frame", "Send each frame as text, not as binary data.")
    _check_size(text, most_bytes)
    try:
        data = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise BreachError("bad_frame", f"The frame is not JSON: {error}.") from None
    if not isinstance(data, dict):
        raise BreachError("bad_frame", "A frame is one JSON object, with a `type`.")
    return data


def unpacked(packed: bytes | None, most_bytes: int) -> dict[str, Any] | None:
    """As `decoded`, for Protobuf. `None` is a kind of frame that a newer minor version added."""
    from agent_reach.wire.codec import node_data

    if packed is None:
        raise BreachError("bad_frame", "With Protobuf, send each frame as binary data, not as text.")
    _check_size(packed, most_bytes)
    try:
        return node_data(packed)
    except WireError as error:
        raise BreachError(error.code, str(error), error.reply_to) from None


def _check_size(sent: str | bytes, most_bytes: int) -> None:
    if is_larger(sent, most_bytes):  # a host that mounts the server may allow more
        raise BreachError("over_limit", f"The frame is larger than the limit of {most_bytes:,} bytes.")


def check_values(data: dict[str, Any], nesting: int) -> None:
    if is_deeper(data, nesting):
        raise BreachError("over_limit", f"The frame is nested more than {nesting} deep.")
    try:
        as_json(data)
    except ValueError:  # 1e999 is JSON, and reads as infinity
        raise BreachError("bad_frame", "The frame holds a number that is out of range.") from None


def typed(data: dict[str, Any], code: ErrorCode = "bad_frame") -> NodeFrame:
    try:
        frame: NodeFrame = reader(NodeFrame).validate_python(data)
    except ValidationError as error:
        raise BreachError(code, "; ".join(problems(error)[:5])) from None
    return frame

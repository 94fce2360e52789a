"""Frames to bytes and back."""

from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message
from pydantic import ValidationError

from agent_reach.contracts import frames
from agent_reach.contracts.frames import PROTOCOL_VERSION, NodeFrame, ServerFrame
from agent_reach.contracts.model import problems
from agent_reach.wire import MINOR_VERSION, WireError
from agent_reach.wire.messages import fill, plain
from agent_reach.wire.v1 import frames_pb2

M = TypeVar("M", bound=Message)
_GREETINGS = ("hello", "welcome")
"""Their `protocol_version` is the frame's `major`."""


def encode(frame: NodeFrame | ServerFrame) -> bytes:
    """Raises `WireError` if it holds something that has no form on the wire."""
    wrapper = frames_pb2.NodeFrame if isinstance(frame, NodeFrame) else frames_pb2.ServerFrame
    try:
        data = frame.model_dump(exclude_defaults=True)
        message = wrapper(major=data.pop("protocol_version", PROTOCOL_VERSION), minor=MINOR_VERSION)
        fill(getattr(message, frame.type), data)
    except WireError:
        raise
    except (ValueError, TypeError) as error:
        raise WireError(str(error)) from None
    return message.SerializeToString()


def parse(kind: type[M], data: bytes) -> M:
    """Any message that begins as `Version` does. The version comes first, since another may differ in anything."""
    try:
        if (major := frames_pb2.Version.FromString(data).major) == PROTOCOL_VERSION:
            return kind.FromString(data)
    except DecodeError:
        raise WireError(f"The frame is not a Protobuf {kind.DESCRIPTOR.name}, or is nested too deep.") from None
    if not major:
        raise WireError(f"The frame names no version. Set its `major` to {PROTOCOL_VERSION}.")
    message = f"A frame of version {major} of the protocol came to a reader of version {PROTOCOL_VERSION}."
    raise WireError(f"{message} Upgrade whichever side is older.", "unsupported_version")


def node_data(data: bytes) -> dict[str, Any] | None:
    """What the frame's JSON twin would hold, not yet checked. `None` is a kind that a newer minor version added."""
    message = parse(frames_pb2.NodeFrame, data)
    try:
        return _data(message)
    except WireError as error:
        error.reply_to = message.reply.message_id or None
        raise


def node_frame(data: bytes) -> NodeFrame | None:
    """With none of a server's limits. For those, see `server.nodes.reading`."""
    frame: NodeFrame | None = _typed(NodeFrame, node_data(data))
    return frame


def server_frame(data: bytes) -> ServerFrame | None:
    """`None` is a kind that a newer minor version added."""
    try:
        message = parse(frames_pb2.ServerFrame, data)
    except WireError as error:
        if error.code != "unsupported_version":
            raise
        return frames.Refusal(code=error.code, message=str(error))
    frame: ServerFrame | None = _typed(ServerFrame, _data(message))
    return frame


def _data(message: frames_pb2.NodeFrame | frames_pb2.ServerFrame) -> dict[str, Any] | None:
    if (kind := message.WhichOneof("type")) is None:
        if message.minor > MINOR_VERSION:
            return None
        raise WireError("The frame is of no kind that is known here. Set one field of its `type`.")
    data = {"type": kind, **plain(getattr(message, kind))}
    return data | {"protocol_version": message.major} if kind in _GREETINGS else data


def _typed(kinds: Any, data: dict[str, Any] | None) -> Any:
    try:
        return data and frames.reader(kinds).validate_python(data)
    except ValidationError as error:
        raise WireError("; ".join(problems(error)[:5])) from None

"""The messages between the server and a remote node, whatever carries them. docs/protocol.md specifies them."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, TypeAdapter

from agent_reach.contracts.agent import Rate
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.model import Declared, Model
from agent_reach.contracts.skill import Name, Skill

PROTOCOL_VERSION = 1
SILENT_BEATS = 2.5
"""After this many heartbeats' time with no frame, either side takes the other for dead."""

Id = Annotated[str, StringConstraints(min_length=1, max_length=200)]
ErrorCode = Literal["unsupported_version", "forbidden", "bad_manifest", "bad_frame", "over_limit", "silent"]


class Manifest(Declared):
    """An agent without its handler."""

    agent_id: Name
    skills: list[Skill] = Field(max_length=200)
    name: Name | None = None
    description: str | None = None
    version: Id = "1"
    domain: Name | None = None
    timeout_ms: int = Field(default=15_000, gt=0, le=86_400_000)
    fallback_agent_id: Name | None = None
    rate_limit: Rate = None
    history: Literal["own", "all"] = "own"


class Hello(Model):
    type: Literal["hello"] = "hello"
    protocol_version: int
    manifest: Manifest


class Described(Model):
    type: Literal["manifest"] = "manifest"
    manifest: Manifest


class Heartbeat(Model):
    type: Literal["heartbeat"] = "heartbeat"
    version: Id


class Replied(Model):
    type: Literal["reply"] = "reply"
    message_id: Id
    reply: Reply


class Invoke(Model):
    type: Literal["invoke"] = "invoke"
    message_id: Id
    request_id: Id
    skill: Name
    payload: dict[str, Any] = {}


class Remember(Model):
    type: Literal["remember"] = "remember"
    message_id: Id
    request_id: Id
    slots: dict[str, Any]


class History(Model):
    type: Literal["history"] = "history"
    message_id: Id
    request_id: Id


class Traced(Model):
    type: Literal["trace"] = "trace"
    message_id: Id
    kind: Literal["thought", "action", "observation", "note", "warning"]
    data: dict[str, Any]


class Goodbye(Model):
    type: Literal["goodbye"] = "goodbye"


class Welcome(Model):
    type: Literal["welcome"] = "welcome"
    protocol_version: int
    heartbeat_s: float
    frame_bytes: int


class Alive(Model):
    type: Literal["alive"] = "alive"


class Describe(Model):
    type: Literal["describe"] = "describe"


class Call(Model):
    type: Literal["call"] = "call"
    envelope: Envelope
    timeout_s: float
    slots: dict[str, Any]
    history: dict[str, Any]


class Cancel(Model):
    type: Literal["cancel"] = "cancel"
    message_id: str


class Response(Model):
    type: Literal["response"] = "response"
    request_id: str
    reply: Reply


class Refusal(Model):
    type: Literal["error"] = "error"
    code: ErrorCode
    message: str


Request = Invoke | Remember | History
NodeFrame = Hello | Described | Heartbeat | Replied | Request | Traced | Goodbye
ServerFrame = Welcome | Alive | Describe | Call | Cancel | Response | Refusal


Encode = Callable[[NodeFrame | ServerFrame], str | bytes]
"""Writes a frame in one format: JSON is text, and Protobuf is bytes."""


@cache
def reader(kinds: Any) -> TypeAdapter[Any]:
    """Of a union of frames, which their `type` tells apart."""
    return TypeAdapter(Annotated[kinds, Field(discriminator="type")])


def as_text(frame: NodeFrame | ServerFrame) -> str:
    return frame.model_dump_json(exclude_none=isinstance(frame, Replied))


def is_larger(sent: str | bytes, most_bytes: int) -> bool:
    return len(sent) * 4 > most_bytes and len(sent.encode() if isinstance(sent, str) else sent) > most_bytes

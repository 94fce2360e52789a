"""A node proves its token by signing with it, since others may be able to read what it sends."""

import hmac
from hashlib import sha256

from google.protobuf.message import DecodeError

from agent_reach.contracts.frames import PROTOCOL_VERSION
from agent_reach.wire import MINOR_VERSION
from agent_reach.wire.v1.broker_pb2 import Note, Signed, ToNode, Verdict

KEY_ID_DIGITS = 16


def signed(note: Note, key: str) -> bytes:
    body = note.SerializeToString()
    return Signed(
        major=PROTOCOL_VERSION, minor=MINOR_VERSION, key_id=key[:KEY_ID_DIGITS], signature=_mac(body, key), note=body
    ).SerializeToString()


def verified(message: Signed, key: str) -> Note | None:
    try:
        return (
            Note.FromString(message.note) if hmac.compare_digest(message.signature, _mac(message.note, key)) else None
        )
    except DecodeError:
        return None


def to_node(frame: bytes) -> bytes:
    return ToNode(major=PROTOCOL_VERSION, minor=MINOR_VERSION, frame=frame).SerializeToString()


def signed_verdict(verdict: Verdict, key: str) -> bytes:
    body = verdict.SerializeToString()
    signature = _mac(b"verdict" + body, key)
    return ToNode(major=PROTOCOL_VERSION, minor=MINOR_VERSION, verdict=body, signature=signature).SerializeToString()


def verified_verdict(message: ToNode, key: str) -> Verdict | None:
    is_true = hmac.compare_digest(message.signature, _mac(b"verdict" + message.verdict, key))
    return Verdict.FromString(message.verdict) if is_true else None


def fingerprint(body: bytes) -> str:
    return sha256(body).hexdigest()


def _mac(body: bytes, key: str) -> bytes:
    return hmac.digest(key.encode(), body, "sha256")

"""Protobuf against JSON: the size of a frame, and the time to write it and to read it as its receiver does."""

import timeit
from functools import partial

from agent_reach import Skill, User
from agent_reach.contracts import frames
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.server.nodes.reading import check_values, decoded, typed, unpacked
from agent_reach.wire.codec import encode, server_frame
from benchmarks.figure import Figure

_FRAME_BYTES, _NESTING = 4_000_000, 32


def _samples():
    ids = dict.fromkeys(("message_id", "context_id", "trace_id", "idempotency_key"), "0123456789abcdef" * 2)
    envelope = Envelope(
        **ids,
        source_agent_id="center",
        target_agent_id="parcels",
        skill="track_parcel",
        payload={"user_input": "Where is parcel P1001?", "parcel_id": "P1001"},
        ttl=119.98,
        user=User(id="ann", roles=["user"]),
    )
    rows = [
        {"order_id": f"ORD{n:05}", "city": "Leeds", "items": n % 7, "total": n * 137 / 100, "paid": n % 3 > 0}
        for n in range(1000)
    ]
    skills = [
        Skill(
            name=f"track_{n}",
            description="Track a parcel",
            effect="read",
            examples=["Where is parcel P1001?", "包裹 P1001 到哪了？"],
            input_schema={"parcel_id": "string"},
        )
        for n in range(20)
    ]

    def replied(**output):
        return frames.Replied(message_id=ids["message_id"], reply=Reply.ok(output))

    yield "call", frames.Call(envelope=envelope, timeout_s=15, slots={}, history={"summary": {}, "turns": []})
    yield "short reply", replied(answer="It is in Leeds.")
    yield "reply of 1,000 rows", replied(rows=rows)
    yield "reply of 100 kB of text", replied(text="A parcel left the depot.\n" * 4000)
    yield "manifest of 20 skills", frames.Described(manifest=frames.Manifest(agent_id="parcels", skills=skills))


def _at_server(read, sent):
    check_values(data := read(sent, _FRAME_BYTES), _NESTING)
    return typed(data)


def _trips(frame):
    """In JSON, and in Protobuf."""
    if isinstance(frame, frames.Call):
        from_json, from_protobuf = partial(frames.Call.model_validate_json, extra="ignore"), server_frame
    else:
        from_json, from_protobuf = partial(_at_server, decoded), partial(_at_server, unpacked)
    return lambda: from_json(frames.as_text(frame)), lambda: from_protobuf(encode(frame))


def measure():
    for name, frame in _samples():
        text, packed = len(frames.as_text(frame).encode()), len(encode(frame))
        yield Figure(f"{name}: size, × JSON's", packed / text, detail=f"{packed:,} against {text:,} bytes")
        trips, number = _trips(frame), max(1, 20_000 // text)
        assert all(trip() == frame for trip in trips)
        rounds = [[timeit.timeit(trip, number=number) / number * 1e6 for trip in trips] for _ in range(40)]
        json_us, protobuf_us = map(min, zip(*rounds, strict=True))
        yield Figure(
            f"{name}: time, × JSON's", protobuf_us / json_us, detail=f"{protobuf_us:,.0f} against {json_us:,.0f} µs"
        )
